version: 1
cases:
  - name: recovers after two failures
    body: {person_id: 7}
    mocks:
      - {target: people, status: 503, times: 2}
      - {target: people, body: {profile: {name: Zoe}}}
    expect:
      body: {name: Zoe, failed_attempts: 2}
      visits: [lookup, retry, lookup, retry, lookup, end]

  - name: gives up after three
    body: {person_id: 7}
    mocks:
      - {target: people, status: 503}
    expect:
      body: {name: valued customer, last_status: 503, failed_attempts: 3}
      visits: [stand-in]
