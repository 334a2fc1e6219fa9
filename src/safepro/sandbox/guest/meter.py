"""Measures how the sandbox's processes use the processors, and how long they wait for one."""

import os
import time

from . import processes

BUSY_SECONDS = 0.01  # of running or queueing between two samples
TICKS = os.sysconf("SC_CLK_TCK")
CPU_TICKS = slice(11, 15)  # in /proc/PID/stat: those of the process, and of the children that it has reaped

# The time of a sample, and three totals up to it: CPU seconds, and the running and queueing that were seen.
MeterReading = tuple[float, float, float, float]


class Meter:
    def __init__(self) -> None:
        self.reading: MeterReading = (time.monotonic(), 0, 0, 0)
        self.is_busy = False
        self._threads: dict[int, tuple[float, float]] = {}

    def sample(self, stats: dict[int, list[bytes]]) -> None:
        _, cpu_before, ran, queued = self.reading
        threads = processes.scheduled(stats)
        new_ran = new_queued = 0.0
        for thread, (its_ran, its_queued) in threads.items():
            ran_before, queued_before = self._threads.get(thread, (0, 0))
            new_ran += max(0, its_ran - ran_before)
            new_queued += max(0, its_queued - queued_before)
        cpu = sum(os.times()[2:4]) + sum(int(n) for stat in stats.values() for n in stat[CPU_TICKS]) / TICKS
        self._threads, self.reading = threads, (time.monotonic(), cpu, ran + new_ran, queued + new_queued)
        self.is_busy = max(new_ran, cpu - cpu_before) + new_queued > BUSY_SECONDS or any(
            stat[processes.STATE] == b"R" for stat in stats.values()
        )

    def waited_since(self, start: MeterReading) -> float:
        """Return how many seconds sooner the work since then would have been done on an idle machine."""
        wall, cpu, ran, queued = (now - then for now, then in zip(self.reading, start, strict=True))
        if not (wall > 0 and ran > 0):
            return 0
        # A short process ends between two samples. It is taken to have queued like those that were seen.
        cpu = max(cpu, ran)
        queued *= cpu / ran
        # Threads queue at the same time, and those that outnumber the cores would queue on any machine.
        at_once = max(1, (cpu + queued) / wall)
        return max(0, min(queued / at_once, wall - cpu / min(at_once, len(os.sched_getaffinity(0)))))
