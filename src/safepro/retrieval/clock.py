"""The clock and the rate limiter. A test replaces the clock to skip the waits."""

import asyncio
import time
from datetime import UTC, datetime


class Clock:
    def now(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def today(self) -> str:
        return datetime.now(UTC).date().isoformat()


class RequestSpacer:
    """Spaces requests evenly, which respects a rate limit whatever time window the service counts in."""

    def __init__(self, per_minute: float | None, clock: Clock) -> None:
        self._gap = 60 / per_minute if per_minute else 0.0
        self._clock = clock
        self._queue = asyncio.Lock()
        self._next = float("-inf")

    async def wait(self) -> None:
        async with self._queue:
            while (wait := self._next - self._clock.now()) > 0:
                await self._clock.sleep(wait)
            self._next = self._clock.now() + self._gap

    def hold(self, seconds: float) -> None:
        """Delay all requests, because a service's demand to wait applies to all of them."""
        self._next = max(self._next, self._clock.now() + seconds)
