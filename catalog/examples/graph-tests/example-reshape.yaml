version: 1
cases:
  - name: makes a member record with no card numbers
    body:
      first: Ada
      last: Okafor
      age: "36"
      interests: [chess, rowing, chess]
      cards: [{brand: visa, number: "4111"}]
    expect:
      body:
        member: {name: Ada Okafor, plan: free, age: 36}
        interests: [chess, rowing]
        interest_count: 2
        cards: [{brand: visa, number: null}]
