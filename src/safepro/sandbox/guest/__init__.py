"""The programs that run inside a sandbox, on its own Python.

They import only a few modules of the standard library, because every import slows down every episode.
For that reason the supervisor uses `posix` and `_ctypes`, the built-in halves of `os` and `ctypes`.
"""

NOBODY = 65534
SPARE_PROCESSES = 8  # the kernel allows this many over the limit, so the watchdog can notice and report it

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal as signal
else:
    import _signal as signal  # noqa: F401 (`signal` without its enums, which take 4 ms to import)
