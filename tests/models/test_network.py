"""A company's proxy and certificates, as docs/gateways.md describes them. Everything is on loopback."""

import asyncio
import base64
import os
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from safepro.utils.errors import SafeproError
from tests.retrieval.loopback import self_signed
from tests.support.providers import in_turn, question
from tests.support.scripted import says

HOST = "model.test"


@dataclass
class Network:
    secure_url: str
    proxy_url: str
    proxied: list  # the head of each request that the proxy got


async def relay(reader, writer, port, first=b""):
    async def copy(source, target):
        with suppress(ConnectionError):
            while data := await source.read(65536):
                target.write(data)
        target.close()

    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    far_writer.write(first)
    await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


@pytest.fixture
async def network(model_server, monkeypatch, tmp_path):
    """Puts TLS in front of the scripted server, and a proxy in front of both."""
    model_server.script = in_turn(says("Fine."))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    lookup = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *args, **more: lookup("127.0.0.1", *args, **more))
    (pem := tmp_path / "company.pem").write_bytes(self_signed(HOST))
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    plain_port, proxied = urlsplit(model_server.url).port, []
    secure = await asyncio.start_server(lambda *ends: relay(*ends, plain_port), "127.0.0.1", ssl=tls)
    secure_port = secure.sockets[0].getsockname()[1]

    async def forward(reader, writer):
        proxied.append((head := await reader.readuntil(b"\r\n\r\n")).decode())
        if head.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await relay(reader, writer, secure_port)
        else:
            await relay(reader, writer, plain_port, head)

    proxy = await asyncio.start_server(forward, "127.0.0.1")
    proxy_url = f"http://me:password@127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    yield Network(f"https://{HOST}:{secure_port}/v1", proxy_url, proxied)
    proxy.close()
    secure.close()


async def test_https_goes_through_the_proxy_which_sees_no_key(network, open_model, model_server, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", network.proxy_url)
    monkeypatch.setenv("MY_KEY", "sk-of-this-model")
    model = open_model(base_url=network.secure_url, api_key_env="MY_KEY")
    assert (await model.ask(question())).text == "Fine."
    [head] = network.proxied
    assert head.startswith(f"CONNECT {HOST}:")
    assert base64.b64encode(b"me:password").decode() in head
    assert "sk-of-this-model" not in head
    assert "proxy-authorization" not in model_server.requests[0].headers


async def test_http_goes_through_its_own_proxy(network, open_model, model_server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", network.proxy_url)
    url = model_server.url.replace("127.0.0.1", HOST)
    assert (await open_model(base_url=url).ask(question())).text == "Fine."
    assert network.proxied[0].startswith(f"POST {url}/chat/completions")


async def test_no_proxy_names_the_hosts_to_reach_directly(network, open_model, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", network.proxy_url)
    monkeypatch.setenv("NO_PROXY", "localhost,.test")
    assert (await open_model(base_url=network.secure_url).ask(question())).text == "Fine."
    assert network.proxied == []


async def test_an_unknown_certificate_is_refused_with_the_remedy(network, open_model, monkeypatch, tmp_path):
    (other := tmp_path / "other.pem").write_bytes(self_signed("other.test"))
    monkeypatch.setenv("SSL_CERT_FILE", str(other))
    with pytest.raises(SafeproError, match="SSL_CERT_FILE"):
        await open_model(base_url=network.secure_url, retries=0).ask(question())
