version: 1
cases:
  - name: greets the guest and doubles the stake
    body: {guest: Ada, stake: 21}
    expect:
      body: {greeting: "Hello, Ada", doubled: 42, app: front-desk}
