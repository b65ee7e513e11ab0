version: 1
cases:
  - name: joins the pages, and waits when one is throttled
    mocks:
      - {target: bank, times: 1, body: {data: [{id: a1}, {id: b2}], next_cursor: c3}}
      - {target: bank, times: 1, status: 429, headers: {retry-after: "20"}}
      - {target: bank, when: {query: {cursor: c3}}, body: {data: [{id: c3}]}}
    expect:
      body: {ids: [a1, b2, c3]}
  - name: fails if the cursor repeats
    mocks:
      - {target: bank, body: {data: [{id: a1}], next_cursor: a1}}
    expect:
      status: 502
