version: 1
cases:
  - name: lists the kinds in the accounts' order, whichever answers first
    body: {person_id: 7}
    mocks:
      - {target: people, body: {accounts: [a1, b2]}}
      - target: bank
        when: {body: {person_id: 7, account_id: a1}}
        delay_ms: 2000
        body: {account: {details: {type: Saving}}}
      - target: bank
        when: {body: {person_id: 7, account_id: b2}}
        body: {account: {details: {type: Current}}}
    expect:
      body: {ids: [a1, b2], kinds: [Saving, Current]}
