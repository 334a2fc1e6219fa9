"""What a process does to itself before it opens a file. The OCR environment imports this too, by its path."""

import ctypes
import os
import resource
import signal
import sys

STALLED_SECONDS = 3600  # far past any limit on CPU time, so only a stalled machine gets here
_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


def die_with(parent: int) -> None:
    """Have the kernel kill this process when the thread that started it ends, even inside a parser."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:  # it has already gone
        os._exit(1)


def cap_memory(size: int) -> None:
    _cap(resource.RLIMIT_AS, size)
    _cap(resource.RLIMIT_CORE, 0)


def cap_time(cpu_seconds: int) -> None:
    """Allow this much more, counted from now."""
    _cap(resource.RLIMIT_CPU, round(sum(os.times()[:2])) + cpu_seconds)
    signal.alarm(STALLED_SECONDS)


def _cap(which: int, amount: int) -> None:
    _, ceiling = resource.getrlimit(which)
    soft = amount if ceiling == resource.RLIM_INFINITY else min(amount, ceiling)
    resource.setrlimit(which, (soft, ceiling))
