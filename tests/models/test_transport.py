"""Proxies and TCP keep-alive. Every proxy here is on loopback, and forwards nothing."""

import os
import socket

import pytest

from safepro.models import transport
from safepro.models.response_kinds import ResponseKind
from tests.support.scripted import Response, ScriptedServer, says
from tests.support.streams import claude_says


@pytest.fixture
def proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ScriptedServer(lambda _: Response(503, "Service Unavailable")) as server:
        server.root = server.url.removesuffix("/v1")
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, server.root.replace("//", "//me:password@"))
        yield server


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(
    ("provider", "body"), [(None, says("Hi.")), ("anthropic-messages", claude_says("Hi."))]
)
async def test_a_loopback_server_is_reached_directly(post, model_server, proxy, host, provider, body):
    [response] = await post(body, provider=provider, base_url=model_server.url.replace("127.0.0.1", host))
    assert (response.kind, proxy.requests) == (ResponseKind.REPLY, [])


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_proxy_that_fails_is_named_without_its_password(post, proxy, scheme):
    [response] = await post(None, base_url=f"{scheme}://model.test/v1")
    assert (response.kind, f"the proxy {proxy.root} " in response.complaint) == (ResponseKind.TRANSIENT, True)
    assert "password" not in response.complaint


@pytest.mark.parametrize("status", [200, 302, 403, 407])
async def test_a_proxys_own_page_is_no_reply_and_names_the_proxy(post, proxy, status):
    proxy.script = lambda _: Response(status, "<html>Log in first.</html>")
    [response] = await post(None, base_url="http://model.test/v1")
    assert (response.message, f"the proxy {proxy.root} " in response.complaint) == ({}, True)


async def test_a_proxy_that_is_down_is_named(post, proxy, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", address := f"http://127.0.0.1:{closed.getsockname()[1]}")
        [response] = await post(None, base_url="http://model.test/v1")
    assert (response.is_unreachable, f"the proxy {address} " in response.complaint) == (True, True)


async def test_another_address_is_reached_through_the_proxy(post, proxy):
    proxy.script = lambda _: says("Hi.")
    [response] = await post(None, base_url="http://model.test/v1")
    assert (response.kind, proxy.requests[0].headers["host"]) == (ResponseKind.REPLY, "model.test")


@pytest.mark.parametrize(
    ("provider", "body"), [("openai", says("Hi.")), ("anthropic-messages", claude_says("Hi."))]
)
async def test_connections_have_tcp_keep_alive(post, monkeypatch, provider, body):
    make, options = transport._socket, []

    def watched(address):
        made = make(address)
        options.append(made.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE))
        options.append(made.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE))
        return made

    monkeypatch.setattr(transport, "_socket", watched)
    await post(body, body, provider=provider)
    assert options == [1, 60]
