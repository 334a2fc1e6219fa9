"""HTTP to one model's server. Bare aiohttp takes a quarter of the CPU of the OpenAI SDK's cheapest call."""

import json
import os
import re
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from safepro import __version__
from safepro.models.answers import Answer, read_answer
from safepro.models.keys import without_key
from safepro.records.model import ModelSpec
from safepro.records.text import parse_json

CONNECT_SECONDS = 15

_PATHS = {"chat": "/chat/completions", "responses": "/responses"}
_HALF_A_CHARACTER = re.compile(r"\\u[dD][89a-fA-F]")


class NoAnswer(Exception):
    """Completes the sentence "The server ..."."""


class Unreachable(NoAnswer):
    pass


class Connection:
    def __init__(self, spec: ModelSpec, key: str | None) -> None:
        self._spec, self._key = spec, key
        self._url = f"{spec.address}{_PATHS[spec.service.api]}"
        self._session: aiohttp.ClientSession | None = None

    async def post(self, body: bytes) -> Answer:
        self._session = self._session or self._open()
        try:
            # A redirect would take the request, and perhaps the key, to an address that nobody named.
            async with self._session.post(self._url, data=body, allow_redirects=False) as response:
                text = (await response.read()).decode(errors="replace")
        except aiohttp.ClientSSLError as error:
            raise Unreachable("failed the TLS check (SSL_CERT_FILE names a certificate to trust)") from error
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            number = getattr(error, "errno", None) or 0
            raise Unreachable("could not be reached" + f" ({os.strerror(number)})" * (number > 0)) from error
        except TimeoutError as error:
            raise NoAnswer(
                f"took longer than its `timeout_seconds`, {self._spec.timeout_seconds:g}"
            ) from error
        except aiohttp.ClientError as error:
            raise NoAnswer("dropped the connection") from error
        parsed = without_key(_parsed(text), self._key, is_error=response.status != 200)
        return read_answer(self._spec.service, response.status, parsed, response.headers)

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()

    def _open(self) -> aiohttp.ClientSession:
        headers = {"Content-Type": "application/json", "User-Agent": f"safepro/{__version__}"}
        return aiohttp.ClientSession(
            headers=headers | ({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            timeout=aiohttp.ClientTimeout(self._spec.timeout_seconds, sock_connect=CONNECT_SECONDS),
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=_proxy(self._url),  # not `trust_env`, which would also send the passwords in ~/.netrc
        )


def _proxy(address: str) -> str | None:
    url = urlsplit(address)
    if url.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.netloc):
        return None
    proxy = getproxies().get(url.scheme)
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


def _parsed(text: str) -> object:
    try:
        return parse_json(text) if _HALF_A_CHARACTER.search(text) else json.loads(text)
    except (ValueError, RecursionError):
        return text
