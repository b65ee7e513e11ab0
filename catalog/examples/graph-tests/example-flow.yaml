version: 1
cases:
  - name: gets the message back from the flow
    body: {message: anyone there}
    expect:
      body: {message: anyone there}

  - name: passes on the flow's failure
    body: {message: anyone there}
    mocks:
      - {target: "flow://echo-flow", status: 502}
    expect: {status: 502}
