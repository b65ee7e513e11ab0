version: 1
cases:
  - name: prints a label, through the real sub-graph
    body: {customer: 7}
    mocks:
      - target: people
        when: {who: 7}
        body: {profile: {name: Zoe, address: 2 Mill Lane}}
    expect:
      body: {label: [Zoe, 2 Mill Lane]}

  - name: answers 404 when the sub-graph fails
    body: {customer: 7}
    mocks:
      - {target: example-fetch, status: 500}
    expect:
      status: 404
      body: {problem: No address for customer 7}
      visits: [person, unknown]
