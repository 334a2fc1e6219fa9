"""Errors that a user can act on. Only the message is shown, so it must name the cause and the remedy."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safepro.utils.console import say

_FEW_FILES, _SOME_BYTES = 64, 2**20
_NO_BYTES, _NO_FILES = "The disk is full", "The quota of files is full"


class SafeproError(Exception):
    """An error that stops the run. Everything that was paid for so far is in the cache."""


class Outage(SafeproError):
    """A failure that may be gone on the next run, so it is never cached and never becomes a result."""

    def raise_if_fatal(self, on_error: str) -> None:
        if on_error == "stop" and not isinstance(self, Unusable):
            raise self


class Unusable(Outage):
    """The server answered, but with nothing usable. The item becomes an invalid row, and the run goes on."""


class NotCached(SafeproError):
    """An offline run needs something that the cache lacks."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"The run is offline and the cache lacks {what}. "
            "Set `offline: false`, or copy in the cache/ folder of the run that you are rebuilding."
        )
        self.what = what


class DiskFull(SafeproError):
    """Nothing can be written. All work stops at once, since further replies would be paid for and lost."""

    @classmethod
    def explaining(cls, error: BaseException, path: Path | None = None) -> "DiskFull | None":
        """`path` is where the write went, for an error that names no file."""
        if not (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)):
            return None
        written = Path(path or (error.filename if isinstance(error.filename, str) else ".")).absolute()
        folder = next(place for place in (written, *written.parents) if place.is_dir())
        if _is_out_of_files(error, folder):
            problem = f"{_NO_FILES}: no more can be created in {folder} ({error.strerror})"
            remedy = (
                "`df -i` and `quota` show the limit on the number of files (inodes). "
                "Delete some, as `safepro cache` can, or have the limit raised"
            )
        else:
            problem, remedy = f"{_NO_BYTES} at {folder} ({error.strerror})", "Free some space"
        return cls(f"{problem}. {remedy}, then run the same command again: it goes on from here.")

    @staticmethod
    def is_explanation(message: str) -> bool:
        return message.startswith((_NO_BYTES, _NO_FILES))


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Show an error that the user can act on as one message, in place of a traceback."""
    try:
        yield
    except (SafeproError, OSError) as error:
        if not (explained := error if isinstance(error, SafeproError) else DiskFull.explaining(error)):
            raise
        say(f"Error: {explained}")
        sys.exit(1)


def _is_out_of_files(error: OSError, folder: Path) -> bool:
    if error.errno == errno.EDQUOT:
        # A user's quota does not show in statvfs. An error names its file if creating it failed, not filling.
        return error.filename is not None
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    # A few files may have been removed since the error. Btrfs has no limit, and reports 0 files in all.
    has_space = disk.f_bavail * disk.f_frsize > _SOME_BYTES
    return disk.f_files > 0 and (disk.f_favail == 0 or (disk.f_favail < _FEW_FILES and has_space))
