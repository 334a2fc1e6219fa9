"""Watching and stopping the sandbox's processes. The /proc here shows no others."""

import os

from . import signal

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
MOST_FILES = 100_000  # an empty file takes kernel memory and no disk space
STATE, PARENT, THREADS, RESIDENT_PAGES = 0, 1, 17, 21  # in /proc/PID/stat, after the name
EVERYONE = -1  # to kill(2): all but the caller, in one step that no fork can outrun


def alive() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def kill_all(spared: list[int]) -> None:
    _signal(EVERYONE, signal.SIGSTOP if spared else signal.SIGKILL)
    for pid in alive():
        if pid not in spared:
            _signal(pid, signal.SIGKILL)


def all_ended(spared: list[int]) -> bool:
    """Whether only the spared are left, and dead children that they have yet to wait for."""
    others = [_stat(pid) for pid in alive() if pid not in spared]
    return all(stat and stat[STATE] == b"Z" and int(stat[PARENT]) in spared for stat in others)


def resume(pids: list[int]) -> None:
    for pid in pids:
        _signal(pid, signal.SIGCONT)


def reap() -> dict[int, int]:
    """The exit codes, as a shell gives them, of the children that have ended. Orphans are children too."""
    ended = {}
    try:
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(child[1])
            ended[child[0]] = code if code >= 0 else 128 - code
    except ChildProcessError:
        pass
    return ended


class Watchdog:
    """The caps that the kernel cannot hold over a group of processes without cgroups."""

    def __init__(self, memory_bytes: int, processes: int, folders: list[str]) -> None:
        self.memory_bytes = memory_bytes
        self.processes = processes
        self._folders = folders
        self._files = 0

    def broken_cap(self) -> str | None:
        stats = [stat for stat in map(_stat, alive()) if stat]
        if sum(int(stat[THREADS]) for stat in stats) > self.processes:
            return f"{self.processes} processes and threads"
        # Resident sizes count shared pages many times, but they are cheap and never too low. Fair shares
        # are added up twice, since they grow under the count while the processes that share them exit.
        if sum(map(_resident, stats)) > self.memory_bytes and all(
            sum(map(_fair_share, alive())) > self.memory_bytes for _ in range(2)
        ):
            return f"{self.memory_bytes >> 20} MB of memory"
        before = self._files
        self._files = sum(usage.f_files - usage.f_ffree for usage in map(os.statvfs, self._folders))
        if self._files > max(before, MOST_FILES):  # only while it grows, so that the agent can clean up
            return f"{MOST_FILES:,} files"
        return None


def _stat(pid: int) -> list[bytes]:
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def _resident(stat: list[bytes]) -> int:
    return int(stat[RESIDENT_PAGES]) * PAGE_BYTES if stat else 0


def _fair_share(pid: int) -> int:
    _, found, rest = _read(f"/proc/{pid}/smaps_rollup").partition(b"\nPss:")
    return int(rest.split()[0]) << 10 if found else _resident(_stat(pid))


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(4096)
    except OSError:  # the process has just ended
        return b""


def _signal(pid: int, number: int) -> None:
    if os.getpid() != 1:
        raise RuntimeError("Only a sandbox's first process may signal the others.")
    try:
        os.kill(pid, number)
    except ProcessLookupError:
        pass
