"""The programs that run inside a sandbox, on its own Python.

They use the standard library only, and little of it: each import is paid for by every episode.
"""

NOBODY = 65534
SPARE_PROCESSES = 8  # past the cap, so that the watchdog sees it broken and says so

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal as signal
else:
    import _signal as signal  # noqa: F401 (the same without enums, which take 4 ms to import)
