"""How many sandboxes are live and how many commands run, so that a busy machine never becomes a time-out."""

import asyncio
import math
import os
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from itertools import islice
from pathlib import Path

from safepro.config.shards import plan_shards
from safepro.store.context import StageContext
from safepro.store.leases import try_lease
from safepro.utils.machine import free_memory, usable_cores

SANDBOX_BYTES = 32 * 2**20  # with room to grow; an idle one takes about a third of this
RESERVE = 0.2  # of the memory that was free at the start
CHECK_SECONDS = 0.1
CORE_WAIT_SECONDS = 0.005

CpuSlot = Callable[[], AbstractAsyncContextManager[None]]


class Capacity:
    """One job's share of the machine.

    An interpreter that loads pandas takes ten times an idle sandbox's memory, and nobody knows beforehand
    which will. So while memory is short only the oldest episodes go on, until they finish and free theirs.
    """

    def __init__(
        self, cores: int, free_memory: Callable[[], int], jobs: int = 1, leases: Path | None = None
    ) -> None:
        """Jobs that share the cores name one folder of `leases`: there may be more jobs than cores."""
        self._free_memory, self._free, self._checked = free_memory, free_memory(), time.monotonic()
        self._reserve = RESERVE * self._free
        self._commands = math.ceil(cores / jobs)
        self._cores = asyncio.Semaphore(self._commands)
        self._leases = [leases / f"{core}.lease" for core in range(cores)] if leases else []
        self._sandboxes = asyncio.Semaphore(max(1, self._free // SANDBOX_BYTES // jobs))
        self._live: dict[object, None] = {}  # oldest first

    @classmethod
    def of_this_machine(cls, context: StageContext) -> "Capacity":
        jobs = len(plan_shards(context.config, context.config.agent_models))
        # A cluster's job has its allocation to itself. So has a whole run that was started inside one.
        allocation = os.environ.get("SLURM_JOB_ID", "")
        leases = context.state / "cores" / f"{socket.gethostname()}{allocation}" if jobs > 1 else None
        return cls(usable_cores(), free_memory, 1 if allocation else context.config.shards, leases)

    @asynccontextmanager
    async def episode(self) -> AsyncIterator[CpuSlot]:
        """Room for one sandbox. Whatever takes a core in it, its start too, waits for a turn."""
        async with self._sandboxes:
            self._live[ticket := object()] = None
            try:
                yield lambda: self._cpu_slot(ticket)
            finally:
                del self._live[ticket]

    @asynccontextmanager
    async def _cpu_slot(self, ticket: object) -> AsyncIterator[None]:
        while True:
            async with self._cores, self._lease():
                if not self._memory_is_short() or ticket in islice(self._live, self._commands):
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
