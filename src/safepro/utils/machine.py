"""Finds the cores and memory that this process may use, which a container or a scheduler may limit."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import random

import psutil

_CGROUPS = Path("/sys/fs/cgroup")


def allowed_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))


def usable_cores() -> int:
    cores = [len(allowed_cores()), *_quotas(_CGROUPS)]
    if granted := os.environ.get("SLURM_CPUS_PER_TASK"):
        cores.append(int(granted))
    return min(cores)


def keep_to_cores(count: int) -> None:
    """Confine this thread, and every thread and process that it starts, to the cores that are least busy."""
    if hasattr(os, "sched_getaffinity") and count < len(allowed := os.sched_getaffinity(0)):
        load = dict(enumerate(psutil.cpu_percent(interval=0.1, percpu=True)))
        # Ties are drawn by lot, or runs that start together would all choose the same cores.
        os.sched_setaffinity(0, sorted(allowed, key=lambda core: (load.get(core, 0), random()))[:count])


def free_memory() -> int:
    """Return the available memory in bytes."""
    free = [int(psutil.virtual_memory().available)]
    for group in _own_cgroups():
        with suppress(OSError, ValueError, KeyError):  # this level has no limit
            limit = int((_CGROUPS / group / "memory.max").read_text())
            used = dict(map(str.split, (_CGROUPS / group / "memory.stat").read_text().splitlines()))
            free.append(limit - int(used["anon"]) - int(used["shmem"]))
    return min(free)


@cache
def _quotas(top: Path) -> list[int]:
    """Return the cores that each of our cgroups may use. Every sandbox asks, so they are read only once."""
    cores = []
    for group in _own_cgroups():
        with suppress(OSError, ValueError):  # this level has no quota
            quota, period = (top / group / "cpu.max").read_text().split()
            cores.append(math.ceil(int(quota) / int(period)))
    return cores


def _own_cgroups() -> list[Path]:
    try:
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip().lstrip("/"))
    except OSError:
        return []
    return [own, *own.parents]
