"""The folder that holds a trajectory. Paths in a trajectory are untrusted, and may not lead out of it."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from safepro.utils.text import MAX_FILE_BYTES


class PathNotFollowed(Exception):
    """A path was not followed. The message says why."""


@dataclass
class LogFolder:
    path: Path  # absolute, with links resolved
    store: Callable[[bytes], str]  # keeps a blob, and returns its SHA-256
    followed: set[Path] = field(default_factory=set)  # every path that was looked up, even if it is missing

    def find(self, written: str, beside: Path | None = None) -> Path:
        """The file or folder that a trajectory names, relative to this folder or to a file in it."""
        if "://" in written:
            raise PathNotFollowed("an address, which is never followed")
        try:
            path = ((beside.parent if beside else self.path) / written.replace("\\", "/")).resolve()
            if self.path not in path.parents:
                raise PathNotFollowed("outside the trajectory's own folder")
            self.followed.add(path)
            if not (path.is_file() or path.is_dir()):
                raise PathNotFollowed("not found beside the trajectory")
        except (OSError, ValueError, RuntimeError) as error:  # too long, a null byte, a loop of links
            raise PathNotFollowed("not a usable path") from error
        return path

    def find_file(self, written: str, beside: Path | None = None) -> Path:
        path = self.find(written, beside)
        if not path.is_file():
            raise PathNotFollowed("a folder, not a file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PathNotFollowed(f"over the limit of {MAX_FILE_BYTES // 10**6} MB")
        return path


def walk(folder: Path) -> Iterator[Path]:
    """Yield the files and links below a folder, upper levels first. Links are never followed."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders.sort()
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in sorted(files + links))
