"""Scripted collaborators for retrieval: a server on loopback, a clock, a resolver and a transport."""

import asyncio
import json
import socket
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import httpx

from safepro.retrieval.clock import Clock
from safepro.retrieval.fetcher import direct_transport


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


def reply(body=b"", status=200, **headers):
    """An answer's bytes. A header set to None is left out."""
    if isinstance(body, dict):
        body = json.dumps(body).encode()
    headers = {"content_length": len(body), "connection": "close"} | headers
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items() if value is not None]
    return f"HTTP/1.1 {status} Scripted\r\n{''.join(lines)}\r\n".encode() + body


HANG_UP = b""


class Server:
    """Gives a path's answers in turn and then repeats the last. An answer is bytes, or `async (writer)`."""

    def __init__(self):
        self.requests = []
        self._answers = {}
        self._handlers = set()
        # Until `start`, the port is ours and refuses connections.
        self._socket = socket.socket()
        self._socket.bind(("127.0.0.1", 0))
        self._listener = None
        self.port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def on(self, path, *answers):
        self._answers[path] = list(answers)

    def hits(self, path):
        return sum(urlsplit(request.target).path == path for request in self.requests)

    async def start(self, tls=None):
        self._listener = await asyncio.start_server(self._serve, sock=self._socket, ssl=tls)
        return self

    async def stop(self):
        (self._listener or self._socket).close()
        for handler in self._handlers:
            handler.cancel()
        await asyncio.gather(*self._handlers)

    async def _serve(self, reader, writer):
        self._handlers.add(asyncio.current_task())
        with suppress(OSError, EOFError, asyncio.CancelledError):
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            method, target, _ = first.split(" ")
            headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
            body = await reader.readexactly(int(headers.get("content-length", 0)))
            self.requests.append(Request(method, target, headers, body))
            answers = (
                self._answers.get(urlsplit(target).path) or self._answers.get("*") or [reply(status=404)]
            )
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
            if callable(answer):
                await answer(writer)
            else:
                writer.write(answer)
            await writer.drain()
        writer.close()


class SkippingClock(Clock):
    """A clock whose `sleep` advances the time and returns at once."""

    def __init__(self):
        self.time = 0.0
        self.waits = []

    def now(self):
        return self.time

    async def sleep(self, seconds):
        self.waits.append(seconds)
        until = self.time + seconds
        await asyncio.sleep(0)
        self.time = max(self.time, until)

    def today(self):
        return "2026-01-02"


class StubResolver:
    def __init__(self, names):
        self.names = names
        self.asked = []

    async def __call__(self, host):
        self.asked.append(host)
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return self.names[host]


class Diverted(httpx.AsyncBaseTransport):
    """Notes the address that a request was meant for, and sends it to the test's own server instead."""

    def __init__(self, server):
        self.addresses = []
        self.dead = set()
        self._server = server
        self._real = direct_transport()

    async def handle_async_request(self, request):
        self.addresses.append(request.url.host)
        if request.url.host in self.dead:
            raise httpx.ConnectError("All connection attempts failed")
        request.url = request.url.copy_with(host="127.0.0.1", port=self._server.port)
        return await self._real.handle_async_request(request)

    async def aclose(self):
        await self._real.aclose()


def stored_bytes(cache):
    return b"".join(path.read_bytes() for path in cache.root.rglob("*") if path.is_file())


def self_signed(host):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={host}")
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(pem)
    return certificate + key.private_bytes(pem, pkcs8, serialization.NoEncryption())
