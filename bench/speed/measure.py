"""Times one command, and watches its memory."""

import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float  # of all its processes, sandboxes included
    harness_mb: float  # the peak of its own processes together, without sandboxes
    machine_mb: float  # how far the machine's free memory fell


def measure(command: list, folder: Path, env: dict | None = None, *, memory: bool = False) -> Measured:
    """Run and time a command. Sampling memory costs CPU, so only the memory benchmarks ask for it."""
    free = least_free = psutil.virtual_memory().available
    harness, started, used = 0, time.monotonic(), _cpu_of_children()
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
        while memory and process.poll() is None:
            # Sample twice, since a child reports its parent's memory as its own just before it runs bwrap.
            harness = max(harness, min(_resident(process.pid), _resident(process.pid)))
            least_free = min(least_free, psutil.virtual_memory().available)
            with suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
        if process.wait():
            sys.exit((folder / "output.txt").read_text())
    return Measured(
        time.monotonic() - started, _cpu_of_children() - used, harness / 2**20, (free - least_free) / 2**20
    )


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _resident(pid: int) -> int:
    """Measure the harness's memory, counting each page that processes share only once."""
    try:
        process = psutil.Process(pid)
        if process.name() == "bwrap":
            return 0
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for listed in lists for child in listed.read_text().split()]
        return process.memory_full_info().pss + sum(map(_resident, children))
    except (psutil.Error, OSError):  # it has just ended
        return 0
