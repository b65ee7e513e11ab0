version: 1
cases:
  - name: waits for the slower lookup
    body: {from: 1, to: 2}
    mocks:
      - target: people
        when: {who: 1}
        delay_ms: 5000
        body: {profile: {name: Ada, address: 1 High Street}}
      - target: people
        when: {who: 2}
        body: {profile: {name: Zoe, address: 2 Mill Lane}}
    expect:
      body: {signed: Ada, envelope: "Zoe, 2 Mill Lane"}
      visits: [both, end]
