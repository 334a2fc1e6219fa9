"""Collects the files that another agent made, under names that are safe to write."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from safepro.config.limits import SandboxLimits
from safepro.importers.folder import LogFolder, PathNotFollowed, walk
from safepro.records.task import StoredFile
from safepro.utils.base import digest

LIMITS = SandboxLimits()  # the same limits as for safepro's own agent

_MAX_NAMED = 200
_LONGEST_PART, _LONGEST_NAME = 255, 1024
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class MadeFiles:
    def __init__(self, folder: LogFolder) -> None:
        self.are_recorded = False
        self.folder = folder
        self._files: list[tuple[str, bytes | Path]] = []
        self._lost: dict[str, str] = {}

    def add(self, name: str, content: bytes | Path) -> None:
        self._files.append((_safe_name(name), content))

    def lose(self, name: str, why: str) -> None:
        self._lost[_UNSAFE.sub("_", name)[:_LONGEST_NAME]] = why

    def add_path(self, written: str, name: str | None = None) -> None:
        """Add a file, or all the files in a folder. A folder's files are named relative to that folder."""
        try:
            path = self.folder.find(written)
        except PathNotFollowed as why:
            self.lose(name or written, str(why))
            return
        if path.is_file():
            self.add(name or path.relative_to(self.folder.path).as_posix(), path)
            return
        for inner in walk(path):
            inner_name = inner.relative_to(path).as_posix()
            if inner.is_symlink() or not inner.is_file():
                self.lose(inner_name, "a link or a device, not a plain file")
            else:
                self.add(inner_name, inner)

    def store(self) -> tuple[tuple[StoredFile, ...], dict[str, str]]:
        """Store the files, shallow and small ones first. Return them, and why each other was left out."""
        kept: dict[str, StoredFile] = {}
        room = LIMITS.collected_mb << 20
        for name, source in sorted(self._files, key=lambda file: (file[0].count("/"), _size(file[1]))):
            if len(kept) == LIMITS.collected_files or _size(source) > room:
                self.lose(
                    name, f"over the limit of {LIMITS.collected_files} files or {LIMITS.collected_mb} MB"
                )
                continue
            content = source.read_bytes() if isinstance(source, Path) else source
            name = _free_name(name, kept)
            kept[name] = StoredFile(name=name, sha256=self.folder.store(content), size=len(content))
            room -= len(content)
        lost = dict(list(self._lost.items())[:_MAX_NAMED])
        if unnamed := len(self._lost) - len(lost):
            lost["..."] = f"{unnamed:,} more paths, too many to name"
        return tuple(kept[name] for name in sorted(kept)), lost


def _size(source: bytes | Path) -> int:
    return source.stat().st_size if isinstance(source, Path) else len(source)


def _safe_name(written: str) -> str:
    plain = _UNSAFE.sub("_", written).replace("\\", "/").removeprefix("/workspace/")
    parts = [part for part in plain.split("/") if part not in ("", ".", "..")]
    return "/".join(map(_short, parts if len(plain.encode()) <= _LONGEST_NAME else parts[-1:])) or "unnamed"


def _short(part: str) -> str:
    return part.encode()[-_LONGEST_PART:].decode(errors="ignore")  # the end holds the extension


def _free_name(name: str, taken: Iterable[str]) -> str:
    """Return a name that no other file has, and that does not use another file's name as a folder."""
    path = PurePosixPath(name)
    names = set(taken)
    if names.isdisjoint([name, *map(str, path.parents)]):
        return name
    return f"{digest(name, len(names))[:8]}/{name}"
