version: 1
cases:
  - name: makes a row of each reading
    body:
      readings: {site: [roof, cellar], celsius: [25, -40]}
    expect:
      body:
        rows:
          - {site: roof, celsius: 25, fahrenheit: 77}
          - {site: cellar, celsius: -40, fahrenheit: -40}
