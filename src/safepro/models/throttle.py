"""Concurrency that falls under rate limits and recovers."""

import asyncio

ANSWERS_FOR_A_SLOT = 5  # so against a hard limit, about one request in six is turned away


class Throttle:
    """Each rate limit takes a slot away, down to one. Every few answers give one back."""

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
        """For the holder of a slot to call: it is that slot which goes."""
        if self.slots > 1:
            self.slots -= 1
            self._to_withhold += 1

    def answered(self) -> None:
        self._answers += 1
        if self.slots < self._most and self._answers % ANSWERS_FOR_A_SLOT == 0:
            self.slots += 1
            self._free.release()
