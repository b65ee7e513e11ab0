version: 1
cases:
  - name: one id is unknown, and one gets through at the second try
    body: {ids: [1, 2]}
    mocks:
      - {target: people, when: {who: 1}, status: 404, body: No such person}
      - {target: people, when: {who: 2}, times: 1, status: 503}
      - {target: people, body: {profile: {name: Bo}}}
    expect:
      body:
        people:
          - {item: 1, status: 404, error: No such person}
          - {item: 2, status: 200, result: {name: Bo}}
