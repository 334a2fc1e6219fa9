"""Times what runs in a sandbox from the host, as the supervisor times a command."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Self, TypeVar

SHORTEST_PAUSE = 0.05  # on a busy machine, the last moments before a time-out pass slowly

Answer = TypeVar("Answer")
WaitedSeconds = Callable[[], Awaitable[float]]  # `Sandbox.waited_seconds`


@dataclass(frozen=True)
class Stopwatch:
    """It stands still while the sandbox's processes wait for a processor."""

    waited_seconds: WaitedSeconds
    zero: float

    @classmethod
    async def start(cls, waited_seconds: WaitedSeconds) -> Self:
        waited = await waited_seconds()
        return cls(waited_seconds, asyncio.get_running_loop().time() - waited)

    async def read(self) -> float:
        waited = await self.waited_seconds()
        return max(0, asyncio.get_running_loop().time() - waited - self.zero)

    async def reach(self, seconds: float) -> None:
        left = seconds
        while left > 0:
            await asyncio.sleep(max(left, SHORTEST_PAUSE))
            left = seconds - await self.read()

    async def within(self, seconds: float, work: Coroutine[None, None, Answer]) -> Answer:
        """Return the work's result, or cancel it and raise TimeoutError."""
        working, alarm = asyncio.create_task(work), asyncio.create_task(self.reach(seconds))
        try:
            await asyncio.wait([working, alarm], return_when=asyncio.FIRST_COMPLETED)
            if working.done():
                return working.result()
            raise alarm.exception() or TimeoutError
        finally:
            working.cancel()
            alarm.cancel()
            await asyncio.gather(working, alarm, return_exceptions=True)
