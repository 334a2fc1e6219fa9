"""Sends requests to one web service, within its rate limit and with retries."""

import asyncio
import os
import re
from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from safepro.retrieval.clock import Clock, RequestSpacer
from safepro.retrieval.retries import TransientFailure, is_transient, retrying
from safepro.utils.base import Json
from safepro.utils.errors import Outage, SafeproError
from safepro.utils.retry_after import asked_delay

if TYPE_CHECKING:  # httpx is imported at the first cache miss, so that a replay starts fast
    import httpx

CONNECT_TIMEOUT_S = 10.0
READ_TIMEOUT_S = 60.0

# Given a response with a final status, this returns the reason to retry it anyway, or None.
RetryReason = Callable[["httpx.Response"], str | None]


class Service:
    def __init__(
        self,
        name: str,
        *,
        clock: Clock,
        concurrency: int,
        per_minute: float | None = None,
        remedy: str = "Check the network",
    ) -> None:
        self._name = name
        self._remedy = remedy
        self._clock = clock
        self._slots = asyncio.Semaphore(concurrency)
        self._spacer = RequestSpacer(per_minute, clock)
        self._client: httpx.AsyncClient | None = None
        self._closed = False
        self._answers = 0
        self._last_outage: Outage | None = None

    async def aclose(self) -> None:
        self._closed = True
        if self._client is not None:
            await self._client.aclose()

    async def request(
        self, method: str, url: str, *, retry_reason: RetryReason = lambda _: None, **options: Any
    ) -> "httpx.Response":
        """Return the final response, whatever its status, or raise Outage. `options` go to httpx."""
        outage_before = self._last_outage

        async def attempt() -> "httpx.Response":
            # A request that was queued when the service was found to be down fails too. A later one is sent.
            if self._last_outage is not outage_before:
                raise Outage(str(self._last_outage))
            return await self._send(method, url, retry_reason, options)

        async with self._slots:
            answers_before = self._answers
            try:
                return await retrying(self._clock, self._spacer.hold)(attempt)
            except TransientFailure as failure:
                wait = f", asking for a wait of {failure.asked_delay:.0f} s" if failure.asks_too_long else ""
                outage = Outage(
                    f"No usable answer from {self._name} at {origin(url)}: {failure}{wait}. "
                    f"{self._remedy}, then run the same command again."
                )
            if self._answers == answers_before:
                self._last_outage = outage
            raise outage

    async def _send(
        self, method: str, url: str, retry_reason: RetryReason, options: dict[str, Any]
    ) -> "httpx.Response":
        import httpx

        await self._spacer.wait()
        try:
            response = await self._http().request(method, url, **options)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects) as error:
            raise SafeproError(
                f"Cannot ask {self._name} at {origin(url)}: {error}. Check its address."
            ) from None
        except httpx.RequestError as error:
            raise TransientFailure(type(error).__name__ + (f" ({error})" if str(error) else "")) from None
        if cause := status_of(response) if is_transient(response.status_code) else retry_reason(response):
            raise TransientFailure(cause, asked_delay(response.headers))
        self._answers += 1
        return response

    def _http(self) -> "httpx.AsyncClient":
        import httpx

        if self._closed:
            raise Outage(f"The connection to {self._name} was closed before this request was sent.")
        if self._client is None:
            # httpx drops the Authorization header when a redirect leaves the origin.
            self._client = httpx.AsyncClient(
                follow_redirects=True,
                timeout=httpx.Timeout(READ_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
                headers={"User-Agent": user_agent()},
                # A proxy would take a search server on this machine for one of its own.
                mounts={f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")},
            )
        return self._client


def json_object(response: "httpx.Response") -> Json:
    """Return the body's JSON object, or an empty one if the body is anything else."""
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def bearer(variable: str) -> dict[str, str]:
    """Return the header for the key in this environment variable, or no header if it is unset."""
    key = os.environ.get(variable, "").strip()
    # The key is checked here because httpx would print a malformed header, with the key, in its error.
    if not re.fullmatch(r"[!-~]*", key):
        raise SafeproError(f"{variable} holds a space or a character that no key has. Set it again.")
    return {"Authorization": f"Bearer {key}"} if key else {}


def without_login(url: str) -> str:
    """Remove any `user:password@` from the address, so that it can be printed or cached."""
    return re.sub(r"^([^/]*//)?[^/]*@", r"\1", url)


def origin(url: str) -> str:
    try:
        parts = urlsplit(without_login(url))
    except ValueError:
        return without_login(url)
    return f"{parts.scheme}://{parts.netloc}" if parts.netloc else without_login(url)


def status_of(response: "httpx.Response") -> str:
    import httpx

    return f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()


def user_agent() -> str:
    return f"safepro/{version('safepro')}"
