"""The cache, which stores JSON entries by kind and key, and files ("blobs") by content hash."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safepro.records.task import StoredFile
from safepro.store import atomic
from safepro.store.cache_use import note_use
from safepro.utils.base import require_format
from safepro.utils.errors import SafeproError

FORMAT = 2  # format 1 is still read; it lacks only the provenance of replies and episodes
SOURCE_VARIABLE = "SAFEPRO_CACHE_SOURCE"  # names a second cache from which missing entries are copied

CacheEntry = dict[str, Any]


@dataclass(frozen=True)
class Cache:
    root: Path

    def get(self, kind: str, key: str) -> CacheEntry | None:
        """Return the stored entry. A damaged entry counts as absent, so that its work is redone."""
        path = self._entry_path(kind, key)
        try:
            stored = json.loads(self._read(path))
            require_format(stored["format"], FORMAT, path)
            entry: CacheEntry = stored["entry"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        return entry

    def put(self, kind: str, key: str, entry: CacheEntry) -> CacheEntry:
        """Store the entry and return the one to use. If two jobs race, both get the first that was stored."""
        path = self._entry_path(kind, key)
        content = json.dumps({"format": FORMAT, "entry": entry})
        if not atomic.create(path, content):
            if (first := self.get(kind, key)) is not None:
                return first
            atomic.write(path, content)
        return entry

    def replace(self, kind: str, key: str, entry: CacheEntry) -> None:
        atomic.write(self._entry_path(kind, key), json.dumps({"format": FORMAT, "entry": entry}))

    def discard(self, kind: str, key: str) -> None:
        self._entry_path(kind, key).unlink(missing_ok=True)

    def put_blob(self, content: bytes) -> str:
        """Store a file's content and return its SHA-256."""
        sha256 = hashlib.sha256(content).hexdigest()
        if self.find_blob(sha256) is None:
            atomic.write(self.blob_path(sha256), content)
        return sha256

    def put_file(self, name: str, content: bytes) -> StoredFile:
        return StoredFile(name=name, sha256=self.put_blob(content), size=len(content))

    def find_blob(self, sha256: str) -> bytes | None:
        """The content with this hash, or None if it is absent or damaged."""
        try:
            content = self._read(self.blob_path(sha256))
        except FileNotFoundError:
            return None
        return content if hashlib.sha256(content).hexdigest() == sha256 else None

    def blob(self, sha256: str) -> bytes:
        """The content of a file that an earlier step stored."""
        if (content := self.find_blob(sha256)) is None:
            raise SafeproError(
                f"{self.blob_path(sha256)} is missing or damaged. Restore it from a copy of the cache, "
                "or run again with --forceall, which redoes only what the cache lacks."
            )
        return content

    def _read(self, path: Path) -> bytes:
        try:
            return path.read_bytes()
        except FileNotFoundError:
            if SOURCE_VARIABLE not in os.environ:
                raise
        content = Path(os.environ[SOURCE_VARIABLE], path.relative_to(self.root)).read_bytes()
        atomic.write(path, content)
        return content

    def _entry_path(self, kind: str, key: str) -> Path:
        return self._path_in_use(f"{kind}/{key[:2]}/{key}.json")

    def blob_path(self, sha256: str) -> Path:
        return self._path_in_use(f"blobs/{sha256[:2]}/{sha256}")

    def _path_in_use(self, relative: str) -> Path:
        note_use(relative)
        return self.root / relative
