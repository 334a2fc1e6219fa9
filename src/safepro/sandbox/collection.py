"""Chooses which of a sandbox's files to keep, and names them safely."""

import hashlib
import re
from dataclasses import dataclass

from safepro.config.limits import SandboxLimits
from safepro.sandbox.protocol import WORKSPACE

# Each folder that may hold a deliverable, and the name that its files are collected under.
FOLDERS = {WORKSPACE: "", "/tmp": "tmp", "/dev/shm": "shm"}
MOST_NAMED = 200  # of the paths that are left out; the rest are counted
LONGEST_NAME = 255
UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\\\udc80-\udcff]")


@dataclass(frozen=True)
class ListedFile:
    folder: str  # one of FOLDERS
    path: bytes  # absolute, in the sandbox
    kind: str
    size: int

    @property
    def parts(self) -> list[str]:
        return [_safe_name(part) for part in self.path[len(self.folder) :].split(b"/") if part]


@dataclass(frozen=True)
class FileSelection:
    wanted: dict[str, ListedFile]
    uncollected: dict[str, str]


def select(entries: list[ListedFile], limits: SandboxLimits) -> FileSelection:
    """Shallow and small files go first, so that bulk, such as an unpacked archive, crowds out no report."""
    prefixes = _prefixes(entries)
    wanted: dict[str, ListedFile] = {}
    uncollected: dict[str, str] = {}
    room = limits.collected_mb << 20
    unnamed = 0
    for entry in sorted(entries, key=lambda entry: (len(entry.parts), entry.size, entry.path)):
        name = "/".join(filter(None, [prefixes[entry.folder], *entry.parts])) or "."
        if entry.kind != "file":
            reason = f"a {entry.kind}"
        elif name in wanted:
            reason = "a second file whose name reads the same"
        elif entry.size > room:
            reason = f"its {entry.size:,} bytes go over the limit of {limits.collected_mb} MB for all files"
        elif len(wanted) == limits.collected_files:
            reason = f"over the limit of {limits.collected_files} files"
        else:
            wanted[name] = entry
            room -= entry.size
            continue
        if len(uncollected) < MOST_NAMED:
            uncollected[name] = reason
        else:
            unnamed += 1
    if unnamed:
        uncollected["..."] = f"{unnamed:,} more paths, too many to name"
    return FileSelection(dict(sorted(wanted.items())), uncollected)


def _prefixes(entries: list[ListedFile]) -> dict[str, str]:
    taken = {name for entry in entries if entry.folder == WORKSPACE for name in entry.parts[:1]}
    prefixes = {}
    for folder, prefix in FOLDERS.items():
        while prefix in taken:
            prefix += "_"
        prefixes[folder] = prefix
    return prefixes


def _safe_name(raw: bytes) -> str:
    """The name itself if it is plain UTF-8; otherwise a likeness, with a hash to keep it distinct."""
    name = raw.decode(errors="surrogateescape")
    if not UNSAFE.search(name):
        return name
    mark = hashlib.sha256(raw).hexdigest()[:8] + "-"
    likeness = UNSAFE.sub("_", name).encode()[len(mark) - LONGEST_NAME :]  # the end holds the extension
    return mark + likeness.decode(errors="ignore")
