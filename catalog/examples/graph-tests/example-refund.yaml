version: 2
cases:
  - name: a manager approves in time, and nobody is woken
    steps:
      - body: {account: a101, cents: 4200}
        expect: {body: {waiting_for: manager}}
      - wait: 47h
        expect: {wakeups: []}
      - body: {decision: approve}
        expect:
          body: {outcome: paid}
          calls: [{path: /api/bookings}, {path: /api/payouts, body: {account: a101, cents: 4200}}]
      - wait: 30d
        expect: {wakeups: []}
      - body: {decision: approve}
        expect: {status: 409, calls: []}

  - name: after two days it goes to a director, whatever else was sent meanwhile
    clock: 2026-03-02T09:00:00Z
    steps:
      - body: {account: a101, cents: 4200}
      - wait: 1d
      - body: {wake: true}
        expect: {body: {waiting_for: manager}, calls: []}
      - wait: 5d
        expect:
          at: 2026-03-04T09:00:00Z
          body: {waiting_for: director}
          calls: [{path: /api/notices, body: {to: director}}]
      - body: {decision: decline}
        expect: {body: {outcome: declined}, calls: []}

  - name: a request cannot approve itself, and expires if nobody else does
    steps:
      - body: {account: a101, cents: 4200, decision: approve}
        expect: {body: {waiting_for: manager}, calls: []}
      - wait: 16d
      - body: {decision: approve}
        expect: {status: 409, calls: []}

  - name: the booking is undone when the bank refuses
    headers: {x-correlation-id: R-7}
    steps:
      - body: {account: closed, cents: 4200}
      - body: {decision: approve}
        expect:
          body: {outcome: refused by the bank}
          calls:
            - {path: /api/bookings, body: {id: R-7}}
            - {path: /api/payouts, headers: {idempotency-key: R-7}}
            - {path: /api/reversals, body: {id: R-7}}

  - name: nothing is undone while the bank may have paid
    mocks:
      - {target: async.http.request, when: {path: /api/payouts}, status: 504, times: 1}
      - {target: async.http.request, body: {}}
    steps:
      - body: {account: a101, cents: 4200}
      - body: {decision: approve}
        expect: {status: 503, calls: [{path: /api/bookings}, {path: /api/payouts}]}
      - body: {decision: approve}
        expect: {body: {outcome: paid}}

  - name: a request with no amount starts nothing
    body: {account: a101}
    expect: {status: 400}
