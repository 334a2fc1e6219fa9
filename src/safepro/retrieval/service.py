"""Requests to one service that we rely on: within its limits, retried while the failure may pass."""

import asyncio
import os
import random
import re
from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from safepro.retrieval.clock import Clock, Pacer
from safepro.utils.errors import Outage, SafeproError
from safepro.utils.retry_after import asked_delay

if TYPE_CHECKING:  # httpx is imported at the first cache miss, so that a replay starts fast
    import httpx

ATTEMPTS = 5
LONGEST_WAIT_S = 120.0
CONNECT_TIMEOUT_S = 10.0
READ_TIMEOUT_S = 60.0

# Names what is wrong with an answer whose status looks final but which is worth asking for again.
Flaw = Callable[["httpx.Response"], str | None]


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
        self._pacer = Pacer(per_minute, clock)
        self._client: httpx.AsyncClient | None = None
        self._closed = False
        self._answers = 0
        self._last_outage: Outage | None = None

    async def close(self) -> None:
        self._closed = True
        if self._client is not None:
            await self._client.aclose()

    def hold(self, seconds: float) -> None:
        self._pacer.hold(seconds)

    async def request(
        self, method: str, url: str, *, flaw: Flaw = lambda _: None, **options: Any
    ) -> "httpx.Response":
        """The service's final answer, whatever its status, or Outage. `options` go to httpx."""
        import httpx

        outage_before = self._last_outage
        async with self._slots:
            answers_before = self._answers
            for attempt in range(1, ATTEMPTS + 1):
                # Requests that were queued when the service was found down fail with it; later ones try anew.
                if self._last_outage is not outage_before:
                    raise Outage(str(self._last_outage))
                await self._pacer.turn()
                asked = None
                try:
                    response = await self._http().request(method, url, **options)
                except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects) as error:
                    raise SafeproError(
                        f"Cannot ask {self._name} at {origin(url)}: {error}. Check its address."
                    ) from None
                except httpx.RequestError as error:
                    cause: str | None = _describe(error)
                else:
                    cause = status_of(response) if is_transient(response.status_code) else flaw(response)
                    if cause is None:
                        self._answers += 1
                        return response
                    asked = asked_delay(response.headers)
                if asked is not None and asked > LONGEST_WAIT_S:
                    cause = f"{cause}, asking for a wait of {asked:.0f} s"
                    break
                if attempt < ATTEMPTS:
                    self.hold(asked or 0)
                    await self._clock.sleep(retry_delay(attempt, asked))
            outage = Outage(
                f"No usable answer from {self._name} at {origin(url)}: {cause}. "
                f"{self._remedy}, then run the same command again."
            )
            if self._answers == answers_before:
                self._last_outage = outage
            raise outage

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
            )
        return self._client


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500


def retry_delay(attempt: int, asked: float | None) -> float:
    """The server's own delay, or one that doubles; jitter keeps waiting requests from returning together."""
    base = 2.0 ** (attempt - 1) / 2 if asked is None else asked
    return base * random.uniform(1, 1.25)


def json_object(response: "httpx.Response") -> dict[str, Any]:
    """The body's JSON object, or an empty one if the body is anything else."""
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def bearer(variable: str) -> dict[str, str]:
    """The header for the key in this environment variable, or no header if it is unset."""
    key = os.environ.get(variable, "").strip()
    # Checked here because httpx would quote a malformed header, key and all, in its error.
    if not re.fullmatch(r"[!-~]*", key):
        raise SafeproError(f"{variable} holds a space or a character that no key has. Set it again.")
    return {"Authorization": f"Bearer {key}"} if key else {}


def without_login(url: str) -> str:
    """The address with any `user:password@` left out, fit for a message or the cache."""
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


def _describe(error: Exception) -> str:
    return f"{type(error).__name__} ({error})" if str(error) else type(error).__name__


def user_agent() -> str:
    return f"safepro/{version('safepro')}"
