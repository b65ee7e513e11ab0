import pytest

pytestmark = pytest.mark.anyio


@pytest.fixture
def api(world):
    return f"http://127.0.0.1:{world.ports.setting('rest.server.port')}/api"


async def test_a_configured_port_starts_no_demo(world):
    world.configure("config.rest.server.port = 8100")
    assert (world.ports.setting("rest.server.port"), world.ports.demo_port) == (8100, None)


async def test_the_demo_is_reachable_when_nothing_else_is(world, api, server):
    world.configure("network.allow = []")
    answer = await world.fetch(f"{api}/mdm/profile/200")
    assert answer.body == {"profile": {"id": "200", "name": "Mary", "address": "200 World Blvd"}, "accounts": ["a101"]}
    assert ((await world.fetch(server.url)).status, server.requests) == (403, [])


async def test_every_account_of_a_profile_has_details(world, api):
    peter = (await world.fetch(f"{api}/mdm/profile", method="POST", body={"person_id": 100})).body
    assert (peter["profile"]["name"], len(peter["accounts"])) == ("Peter", 5)
    for account in peter["accounts"]:
        answer = await world.fetch(f"{api}/account/details", method="POST", body={"account_id": account})
        assert answer.body["account"]["details"]["id"] == account


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("mdm/profile/7", {}, 400),
        ("mdm/profile/100", {"x-exception": "true"}, 401),
        ("account/details", {}, 400),
        ("flaky/x", {}, 404),
    ],
)
async def test_errors_carry_their_status(world, api, path, headers, status):
    answer = await world.fetch(f"{api}/{path}", headers=headers)
    assert (answer.status, answer.body["status"], answer.body["type"]) == (status, status, "error")


async def test_the_flaky_route_fails_each_caller_the_same_way_every_time(world, api):
    statuses = [(await world.fetch(f"{api}/flaky/2", cid=cid)).status for cid in "aabaaaa"]
    assert statuses == [503, 503, 503, 200, 503, 503, 200]
