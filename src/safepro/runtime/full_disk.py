"""Makes a full disk or quota the last words of a run, in place of the many errors that follow from it."""

import atexit
import errno
import logging
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from safepro.utils.console import say
from safepro.utils.errors import DiskFull

FILES_TO_START_A_JOB = 8  # its script, log, lease and message, their folders, and Snakemake's records

_LOGGER = logging.getLogger("snakemake.logging")


def lack_of_room(folder: Path) -> DiskFull | None:
    """Find out by writing a few files, since the system reports neither NFS quotas nor Lustre's."""
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".room-") as trial:
            try:
                for number in range(FILES_TO_START_A_JOB):
                    Path(trial, str(number)).write_bytes(b"?")
            except OSError as error:
                return DiskFull.explaining(error, folder)
    except OSError as error:
        return DiskFull.explaining(error, folder)
    return None


class FullDiskFilter(logging.Filter):
    """Drops Snakemake's errors once the disk is known to be full, and says so as the process exits.

    `onerror` cannot do this, because Snakemake skips it when it cannot write its own files.
    """

    def __init__(self, folder: Path, messages_of_jobs: Callable[[], Iterable[str]]) -> None:
        super().__init__()
        self._folder, self._messages_of_jobs = folder, messages_of_jobs
        self.message: str | None = None

    def install(self) -> None:
        logging.raiseExceptions = False  # or each line that Snakemake cannot log prints a traceback
        _LOGGER.addFilter(self)
        atexit.register(self._explain)

    def _explain(self) -> None:
        if self.message:
            say(f"\nError: {self.message}")

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.ERROR:
            return True
        self.message = self.message or self._explanation(record.getMessage())
        return self.message is None

    def _explanation(self, logged: str) -> str | None:
        with suppress(OSError, StopIteration):
            return next(filter(DiskFull.is_explanation, self._messages_of_jobs()))
        if full := lack_of_room(self._folder):
            return str(full)
        for number in (errno.ENOSPC, errno.EDQUOT):
            if f"[Errno {number}]" in logged:  # on another disk, or room has been freed since
                remedy = "Free some space or delete some files, then run the same command again."
                return f"A disk or a quota is full: {logged.strip().splitlines()[-1]}. {remedy}"
        return None


def explained() -> list[FullDiskFilter]:
    """The installed filters that have found the disk full."""
    return [one for one in _LOGGER.filters if isinstance(one, FullDiskFilter) and one.message]
