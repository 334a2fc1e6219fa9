"""Counts the time for which a program works, as opposed to waiting for its model or for a processor."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from safepro.agent.capacity import CpuSlot
from safepro.sandbox.protocol import ProcessorUse
from safepro.utils.errors import Outage


class ProgramClock:
    """The program has a CPU slot while the clock runs, as a command of our own agent does."""

    def __init__(
        self, seconds: float, cpu_slot: CpuSlot, processor_use: Callable[[], Awaitable[ProcessorUse]]
    ) -> None:
        self.ran_out = asyncio.Event()
        self._seconds_left, self._cpu_slot, self._processor_use = seconds, cpu_slot, processor_use
        self._pauses = 1  # it has yet to be started
        self._slot, self._turning = AsyncExitStack(), asyncio.Lock()
        self._alarm: asyncio.Task[None] | None = None
        self._deadline = self._waited = 0.0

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
                self._deadline = loop.time() + self._seconds_left
                self._alarm = asyncio.create_task(self._run_out())
            elif self._pauses and self._alarm:
                self._alarm.cancel()
                self._seconds_left, self._alarm = self._deadline - loop.time(), None
                await self._slot.aclose()

    async def _run_out(self) -> None:
        now = asyncio.get_running_loop().time
        with suppress(Outage):  # the wait for the program reports a broken sandbox
            while True:
                await asyncio.sleep(self._deadline - now())
                waited = (await self._processor_use()).waited_seconds
                self._deadline, self._waited = self._deadline + waited - self._waited, waited
                if self._deadline <= now():
                    break
        self.ran_out.set()
