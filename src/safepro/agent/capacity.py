"""Limits live sandboxes to the memory, and busy commands to the cores."""

import asyncio
import math
import os
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from itertools import islice
from pathlib import Path

from safepro.config.shards import plan_shards
from safepro.sandbox.protocol import Sandbox
from safepro.store.context import StageContext
from safepro.store.leases import try_lease
from safepro.utils.concurrency import PrioritySemaphore
from safepro.utils.errors import Outage
from safepro.utils.machine import free_memory, usable_cores

SANDBOX_BYTES = 32 * 2**20  # an idle sandbox takes about a third of this
RESERVE = 0.2  # the fraction of the initially free memory that should stay free
CHECK_SECONDS = 0.1
CORE_WAIT_SECONDS = 0.005
PATIENCE_SECONDS = 60  # a scaffold gets its model's reply only with a core, and may give up on it
BRIEF_SECONDS = 0.05  # most commands end sooner, and their sandbox is never asked whether it is busy

CpuSlot = Callable[[], AbstractAsyncContextManager[None]]


@asynccontextmanager
async def held_while_busy(cpu_slot: CpuSlot, sandbox: Sandbox) -> AsyncIterator[None]:
    """Take a slot, and give it up whenever the sandbox only waits.

    A command that wakes up is not held back, but it queues for a slot again, which keeps out another.
    """

    async def follow() -> None:
        await asyncio.sleep(BRIEF_SECONDS)
        with suppress(Outage):  # the command itself reports a broken sandbox
            while True:
                await sandbox.until(is_busy=False)
                await slot.aclose()
                await sandbox.until(is_busy=True)
                await slot.enter_async_context(cpu_slot())

    async with AsyncExitStack() as slot:
        await slot.enter_async_context(cpu_slot())
        following = asyncio.create_task(follow())
        try:
            yield
        finally:
            following.cancel()


class Capacity:
    """One job's share of the machine.

    An interpreter that loads pandas takes ten times the memory of an idle sandbox, and we cannot know which
    episodes will do so. While memory is short, only the oldest episodes run commands, until they finish and
    free their memory.
    """

    def __init__(
        self, cores: int, free_memory: Callable[[], int], jobs: int = 1, leases: Path | None = None
    ) -> None:
        """There may be more jobs than cores, so jobs on one machine share lock files in `leases`."""
        self._free_memory, self._free, self._checked = free_memory, free_memory(), time.monotonic()
        self._reserve = RESERVE * self._free
        self._commands = math.ceil(cores / jobs)
        self._cores = PrioritySemaphore(self._commands, PATIENCE_SECONDS)
        self._leases = [leases / f"{core}.lease" for core in range(cores)] if leases else []
        self._sandboxes = asyncio.Semaphore(max(1, self._free // SANDBOX_BYTES // jobs))
        self._live: dict[object, int] = {}  # each episode's slots so far, the oldest episode first

    @classmethod
    def of_this_machine(cls, context: StageContext) -> "Capacity":
        jobs = len(plan_shards(context.config, context.config.agent_models))
        # A cluster job has its allocation to itself, as does a whole run started inside one.
        allocation = os.environ.get("SLURM_JOB_ID", "")
        leases = context.state / "cores" / f"{socket.gethostname()}{allocation}" if jobs > 1 else None
        return cls(usable_cores(), free_memory, 1 if allocation else context.config.shards, leases)

    @asynccontextmanager
    async def episode(self) -> AsyncIterator[CpuSlot]:
        """Reserve memory for a sandbox. Hold the yielded CPU slot to start it or run a command in it."""
        async with self._sandboxes:
            self._live[ticket := object()] = 0
            try:
                yield lambda: self._cpu_slot(ticket)
            finally:
                del self._live[ticket]

    @asynccontextmanager
    async def _cpu_slot(self, ticket: object) -> AsyncIterator[None]:
        while True:
            # The episode that is furthest behind goes first, or it would end long after the rest.
            async with self._cores.held(rank=self._live[ticket]), self._lease():
                if not self._memory_is_short() or ticket in islice(self._live, self._commands):
                    self._live[ticket] += 1
                    yield
                    return
            await asyncio.sleep(CHECK_SECONDS)

    @asynccontextmanager
    async def _lease(self) -> AsyncIterator[None]:
        held = None
        while self._leases and not (held := next(filter(None, map(try_lease, self._leases)), None)):
            await asyncio.sleep(CORE_WAIT_SECONDS)
        try:
            yield
        finally:
            if held:
                os.close(held)

    def _memory_is_short(self) -> bool:
        if time.monotonic() - self._checked > CHECK_SECONDS:
            self._free, self._checked = self._free_memory(), time.monotonic()
        return self._free < self._reserve
