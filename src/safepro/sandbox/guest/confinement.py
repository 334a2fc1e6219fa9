"""Completes the sandbox's isolation, and drops the supervisor's privileges before any agent code runs."""

import posix as os
import resource

from . import SPARE_PROCESSES, privileges, signal

PR_SET_PDEATHSIG = 1
FONT_LISTS = "/usr/share/matplotlib"


def confine(started_by: str, user: int, folders: dict[str, int]) -> None:
    """Leave the sandbox in the same state, whichever back end started it."""
    # closerange makes a system call for every number, so it stops at the highest open descriptor.
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
    os.umask(0o022)
    # If the host runs out of memory, the kernel should kill sandboxes before it kills safepro.
    privileges.set_value("/proc/self/oom_score_adj", "1000")
    if started_by == "apptainer":
        privileges.mount_in_own_namespace(user, folders)
    elif os.getuid() != user:
        _leave_root(started_by, user, list(folders))
    os.chdir(os.environ[b"HOME"])
    for name in os.listdir(FONT_LISTS):  # or matplotlib would make its own in every episode
        if name.endswith(".json"):
            os.symlink(f"{FONT_LISTS}/{name}", f"{os.environ[b'MPLCONFIGDIR'].decode()}/{name}")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The kernel drops every signal, even SIGKILL, that process 1 gets from inside and has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    prctl = privileges.prctl
    prctl(privileges.PR_SET_DUMPABLE, 0, 0, 0, 0)  # closes this process's memory and descriptors to the agent
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # set last, because changing the user clears it


def keep_to_cores(cores: set[int]) -> None:
    """An engine's daemon does not inherit safepro's cores. One in a virtual machine may have none of them."""
    if shared := cores & os.sched_getaffinity(0):
        os.sched_setaffinity(0, shared)


def counts_own_processes(started_by: str) -> bool:
    """Return whether RLIMIT_NPROC counts only this sandbox. Podman and Docker run all as one user."""
    major, minor = os.uname().release.split(".")[:2]
    return started_by != "engine" and (int(major), int(minor.partition("-")[0])) >= (5, 14)


def cap(pid: int, memory_bytes: int, processes: int | None) -> None:
    """Set the limits that the kernel enforces. The watchdog enforces those on all processes together."""
    _lower(pid, resource.RLIMIT_DATA, memory_bytes)
    if processes:
        _lower(pid, resource.RLIMIT_NPROC, processes + SPARE_PROCESSES)


def _lower(pid: int, kind: int, limit: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        limit = min(limit, ceiling)
    resource.prlimit(pid, kind, (limit, limit))


def _leave_root(started_by: str, user: int, folders: list[str]) -> None:
    """Switch to the agent's user. Even with no capabilities, root owns /proc/sys and ignores RLIMIT_NPROC."""
    if started_by == "bubblewrap":  # under Podman and Docker, this sysctl would be the host's
        privileges.set_value("/proc/sys/user/max_user_namespaces", "0")
    else:
        privileges.forbid_user_namespaces()
    for folder in folders:
        os.chown(folder, user, user)
    privileges.become(user)
