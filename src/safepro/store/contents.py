"""Tells whether a file or a folder has changed."""

import hashlib
import stat
from pathlib import Path

_HASHED_UP_TO_BYTES = 2**20  # a larger file is identified by its size and modification time


def content_digest(path: Path) -> object:
    """Return a JSON value that changes with the content, or None if the path cannot be read."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            # An imported workspace may hold a link to any folder.
            return {
                inner.name: None if inner.is_symlink() and inner.is_dir() else content_digest(inner)
                for inner in path.iterdir()
                if inner.name != "__pycache__"
            }
        if status.st_size > _HASHED_UP_TO_BYTES or not stat.S_ISREG(status.st_mode):
            return status.st_size, status.st_mtime_ns
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None
