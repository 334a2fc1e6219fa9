"""How many sandboxes are live and how many commands run, so that a busy machine never becomes a time-out."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from itertools import islice
from pathlib import Path

import psutil

SANDBOX_BYTES = 32 * 2**20  # with room to grow; an idle one takes about a third of this
RESERVE = 0.2  # of the memory that was free at the start
CHECK_SECONDS = 0.1

Turn = Callable[[], AbstractAsyncContextManager[None]]


class Capacity:
    """One job's share of the machine.

    An interpreter that loads pandas takes ten times an idle sandbox's memory, and nobody knows beforehand
    which will. So while memory is short only the oldest episodes go on, until they finish and free theirs.
    """

    def __init__(self, cores: int, free_memory: Callable[[], int], jobs: int = 1) -> None:
        self._free_memory, self._free, self._checked = free_memory, free_memory(), time.monotonic()
        self._reserve = RESERVE * self._free
        self._commands = max(1, cores // jobs)
        self._cores = asyncio.Semaphore(self._commands)
        self._sandboxes = asyncio.Semaphore(max(1, self._free // SANDBOX_BYTES // jobs))
        self._live: dict[object, None] = {}  # oldest first

    @classmethod
    def of_this_machine(cls, shards: int) -> "Capacity":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        if granted := os.environ.get("SLURM_CPUS_PER_TASK"):
            return cls(min(cores, int(granted)), free_memory)  # the scheduler has done the dividing
        return cls(cores, free_memory, jobs=shards)

    @asynccontextmanager
    async def episode(self) -> AsyncIterator[Turn]:
        """Room for one sandbox. Whatever takes a core in it, its start too, waits for a turn."""
        async with self._sandboxes:
            self._live[ticket := object()] = None
            try:
                yield lambda: self._turn(ticket)
            finally:
                del self._live[ticket]

    @asynccontextmanager
    async def _turn(self, ticket: object) -> AsyncIterator[None]:
        while True:
            async with self._cores:
                if not self._memory_is_short() or ticket in islice(self._live, self._commands):
                    yield
                    return
            await asyncio.sleep(CHECK_SECONDS)

    def _memory_is_short(self) -> bool:
        if time.monotonic() - self._checked > CHECK_SECONDS:
            self._free, self._checked = self._free_memory(), time.monotonic()
        return self._free < self._reserve


def free_memory() -> int:
    """In bytes: the machine's, or less where a container or a scheduler sets a limit."""
    free = [int(psutil.virtual_memory().available)]
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip().lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError, KeyError):  # this level has no limit
                folder = "/sys/fs/cgroup" / group
                limit = int((folder / "memory.max").read_text())
                used = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                free.append(limit - int(used["anon"]) - int(used["shmem"]))
    return min(free)
