"""Tells a model that is down from a request that always fails, and holds requests back while it is down."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from safepro.models import retries
from safepro.models.responses import Response
from safepro.utils.console import say
from safepro.utils.progress import waiting_for

QUICK_PROBES = 6  # the probes that are sent before the wait between two reaches its longest


class Pause:
    """A circuit breaker for one model. While one request probes the model, no other is sent."""

    def __init__(
        self, name: str, policy: retries.RetryPolicy, sleep: Callable[[float], Awaitable[None]]
    ) -> None:
        self._name, self._policy, self._sleep = name, policy, sleep
        self.count = 0  # how often the model was found to be down
        self._probing = asyncio.Lock()
        self._latest: Response | None = None

    @property
    def is_on(self) -> bool:
        return self._probing.locked()

    async def wait(self) -> None:
        async with self._probing:
            pass

    async def probe(self, send: Callable[[], Awaitable[Response]], failure: Response) -> Response:
        """Return the answer to a probe. If the model is down and may be paused, first wait until it is back.

        Requests that fail together share one probe. `failure` is the response that cast the doubt.
        """
        earlier = self._latest
        async with self._probing:
            if self._latest and self._latest is not earlier:
                return self._latest
            response = failure if retries.asks_for_long_wait(failure) else await send()
            may_pause = failure.kind in retries.MAY_PASS and self._policy.pause_seconds
            if may_pause and response.kind in retries.MAY_PASS:
                response = await self._until_back(send, response)
            self._latest = response
            return response

    async def _until_back(self, send: Callable[[], Awaitable[Response]], response: Response) -> Response:
        self.count += 1
        seconds, trouble = self._policy.pause_seconds, retries.trouble(response)
        deadline = time.monotonic() + seconds
        say(
            f"Model '{self._name}' is paused after {trouble} ({response.complaint}). "
            f"It is probed for up to {seconds / 60:g} minutes (`pause_minutes`), and nothing is lost."
        )
        with waiting_for(f"'{self._name}' to come back after {trouble}", "pause ends", seconds):
            for tries in range(QUICK_PROBES + math.ceil(seconds / retries.LONGEST_BACKOFF_SECONDS)):
                if (left := deadline - time.monotonic()) <= 0:
                    break
                await self._sleep(min(max(response.delay or 0, retries.wait_between_probes(tries)), left))
                if (response := await send()).kind not in retries.MAY_PASS:
                    say(f"Model '{self._name}' answers again.")
                    return response
        raise self._policy.give_up(response)
