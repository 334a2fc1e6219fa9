"""Watches and stops the sandbox's processes, which are the only ones that its /proc shows."""

import posix as os

from . import signal

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
MAX_FILES = 100_000  # an empty file takes kernel memory and no disk space
STATE, PARENT, GROUP, THREADS, RESIDENT_PAGES = 0, 1, 2, 17, 21  # in /proc/PID/stat, after the name
EVERYONE = -1  # kill(2) then signals all other processes atomically, so a fork loop cannot escape

# The seconds that a thread has run, those that it has queued for a processor, and whether it wants one now.
Scheduled = tuple[float, float, bool]


def alive() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def all_stats() -> dict[int, list[bytes]]:
    return {pid: stat for pid in alive() if (stat := _stat(pid))}


def scheduled(stats: dict[int, list[bytes]]) -> dict[int, Scheduled]:
    found = {}
    for pid, stat in stats.items():
        try:
            threads = [pid] if stat[THREADS] == b"1" else list(map(int, os.listdir(f"/proc/{pid}/task")))
        except OSError:  # the process has just ended
            continue
        for thread in threads:
            if fields := _read(f"/proc/{pid}/task/{thread}/schedstat").split():
                state = stat if thread == pid else _stat(f"{pid}/task/{thread}")
                found[thread] = (int(fields[0]) / 1e9, int(fields[1]) / 1e9, state[:1] == [b"R"])
    return found


def own_schedule() -> Scheduled:
    ran, queued, *_ = _read("/proc/1/schedstat").split() or (b"0", b"0")  # some kernels keep no such figures
    return int(ran) / 1e9, int(queued) / 1e9, True


def are_only(stats: dict[int, list[bytes]], pids: list[int]) -> bool:
    """Return whether there is nothing but the main threads of these processes."""
    return all(pid in pids and stat[THREADS] == b"1" for pid, stat in stats.items())


def kill_all(spared: list[int]) -> None:
    _signal(EVERYONE, signal.SIGSTOP if spared else signal.SIGKILL)
    for pid in alive():
        if pid not in spared:
            _signal(pid, signal.SIGKILL)


def families(leaders: list[int]) -> list[int]:
    """Return the processes in the groups of these leaders, and all of their descendants."""
    stats = all_stats() if leaders else {}
    found = [pid for pid, stat in stats.items() if int(stat[GROUP]) in leaders]
    for parent in found:
        found += [pid for pid, stat in stats.items() if int(stat[PARENT]) == parent and pid not in found]
    return found


def kill_family(leader: int) -> None:
    """Freeze the family first, or a child that is forked meanwhile could escape into a group of its own.

    The signals go to whole groups, since only those also reach a child whose fork is under way.
    """
    frozen: set[int] = set()
    targets = {-leader}  # as in kill(2), a negative number names a group
    while targets - frozen:
        for target in targets - frozen:
            _signal(target, signal.SIGSTOP)
        frozen |= targets
        targets = _targets(families([-target for target in frozen if target < 0]))
    for target in frozen:
        _signal(target, signal.SIGKILL)


def _targets(family: list[int]) -> set[int]:
    """Name each member's group, or the member alone if it has joined the group of a shell or of process 1."""
    others = set(alive()).difference(family)
    groups = {pid: int(stat[GROUP]) for pid in family if (stat := _stat(pid))}
    return {-group if group > 1 and group not in others else pid for pid, group in groups.items()}


def all_ended(spared: list[int]) -> bool:
    """Return whether only the spared processes are left, apart from their zombie children."""
    others = [_stat(pid) for pid in alive() if pid not in spared]
    return all(stat and stat[STATE] == b"Z" and int(stat[PARENT]) in spared for stat in others)


def resume(pids: list[int]) -> None:
    for pid in pids:
        _signal(pid, signal.SIGCONT)


def reap() -> dict[int, int]:
    """Return the shell-style exit code of each child that has ended. Process 1 also inherits orphans."""
    ended = {}
    try:
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(child[1])
            ended[child[0]] = code if code >= 0 else 128 - code
    except ChildProcessError:
        pass
    return ended


class Watchdog:
    """Checks the limits on all processes together, which the kernel cannot enforce without cgroups."""

    def __init__(self, memory_bytes: int, processes: int, folders: list[str]) -> None:
        self.memory_bytes = memory_bytes
        self.processes = processes
        self._folders = folders
        self._files = 0

    def exceeded_limit(self, stats: list[list[bytes]]) -> str | None:
        if sum(int(stat[THREADS]) for stat in stats) > self.processes:
            return f"{self.processes} processes and threads"
        # RSS is cheap to read and never too low, so PSS is read only if RSS is over the limit. PSS is
        # summed twice, because it can overcount while processes that share pages are exiting.
        if sum(map(_resident, stats)) > self.memory_bytes and all(
            sum(map(_proportional_size, alive())) > self.memory_bytes for _ in range(2)
        ):
            return f"{self.memory_bytes >> 20} MB of memory"
        before = self._files
        self._files = sum(usage.f_files - usage.f_ffree for usage in map(os.statvfs, self._folders))
        if self._files > max(before, MAX_FILES):  # only while it grows, so that the agent can clean up
            return f"{MAX_FILES:,} files"
        return None


def _stat(pid: int | str) -> list[bytes]:
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def _resident(stat: list[bytes]) -> int:
    return int(stat[RESIDENT_PAGES]) * PAGE_BYTES if stat else 0


def _proportional_size(pid: int) -> int:
    _, found, rest = _read(f"/proc/{pid}/smaps_rollup").partition(b"\nPss:")
    return int(rest.split()[0]) << 10 if found else _resident(_stat(pid))


def _read(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)  # `open` makes more system calls than the reading does
        try:
            return os.read(descriptor, 4096)
        finally:
            os.close(descriptor)
    except OSError:  # the process has just ended
        return b""


def _signal(pid: int, number: int) -> None:
    if os.getpid() != 1:
        raise RuntimeError("Only a sandbox's first process may signal the others.")
    try:
        os.kill(pid, number)
    except ProcessLookupError:
        pass
