"""File locks, which the operating system releases however the process that holds them ends."""

import asyncio
import errno
import fcntl
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path

from safepro.utils.console import say

_POLL_SECONDS = 0.5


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


class KeyLocks:
    """Lets one process at a time work on a cache key. Each key locks one byte of a single empty file."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def _descriptor(self) -> int:
        # It is never closed, since closing any descriptor of a file releases all of a process's locks on it.
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)

    @asynccontextmanager
    async def holding(self, key: str) -> AsyncIterator[None]:
        while not self._set(fcntl.LOCK_EX | fcntl.LOCK_NB, key):
            await asyncio.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            self._set(fcntl.LOCK_UN, key)

    def _set(self, operation: int, key: str) -> bool:
        """Return False if another process holds the lock. Without locks, both do the work and both pay."""
        with suppress(OSError):
            descriptor = self._descriptor
            try:
                fcntl.lockf(descriptor, operation, 1, int(key[:12], 16))
            except (BlockingIOError, PermissionError):
                return False
        return True


def await_lease(path: Path) -> int:
    if (descriptor := try_lease(path)) is None:
        say(f"Waiting for the job {path.stem} of an earlier run. It is still running, and its work is kept.")
        descriptor = os.open(path, os.O_RDWR)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor
