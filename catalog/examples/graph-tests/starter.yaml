version: 1
cases:
  - name: greets by name
    body: {name: Ada}
    expect:
      body: {greeting: Hello Ada}
