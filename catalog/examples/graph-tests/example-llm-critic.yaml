version: 1
cases:
  - name: keeps a draft that passes
    body: {text: "Tea is in stock. Source: the warehouse"}
    mocks:
      - {target: llm.chat, body: {data: {passes: true, advice: None needed}}}
    expect:
      body: {text: "Tea is in stock. Source: the warehouse", advice: None needed}

  - name: has the model rewrite a draft that fails
    body: {text: Tea is in stock.}
    mocks:
      - {target: llm.chat, times: 1, body: {data: {passes: false, advice: Name the source}}}
      - target: llm.chat
        when: {prompt: Tea is in stock.}
        body: {text: "Tea is in stock, says the warehouse."}
    expect:
      body: {text: "Tea is in stock, says the warehouse.", advice: Name the source}
      visits: [critique, revise]

  - name: publishes nothing when the verdict cannot be used
    body: {text: Tea is in stock.}
    mocks:
      - {target: llm.chat, status: 422, body: The model refused}
    expect: {status: 422}
