version: 1
cases:
  - name: goes from order to delivery, and is then closed
    steps:
      - body: {item: desk lamp}
        expect: {body: {waiting_for: approval}}
      - body: {manager: Imani}
        expect: {body: {waiting_for: payment}}
      - body: {receipt: R-204}
        expect: {body: {waiting_for: delivery}}
      - body: {signed_by: Ada}
        expect:
          body:
            completed: {item: desk lamp, approved_by: Imani, receipt: R-204, signed_by: Ada}
      - body: {signed_by: Ada}
        expect: {status: 404, visits: [unknown]}
