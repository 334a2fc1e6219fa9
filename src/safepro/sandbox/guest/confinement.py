"""What the supervisor gives up before any agent code runs."""

import ctypes
import os
import resource

from . import signal

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
SPARE_PROCESSES = 8  # past the cap, so that the watchdog sees it broken and says so


def confine(user: int, own_folders: list[str]) -> None:
    os.closerange(3, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    os.umask(0o022)
    _set("/proc/self/oom_score_adj", "1000")  # a host short of memory ends sandboxes before the harness
    if os.getuid() != user:
        _leave_root(user, own_folders)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The kernel drops every signal, even SIGKILL, that process 1 gets from inside and has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # closes this process's memory and descriptors to the agent
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # a change of user clears it


def cap(pid: int, memory_bytes: int, processes: int) -> None:
    """Set the kernel's limits, which act at once. The watchdog adds those over all processes together."""
    _lower(pid, resource.RLIMIT_DATA, memory_bytes)
    major, minor = os.uname().release.split(".")[:2]
    if (int(major), int(minor.partition("-")[0])) >= (5, 14):  # older ones count the whole host's processes
        _lower(pid, resource.RLIMIT_NPROC, processes + SPARE_PROCESSES)


def _lower(pid: int, kind: int, limit: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        limit = min(limit, ceiling)
    resource.prlimit(pid, kind, (limit, limit))


def _leave_root(user: int, own_folders: list[str]) -> None:
    """Even with no capabilities, the host's root owns /dev/null and /proc/sys and ignores the process cap."""
    _set("/proc/sys/user/max_user_namespaces", "0")  # in a new one, the agent could mount unsized folders
    for folder in own_folders:
        os.chown(folder, user, user)
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)


def _set(setting: str, value: str) -> None:
    with open(setting, "wb") as file:
        file.write(value.encode())
