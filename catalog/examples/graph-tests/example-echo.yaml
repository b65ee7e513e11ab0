version: 1
cases:
  - name: sends the body back, and says who served it
    body: {note: ping, tries: [1, 2]}
    expect:
      body: {note: ping, tries: [1, 2]}
      headers: {x-served-by: example-echo}
