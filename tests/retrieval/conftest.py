import os
import socket

import pytest

from safepro.store.cache import Cache
from tests.retrieval.loopback import Server, SkippingClock


@pytest.fixture(autouse=True)
async def new_server(monkeypatch, tmp_path):
    """Makes servers, and fails any attempt to reach something else before it leaves the process."""
    servers = []
    connect = socket.socket.connect

    def only_our_servers(self, address):
        assert address in [("127.0.0.1", server.port) for server in servers], f"tried to reach {address}"
        return connect(self, address)

    def no_lookup(host, *_, **__):
        raise AssertionError(f"tried to resolve {host}")

    monkeypatch.setattr(socket.socket, "connect", only_our_servers)
    monkeypatch.setattr(socket, "getaddrinfo", no_lookup)
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in ("HF_ENDPOINT", "HF_TOKEN", "TAVILY_API_KEY"):
            monkeypatch.delenv(name)
    # No public certificate is needed, and loading them all would take most of each test's time.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))

    def make():
        servers.append(Server())
        return servers[-1]

    yield make
    for server in servers:
        await server.stop()


@pytest.fixture
async def server(new_server):
    return await new_server().start()


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def clock():
    return SkippingClock()
