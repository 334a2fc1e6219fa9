"""Keeps on disk what the report needs for every task or episode, but for only one at a time."""

import os
import pickle
from collections.abc import Hashable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Spooled = TypeVar("Spooled")


class Spool(Generic[Key, Spooled]):
    """Lists of values by key, in a file with no name, which goes when it is closed or the process ends."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115  (/tmp may itself be held in memory)
        self._offsets: dict[Key, list[int]] = {}

    def append(self, key: Key, value: Spooled) -> None:
        self._offsets.setdefault(key, []).append(self._file.seek(0, os.SEEK_END))
        pickle.dump(value, self._file)

    def __getitem__(self, key: Key) -> list[Spooled]:
        return [self._load(offset) for offset in self._offsets.get(key, ())]

    def __contains__(self, key: Key) -> bool:
        return key in self._offsets

    def __iter__(self) -> Iterator[Key]:
        return iter(self._offsets)

    def close(self) -> None:
        self._file.close()

    def _load(self, offset: int) -> Spooled:
        self._file.seek(offset)
        value: Spooled = pickle.load(self._file)
        return value
