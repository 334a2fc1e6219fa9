"""Counts the time for which a program works, as opposed to waiting for its model or for a processor."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from safepro.agent.capacity import CpuSlot
from safepro.sandbox.stopwatch import Stopwatch, WaitedSeconds
from safepro.utils.errors import Outage


class ProgramClock:
    """The program has a CPU slot while the clock runs, as a command of our own agent does."""

    def __init__(self, seconds: float, cpu_slot: CpuSlot, waited_seconds: WaitedSeconds) -> None:
        self.ran_out = asyncio.Event()
        self._seconds_left, self._cpu_slot, self._waited_seconds = seconds, cpu_slot, waited_seconds
        self._pauses = 1  # it has yet to be started
        self._slot, self._turning = AsyncExitStack(), asyncio.Lock()
        self._lap: tuple[Stopwatch, asyncio.Task[None]] | None = None  # with its alarm, while the clock runs

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            await self._add_pauses(-1)
            yield
        finally:
            await self._add_pauses(1)

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        await self._add_pauses(1)
        yield  # an error here ends the episode, so there is no slot to wait for
        await self._add_pauses(-1)

    async def _add_pauses(self, change: int) -> None:
        self._pauses += change
        async with self._turning:
            with suppress(Outage):  # the wait for the program reports a broken sandbox
                if not (self._pauses or self._lap):
                    await self._slot.aclose()  # a start that was cancelled may have left it taken
                    await self._slot.enter_async_context(self._cpu_slot())
                    stopwatch = await Stopwatch.start(self._waited_seconds)
                    self._lap = stopwatch, asyncio.create_task(self._run_out(stopwatch))
                elif self._pauses:
                    await self._slot.aclose()
                    if self._lap:
                        (stopwatch, alarm), self._lap = self._lap, None
                        alarm.cancel()
                        self._seconds_left -= await stopwatch.read()

    async def _run_out(self, stopwatch: Stopwatch) -> None:
        with suppress(Outage):
            await stopwatch.reach(self._seconds_left)
        self.ran_out.set()
