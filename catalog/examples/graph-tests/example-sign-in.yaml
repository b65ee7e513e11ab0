version: 1
cases:
  - name: maps the profile, with no token asked for
    mocks:
      - {target: me, body: {profile: {name: Zoe}}}
    expect:
      body: {name: Zoe}

  - name: passes on a refusal
    mocks:
      - {target: me, status: 401, body: {message: revoked}}
    expect:
      status: 401
