"""Lowers a model's concurrency when it is rate-limited, and raises it again as requests succeed."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

ANSWERS_PER_SLOT = 5  # against a hard limit, about one request in six is then rejected

_shared: ContextVar[dict[str, "Throttle"] | None] = ContextVar("throttles", default=None)


@contextmanager
def sharing_connections() -> Iterator[None]:
    """Inside this block, a model that is both agent and judge keeps to one `concurrency` for the two."""
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


def throttle_of(name: str, most: int) -> "Throttle":
    shared = _shared.get()
    return Throttle(most) if shared is None else shared.setdefault(name, Throttle(most))


class Throttle:
    """A semaphore that loses a slot at each rate limit, down to one, and regains one every few answers."""

    def __init__(self, most: int) -> None:
        self._most = self.slots = most
        self._free = asyncio.Semaphore(most)
        self._to_withhold = self._answers = 0

    async def __aenter__(self) -> None:
        await self._free.acquire()

    async def __aexit__(self, *_: object) -> None:
        if self._to_withhold:
            self._to_withhold -= 1
        else:
            self._free.release()

    def limited(self) -> None:
        """Call this while holding a slot. That slot is then withheld when it is released."""
        if self.slots > 1:
            self.slots -= 1
            self._to_withhold += 1

    def answered(self) -> None:
        self._answers += 1
        if self.slots < self._most and self._answers % ANSWERS_PER_SLOT == 0:
            self.slots += 1
            self._free.release()
