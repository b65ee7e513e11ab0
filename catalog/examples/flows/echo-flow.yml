flow:
  id: echo-flow
  description: Answer with the request body
  ttl: 10s

first.task: bounce

tasks:
  - name: bounce
    process: no.op
    description: Hand the body straight back
    input:
      - input.body -> *
    output:
      - result -> output.body
    execution: end
