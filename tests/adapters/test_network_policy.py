"""Nothing here opens a socket: names are resolved from a table, and the transport only records."""

import asyncio
from dataclasses import replace

import httpx
import pytest

from engine.base.errors import Problem
from engine.runtime.http import request_of_task
from engine.workspace.adapters.http_client import HttpClient
from engine.workspace.adapters.network_policy import check_addresses, check_host
from engine.workspace.adapters.user_code import UserCode
from engine.workspace.config import Config

NAMES = {"api.test": ["192.0.2.1"], "two.test": ["192.0.2.9", "192.0.2.2"], "near.test": ["192.0.2.1", "169.254.0.7"]}


class FakeNetwork:
    def __init__(self, folder):
        self.resolved, self.requests = [], []
        self.client = HttpClient(
            UserCode(folder), resolve=self.resolve, transport=lambda _: httpx.MockTransport(self.take)
        )

    async def resolve(self, host):
        self.resolved.append(host)
        if host not in NAMES:
            raise OSError("no such name")
        return NAMES[host]

    def take(self, request):
        if request.url.host == "192.0.2.9":
            raise httpx.ConnectTimeout("silent")
        self.requests.append(request)
        return httpx.Response(200)

    def get(self, host, **config):
        request = replace(request_of_task({"host": host}, None), features=tuple(config.get("features", ())))
        return asyncio.run(self.client.send(request, "node", Config(**config)))


@pytest.fixture
def network(folder):
    return FakeNetwork(folder)


def permits(check, *arguments):
    try:
        check(*arguments)
    except Problem as problem:
        assert problem.status == 403
        assert "[network] allow" in str(problem)
        return False
    return True


@pytest.mark.parametrize(
    ("entry", "host", "permitted"),
    [
        ("API.test", "api.test.", True),
        ("api.test", "x.api.test", False),
        ("*.api.test", "x.y.api.test", True),
        ("*.api.test", "api.test", False),
        ("*.api.test", "evilapi.test", False),
        ("api.test:443", "api.test", True),
        ("api.test:8443", "api.test", False),
        ("bücher.test", "xn--bcher-kva.test", True),
        ("faß.example", "xn--fa-hia.example", True),
        ("faß.example", "fass.example", False),
        ("2001:DB8:0::1", "2001:db8::1", True),
        ("[2001:db8::1]:443", "2001:db8::1", True),
    ],
)
def test_an_entry_covers_exactly_its_hosts(entry, host, permitted):
    assert permits(check_host, host, 443, (entry,)) is permitted


def test_no_list_permits_every_name_and_an_empty_list_none():
    assert permits(check_host, "api.test", 80, None)
    assert not permits(check_host, "api.test", 80, ())


@pytest.mark.parametrize(
    "address", ["169.254.0.7", "::ffff:169.254.0.7", "64:ff9b::a9fe:7", "2002:a9fe:7::", "fe80::7%eth0", "fd00:ec2::7"]
)
def test_a_guarded_address_is_refused_unless_it_is_itself_listed(address):
    assert not permits(check_addresses, "api.test", 80, [address], None)
    assert not permits(check_addresses, "api.test", 80, [address], ("api.test",))
    bare = address.partition("%")[0]
    assert permits(check_addresses, "api.test", 80, [bare], ("api.test", bare))


def test_loopback_and_private_addresses_are_not_guarded():
    assert permits(check_addresses, "api.test", 80, ["127.0.0.1", "::1", "10.0.0.7"], None)


def test_the_checked_address_is_the_one_connected_to(network):
    network.get("https://api.test:8443")
    [request] = network.requests
    assert network.resolved == ["api.test"]
    assert (request.url.host, request.url.port) == ("192.0.2.1", 8443)
    assert (request.headers["host"], request.extensions["sni_hostname"]) == ("api.test:8443", "api.test")


def test_the_next_address_is_tried_when_one_does_not_connect(network):
    assert network.get("http://two.test").status == 200
    assert [request.url.host for request in network.requests] == ["192.0.2.2"]


def test_an_unlisted_name_is_not_even_resolved(network):
    assert not permits(lambda: network.get("http://api.test", allowed_hosts=("two.test",)))
    assert network.resolved == []


def test_a_name_with_one_guarded_address_is_refused(network):
    assert not permits(network.get, "http://near.test")
    assert network.requests == []


def test_an_unknown_name_is_a_500(network):
    with pytest.raises(Problem, match="was not found") as failed:
        network.get("http://gone.test")
    assert failed.value.status == 500


def test_the_policy_applies_after_features(network, folder):
    source = "def move(request, node):\n    request.url = request.url.copy_with(host='two.test')"
    (folder / "f.py").write_text(source, encoding="utf-8")
    features = {"move": "f.py:move"}
    assert not permits(lambda: network.get("http://api.test", allowed_hosts=("api.test",), features=features))
    network.get("http://api.test", features=features)
    assert [request.headers["host"] for request in network.requests] == ["two.test"]
