"""Certificates, proxies and keepalive, as the environment has them when a request is made."""

import socket
import ssl
import subprocess

import aiohttp
import pytest

from groundcall import ModelError
from groundcall.models import network
from tests.support.providers import ProviderServer
from tests.support.providers.asking import HELLO


@pytest.fixture
def signed(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *options.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    return certificate, key


async def test_a_certificate_file_that_is_named_after_the_import_is_trusted(signed, tmp_path, monkeypatch):
    certificate, key = signed
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = ProviderServer(["Hi"])
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with server:
        model = server.model(base_url=server.url.replace("http", "https") + "/v1", max_retries=0)
        with pytest.raises(ModelError, match="certificate"):
            await model.complete(HELLO)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        with pytest.raises(ModelError, match="Correct SSL_CERT_FILE"):
            await model.complete(HELLO)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert (await model.complete(HELLO)).message.text == "Hi"


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_asyncio_still_lets_the_size_of_a_read_be_set(scheme, signed, monkeypatch):
    """It has no public way, and its own size makes a busy process grow without end."""
    transports, connect = [], aiohttp.TCPConnector.connect

    async def noting(*arguments, **options):
        connection = await connect(*arguments, **options)
        transports.append(connection.transport)
        return connection

    monkeypatch.setattr(aiohttp.TCPConnector, "connect", noting)
    server = ProviderServer(["Hi"])
    if scheme == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*signed)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        monkeypatch.setenv("SSL_CERT_FILE", str(signed[0]))
    with server:
        await server.model(base_url=server.url.replace("http", scheme) + "/v1").complete(HELLO)
        reader = transports[0]._ssl_protocol if scheme == "https" else transports[0]

        assert reader.max_size == 16_384 < type(reader).max_size


@pytest.mark.parametrize(
    ("ranges", "proxied"), [("a.test, 127.0.0.0/8", False), ("10.0.0.0/8,::1/128", True)]
)
async def test_no_proxy_takes_ranges(server, monkeypatch, ranges, proxied):
    server.script = ["Hi"]
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", ranges)
    await server.model().complete(HELLO)
    assert server.requests[0].path.startswith("http://") == proxied


async def test_a_connection_is_kept_alive(server, monkeypatch):
    opened, kept_alive = [], network.kept_alive
    monkeypatch.setattr(
        network, "kept_alive", lambda address: opened.append(kept_alive(address)) or opened[-1]
    )
    server.script = ["Hi"]
    await server.model().complete(HELLO)
    assert opened[0].getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
