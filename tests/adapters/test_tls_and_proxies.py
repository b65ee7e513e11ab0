"""Certificates and proxies, all on loopback."""

import asyncio
import datetime
import select
import socket
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from engine.workspace.adapters import certificates

pytestmark = pytest.mark.anyio
PEM = serialization.Encoding.PEM


def signed(subject, key, authority_key, extension, days_left=1):
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    names = (x509.Name.from_rfc4514_string(f"CN={name}") for name in ("authority", subject))
    builder = x509.CertificateBuilder(*names, key.public_key(), 1, now - 9 * day, now + days_left * day)
    return builder.add_extension(extension, False).sign(authority_key, hashes.SHA256()).public_bytes(PEM)


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """Makes a server speak TLS under a name, and gives the file of its authority.

    That is as plain as people make them: no key usage and no key identifiers, which Python 3.13 demands by default.
    """
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    authority_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    authority = tmp_path / "authority.pem"
    authority.write_bytes(signed("authority", authority_key, authority_key, x509.BasicConstraints(True, None)))

    def secure(server, name="localhost", days_left=1):
        private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        names = x509.SubjectAlternativeName([x509.DNSName(name)])
        (tmp_path / "server.pem").write_bytes(signed(name, key, authority_key, names, days_left) + private)
        server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.tls.load_cert_chain(tmp_path / "server.pem")
        return str(authority)

    return secure


@pytest.fixture(autouse=True)
def resolved(monkeypatch):
    """The names that were looked up. Each leads to where the servers listen, so that nothing else is tried."""
    names, resolve = [], socket.getaddrinfo

    def to_loopback(host, *arguments, **options):
        names.append(host)
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    return names


def tunnel_to(server):
    def relay(client):
        with socket.create_connection(server.server_address) as far:
            client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            while True:
                source = select.select([client, far], [], [])[0][0]
                if not (data := source.recv(65_536)):
                    return
                (far if source is client else client).sendall(data)

    return relay


async def test_tls_checks_the_name_although_we_connect_by_address(world, server, secure, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", secure(server))
    assert (await world.fetch(f"https://localhost:{server.port}")).body == b"ok"
    refusal = (await world.fetch(f"https://other.test:{server.port}")).body
    assert "mismatch" in refusal and "by a name that its certificate has" in refusal


async def test_the_authorities_of_the_system_are_trusted(world, server, secure, monkeypatch):
    monkeypatch.setattr(certificates.sys, "platform", "linux")
    monkeypatch.setattr(certificates, "_LINUX_BUNDLES", (secure(server),))
    assert (await world.fetch(f"https://localhost:{server.port}")).body == b"ok"


async def test_an_expired_certificate_is_named_as_that(world, server, secure, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", secure(server, days_left=-1))
    answer = await world.fetch(f"https://localhost:{server.port}")
    assert "has expired" in answer.body and "renew" in answer.body and answer.delivery == "unsent"


async def test_a_certificate_file_that_is_missing_is_named(world, server, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    assert "SSL_CERT_FILE cannot be read" in (await world.fetch(f"https://localhost:{server.port}")).body


async def test_an_unverified_connection_is_never_reused_for_a_verified_request(world, server, secure):
    secure(server)
    url = f"https://localhost:{server.port}"
    assert (await world.fetch(url, verify=False)).body == b"ok"
    answer = await world.fetch(url)
    assert answer.status == 500
    assert "certificate verify failed" in answer.body and "SSL_CERT_FILE" in answer.body


async def test_a_proxy_gets_the_whole_address_and_resolves_the_name(world, server, resolved, monkeypatch):
    monkeypatch.setenv("PROXY_PASSWORD", "p%40ss")
    world.configure(
        f'network = {{proxy = "http://ann:${{PROXY_PASSWORD}}@127.0.0.1:{server.port}", allow = ["*.test"]}}'
    )
    assert (await world.fetch("http://faß.test:81/a?b=1")).body == b"ok"
    assert server.requests[0].startswith(
        b"GET http://xn--fa-hia.test:81/a?b=1 HTTP/1.1\r\nhost: xn--fa-hia.test:81\r\n"
    )
    assert b"proxy-authorization: Basic YW5uOnBAc3M=\r\n" in server.requests[0]
    assert (await world.fetch("http://other.example/")).status == 403
    assert (len(server.requests), resolved) == (1, [])


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_https_goes_through_a_tunnel_and_is_still_verified(
    world, server, other_server, secure, monkeypatch, scheme
):
    proxy = other_server
    proxy.reply = tunnel_to(server)
    monkeypatch.setenv("SSL_CERT_FILE", secure(server, "api.test"))
    if scheme == "https":
        secure(proxy)
    world.configure(f'network = {{proxy = "{scheme}://ann:pw@localhost:{proxy.port}", allow = ["*.test"]}}')
    assert [(await world.fetch("https://api.test/a")).body for _ in range(2)] == [b"ok", b"ok"]
    (connect,) = proxy.requests
    assert connect.startswith(b"CONNECT api.test:443 ") and b"proxy-authorization" in connect
    assert server.requests[0].startswith(b"GET /a ") and b"proxy-authorization" not in server.requests[0]
    asyncio.get_running_loop().set_exception_handler(lambda *_: None)  # Python 3.11.7 logs a bug of its own here
    assert "mismatch" in (await world.fetch("https://other.test/")).body


async def test_a_proxy_that_refuses_is_named_and_nothing_was_sent(world, server):
    server.answer(b"", status=407)
    world.configure(f'network = {{proxy = "{server.url}", allow = ["api.test"]}}')
    answer = await world.fetch("https://api.test/", method="POST")
    assert f"through the proxy 127.0.0.1:{server.port} failed: the proxy answered 407" in answer.body
    assert answer.delivery == "unsent"


async def test_no_proxy_lists_the_hosts_that_are_called_directly(world, server, other_server):
    world.configure(f'network = {{proxy = "{other_server.url}", allow = ["127.0.0.1"], no_proxy = ["127.0.0.1"]}}')
    await world.fetch(server.url)
    assert (len(server.requests), other_server.requests) == (1, [])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('proxy = "URL"', "requires [network] allow"),
        ('proxy = "socks5://ann:hunter2@127.0.0.1:1", allow = ["127.0.0.1"]', "not an http://"),
        ('proxy = "${UNSET_PROXY}", allow = ["127.0.0.1"]', "UNSET_PROXY"),
        ('proxi = "URL", allow = ["127.0.0.1"]', "Did you mean proxy"),
    ],
)
async def test_a_faulty_proxy_closes_the_network_and_is_never_bypassed(world, server, settings, cause):
    world.configure(f"network = {{{settings.replace('URL', server.url)}}}")
    (problem,) = world.config.problems
    assert cause in str(problem) and "hunter2" not in str(problem)
    assert ((await world.fetch(server.url)).status, server.requests) == (403, [])
