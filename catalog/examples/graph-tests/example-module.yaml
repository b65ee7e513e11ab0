version: 1
cases:
  - name: adds VAT to both prices
    body: {goods: 80, delivery: 6}
    expect:
      body: {goods: 100, delivery: 7.5}
