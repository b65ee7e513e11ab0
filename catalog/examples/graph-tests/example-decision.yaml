version: 1
cases:
  - name: 20 kg still goes by courier
    body: {kg: 20}
    expect:
      body: {price: 34, service: courier}
      visits: [weigh, courier]

  - name: anything heavier is freight, and pays for the next whole kg
    body: {kg: 20.1}
    expect:
      body: {price: 35.5, service: freight}

  - name: a parcel with no weight is refused, and not priced
    body: {}
    expect:
      status: 422
      body: {problem: kg is required, price: null}
