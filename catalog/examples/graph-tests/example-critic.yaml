version: 1
cases:
  - name: publishes a draft that names its source
    body: {text: "Tea is good. Source: my aunt"}
    expect:
      body: {published: "Tea is good. Source: my aunt", revisions: 0}

  - name: waits for a verdict, then publishes the revision
    steps:
      - body: {text: Tea is good.}
        expect: {body: {question: <any>}, visits: [ask, suspend]}
      - body: {verdict: later}
        expect: {body: {type: suspended}}
      - body: {verdict: approve, source: my aunt}
        expect:
          body: {published: "Tea is good. Source: my aunt", revisions: 1}

  - name: shelves the draft when the person says no
    steps:
      - body: {text: Tea is good.}
      - body: {verdict: deny}
        expect:
          body: {shelved: Tea is good., revisions: 0}

  - name: shelves a revision that still has no source
    steps:
      - body: {text: Tea is good.}
      - body: {verdict: approve}
        expect:
          body: {shelved: Tea is good., revisions: 1}
          visits: [revise, critique, shelve]
