"""Time as retrieval uses it, in one place so that a test can skip the waits."""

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


class Pacer:
    """Spaces requests evenly, which keeps a rate limit over any window that a service may count in."""

    def __init__(self, per_minute: float | None, clock: Clock) -> None:
        self._gap = 60 / per_minute if per_minute else 0.0
        self._clock = clock
        self._queue = asyncio.Lock()
        self._next = float("-inf")

    async def turn(self) -> None:
        async with self._queue:
            while (wait := self._next - self._clock.now()) > 0:
                await self._clock.sleep(wait)
            self._next = self._clock.now() + self._gap

    def hold(self, seconds: float) -> None:
        """Keep every request back: a service that asks one of them to wait means all of them."""
        self._next = max(self._next, self._clock.now() + seconds)
