version: 1
cases:
  - name: asks for the right person, and maps the profile
    body: {person_id: 7}
    mocks:
      - target: people
        when: {method: GET, path: /api/mdm/profile/7}
        body: {profile: {name: Zoe, address: 2 Mill Lane}}
    expect:
      body: {name: Zoe, address: 2 Mill Lane}

  - name: passes on the service's failure
    body: {person_id: 7}
    mocks:
      - {target: people, status: 503, body: {message: closed}}
    expect:
      status: 503
      body: {message: closed}
