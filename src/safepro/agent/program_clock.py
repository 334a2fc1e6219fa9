"""Counts the time for which a program works, as opposed to waiting for its model."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from safepro.agent.capacity import CpuSlot


class ProgramClock:
    """The program holds a CPU slot while the clock runs, as a command of our own agent does.

    So neither a slow provider nor the other episodes on a busy machine use up its time.
    """

    def __init__(self, seconds: float, cpu_slot: CpuSlot) -> None:
        self.ran_out = asyncio.Event()
        self._seconds_left, self._cpu_slot = seconds, cpu_slot
        self._pauses = 1  # it has yet to be started
        self._slot, self._turning = AsyncExitStack(), asyncio.Lock()
        self._alarm: asyncio.TimerHandle | None = None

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
        loop = asyncio.get_running_loop()
        async with self._turning:
            if not (self._pauses or self._alarm):
                await self._slot.enter_async_context(self._cpu_slot())
                self._alarm = loop.call_later(self._seconds_left, self.ran_out.set)
            elif self._pauses and self._alarm:
                self._alarm.cancel()
                self._seconds_left, self._alarm = self._alarm.when() - loop.time(), None
                await self._slot.aclose()
