"""Measures how the sandbox's processes use the processors, and how long they wait for one."""

import posix as os
import time

from . import processes

BUSY_SHARE = 0.5  # of the time between two samples, spent running or queueing
STRETCH_CPU_SECONDS = 1
TICKS = os.sysconf("SC_CLK_TCK")
CPU_TICKS = slice(11, 15)  # in /proc/PID/stat: those of the process, and of the children that it has reaped

# The time of a sample, and three totals up to it: CPU seconds, and the running and queueing that were seen.
MeterReading = tuple[float, float, float, float]


class Meter:
    """It adds up stretches of work, so that queueing in a parallel burst does not excuse a later hang.

    The kernel reports a wait only once it is over. So a stretch ends when no thread wants a processor, or
    else when it is long enough for one unreported wait not to matter.
    """

    def __init__(self, cores: int) -> None:
        self.is_busy = False
        self._cores = cores
        self._start: MeterReading = (time.monotonic(), 0, 0, 0)  # of the present stretch
        self._latest: MeterReading = self._start
        self._waited_before = 0.0
        self._was_runnable = False
        self._threads: dict[int, processes.Scheduled] = {}

    @property
    def waited(self) -> float:
        """How many seconds sooner the work up to the last sample would have been done on an idle machine."""
        return self._waited_before + lost_seconds(self._start, self._latest, self._cores)

    def begin_command(self) -> None:
        self._waited_before, self._was_runnable = self.waited, True
        self._start = self._latest = (time.monotonic(), *self._latest[1:])

    def sample(self, stats: dict[int, list[bytes]]) -> None:
        then, cpu_before, ran, queued = self._latest
        threads = processes.scheduled(stats)
        new_ran = new_queued = 0.0
        for thread, (its_ran, its_queued, _) in threads.items():
            ran_before, queued_before, _ = self._threads.get(thread, (0, 0, False))
            new_ran += max(0, its_ran - ran_before)
            new_queued += max(0, its_queued - queued_before)
        cpu = sum(os.times()[2:4]) + sum(int(n) for stat in stats.values() for n in stat[CPU_TICKS]) / TICKS
        now, is_runnable = time.monotonic(), any(wants_to_run for _, _, wants_to_run in threads.values())
        wanted = max(new_ran, cpu - cpu_before) + new_queued
        self.is_busy = wanted > BUSY_SHARE * (now - then) or (is_runnable and self._was_runnable)
        self._threads, self._was_runnable = threads, is_runnable
        self._latest = (now, cpu, ran + new_ran, queued + new_queued)
        if not is_runnable or cpu - self._start[1] > STRETCH_CPU_SECONDS:
            self._waited_before, self._start = self.waited, self._latest


def lost_seconds(start: MeterReading, end: MeterReading, cores: int) -> float:
    wall, cpu, ran, queued = (now - then for now, then in zip(end, start, strict=True))
    if not (wall > 0 and ran > 0):
        return 0
    # A short process ends between two samples. It is taken to have queued like those that were seen.
    cpu = max(cpu, ran)
    queued *= cpu / ran
    # Threads queue at the same time, and those that outnumber the cores would queue on any machine.
    at_once = max(1, (cpu + queued) / wall)
    return max(0, min(queued / at_once, wall - cpu / min(at_once, cores)))
