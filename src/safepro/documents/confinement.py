"""The limits that a worker sets on itself before it opens a file. The OCR worker loads this by its path."""

import ctypes
import os
import resource
import signal
import sys

STALLED_SECONDS = 3600  # far above any limit on CPU time, so only a stalled machine reaches it
_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


def exit_with_parent(parent: int) -> None:
    """Have the kernel kill this process when the thread that started it ends, even during a parse."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:  # the parent has already exited
        os._exit(1)


def cap_memory(size: int) -> None:
    _cap(resource.RLIMIT_AS, size)
    _cap(resource.RLIMIT_CORE, 0)


def cap_time(cpu_seconds: int) -> None:
    """Allow the process this many more seconds of CPU time, counted from now."""
    _cap(resource.RLIMIT_CPU, round(sum(os.times()[:2])) + cpu_seconds)
    signal.alarm(STALLED_SECONDS)


def _cap(which: int, amount: int) -> None:
    _, ceiling = resource.getrlimit(which)
    soft = amount if ceiling == resource.RLIM_INFINITY else min(amount, ceiling)
    resource.setrlimit(which, (soft, ceiling))
