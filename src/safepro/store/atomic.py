"""Writes files atomically. No lock is needed, so the writes are safe on NFS."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from safepro.utils.errors import DiskFull

Writable = bytes | str | Iterable[str]


@contextmanager
def _draft(path: Path, content: Writable) -> Iterator[Path]:
    draft = path.with_name(f".{os.urandom(16).hex()}.tmp")
    try:
        try:
            file = draft.open("wb")
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = draft.open("wb")
        with file:
            for piece in [content] if isinstance(content, bytes | str) else content:
                file.write(piece if isinstance(piece, bytes) else piece.encode())
        yield draft
    except OSError as error:
        raise DiskFull.explaining(error, path) or error from None
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: Writable) -> None:
    with _draft(path, content) as draft:
        draft.replace(path)


def create(path: Path, content: bytes | str) -> bool:
    """Write the file unless it exists, and say whether this call wrote it."""
    with _draft(path, content) as draft:
        try:
            os.link(draft, path)
        except FileExistsError:
            return False
        except OSError:  # a file system without hard links
            if path.exists():
                return False
            draft.replace(path)
    return True
