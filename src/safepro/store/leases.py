"""File locks, which the operating system releases however the process that holds them ends."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from safepro.utils.console import say


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold an exclusive lock on the file, after waiting for any other process that holds it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def try_lease(path: Path) -> int | None:
    """Lock the file and return its descriptor, or return None if another process holds the lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
        _warn_of_no_locks(path.parent)
    return descriptor


@cache
def _warn_of_no_locks(folder: Path) -> None:
    say(f"Warning: {folder} does not support locks. Take care not to start this run twice at once.")


def await_lease(path: Path) -> int:
    if (descriptor := try_lease(path)) is None:
        say(f"Waiting for the job {path.stem} of an earlier run. It is still running, and its work is kept.")
        descriptor = os.open(path, os.O_RDWR)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor
