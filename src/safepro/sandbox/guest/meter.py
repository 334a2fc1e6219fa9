"""Measures how the sandbox's processes use the processors, and how long they wait for one."""

import posix as os
import time

from . import processes

BUSY_SHARE = 0.5  # of the time between two samples, spent running or queueing
STRETCH_CPU_SECONDS = 1
TICKS = os.sysconf("SC_CLK_TCK")
CPU_TICKS = slice(11, 15)  # in /proc/PID/stat: those of the process, and of the children that it has reaped

# The time of a sample, and four totals of seconds up to it: CPU time, the running and the queueing that were
# seen, and the time between samples that both found a thread that wanted a processor.
MeterReading = tuple[float, float, float, float, float]


class Meter:
    """It adds up stretches of work, so that queueing in a parallel burst does not excuse a later hang.

    The kernel reports a wait only once it is over. So a stretch ends when no thread wants a processor, or
    else when it is long enough for one unreported wait not to matter.
    """

    def __init__(self, cores: int) -> None:
        self.is_busy = False
        self._cores = cores
        self._start: MeterReading = (time.monotonic(), 0, 0, 0, 0)  # of the present stretch
        self._latest: MeterReading = self._start
        self._waited_before = self._copying_cpu = 0.0
        self._was_runnable = False
        self._threads: dict[int, processes.Scheduled] = {}
        self._own = processes.own_schedule()

    @property
    def waited(self) -> float:
        """How many seconds sooner the work up to the last sample would have been done on an idle machine."""
        return self._waited_before + lost_seconds(self._start, self._latest, self._cores)

    def begin_command(self) -> None:
        self._waited_before, self._was_runnable = self.waited, True
        self._start = self._latest = (time.monotonic(), *self._latest[1:])

    def sample(self, stats: dict[int, list[bytes]], *, was_copying: bool = False) -> None:
        """A command with a flood of output waits for the supervisor to copy it, which then counts as well."""
        then, cpu_before, ran, queued, runnable = self._latest
        threads, own = processes.scheduled(stats), processes.own_schedule()
        changes = [(self._threads.get(thread, (0, 0, False)), now) for thread, now in threads.items()]
        if was_copying:
            changes.append((self._own, own))
            self._copying_cpu += own[0] - self._own[0]
        new_ran = sum(max(0, after[0] - before[0]) for before, after in changes)
        new_queued = sum(max(0, after[1] - before[1]) for before, after in changes)
        is_runnable = any(after[2] for _, after in changes)
        ticks = sum(int(count) for stat in stats.values() for count in stat[CPU_TICKS])
        now, cpu = time.monotonic(), ticks / TICKS + sum(os.times()[2:4]) + self._copying_cpu
        if stayed_runnable := is_runnable and self._was_runnable:
            runnable += now - then
        wanted = max(new_ran, cpu - cpu_before) + new_queued
        self.is_busy = stayed_runnable or wanted > BUSY_SHARE * (now - then)
        self._threads, self._own, self._was_runnable = threads, own, is_runnable
        self._latest = (now, cpu, ran + new_ran, queued + new_queued, runnable)
        if not is_runnable or cpu - self._start[1] > STRETCH_CPU_SECONDS:
            self._waited_before, self._start = self.waited, self._latest


def lost_seconds(start: MeterReading, end: MeterReading, cores: int) -> float:
    wall, cpu, ran, queued, runnable = (now - then for now, then in zip(end, start, strict=True))
    if not (wall > 0 and ran > 0):
        return 0
    # A short process ends between two samples. It is taken to have queued like those that were seen.
    cpu = max(cpu, ran)
    queued *= cpu / ran
    # That falls somewhat short if there was never a pause. The bound keeps it at nothing on an idle machine.
    queued = max(queued, min(runnable - cpu, 2 * queued))
    # Threads queue at the same time, and those that outnumber the cores would queue on any machine.
    at_once = max(1, (cpu + queued) / wall)
    return max(0, min(queued / at_once, wall - cpu / min(at_once, cores)))
