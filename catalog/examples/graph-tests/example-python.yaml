version: 1
cases:
  - name: ranks products by their exact revenue
    body:
      top: 2
      orders:
        - {product: tea, price: 0.1, count: 3}
        - {product: cup, price: 4, count: 1}
        - {product: " Tea", price: 0.2, count: 1}
        - {product: bag, price: 0.25, count: 1}
    expect:
      body:
        best:
          - {product: cup, revenue: "4.00"}
          - {product: tea, revenue: "0.50"}
  - name: says so when nothing was sold
    body: {orders: []}
    expect:
      body: {note: Nothing was sold}
