"""What the supervisor gives up before any agent code runs."""

import os
import resource

from . import SPARE_PROCESSES, privileges, signal

PR_SET_PDEATHSIG = 1
FONT_LISTS = "/usr/share/matplotlib"


def confine(started_by: str, user: int, folders: dict[str, int]) -> None:
    """Leave the sandbox in the same state, whichever back end started it."""
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)  # it makes a call for every number
    os.umask(0o022)
    # A host short of memory then ends sandboxes before the harness.
    privileges.set_value("/proc/self/oom_score_adj", "1000")
    if started_by == "apptainer":
        privileges.mount_in_own_namespace(user, folders)
    elif os.getuid() != user:
        _leave_root(started_by, user, list(folders))
    os.chdir(os.environ["HOME"])
    for name in os.listdir(FONT_LISTS):  # or matplotlib would make its own in every episode
        if name.endswith(".json"):
            os.symlink(f"{FONT_LISTS}/{name}", f"{os.environ['MPLCONFIGDIR']}/{name}")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The kernel drops every signal, even SIGKILL, that process 1 gets from inside and has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    prctl = privileges.libc.prctl
    prctl(privileges.PR_SET_DUMPABLE, 0, 0, 0, 0)  # closes this process's memory and descriptors to the agent
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # a change of user clears it


def counts_own_processes(started_by: str) -> bool:
    """Whether RLIMIT_NPROC counts this sandbox alone. Under an engine all share a user."""
    major, minor = os.uname().release.split(".")[:2]
    return started_by != "engine" and (int(major), int(minor.partition("-")[0])) >= (5, 14)


def cap(pid: int, memory_bytes: int, processes: int | None) -> None:
    """Set the kernel's limits, which act at once. The watchdog adds those over all processes together."""
    _lower(pid, resource.RLIMIT_DATA, memory_bytes)
    if processes:
        _lower(pid, resource.RLIMIT_NPROC, processes + SPARE_PROCESSES)


def _lower(pid: int, kind: int, limit: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        limit = min(limit, ceiling)
    resource.prlimit(pid, kind, (limit, limit))


def _leave_root(started_by: str, user: int, folders: list[str]) -> None:
    """Even with no capabilities, the host's root owns /dev/null and /proc/sys and ignores the process cap."""
    if started_by == "bubblewrap":  # only there is the setting the sandbox's own
        privileges.set_value("/proc/sys/user/max_user_namespaces", "0")
    else:
        privileges.forbid_user_namespaces()
    for folder in folders:
        os.chown(folder, user, user)
    privileges.become(user)
