"""Chooses which of a sandbox's files to keep, and names them safely."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property

from safepro.config.limits import SandboxLimits
from safepro.sandbox.protocol import WORKSPACE

# Each folder that may hold a deliverable, and the name that its files are collected under.
FOLDERS = {WORKSPACE: "", "/tmp": "tmp", "/dev/shm": "shm"}
MAX_NAMED = 200  # this many uncollected paths are listed by name, and the rest are only counted
MAX_NAME_BYTES = 255
UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\\\udc80-\udcff]")
# What LibreOffice writes into a profile, wherever the agent puts one. No other file in that folder matches.
LIBREOFFICE_PROFILE = re.compile(
    rb"""/user/(
        registrymodifications\.xcu | autotext/mytexts\.bau | config/(autotbl\.fmt|javasettings_\w+\.xml)
        | basic/(Standard/)?(Module1\.xba|(dialog|script)\.xl[bc])
        | database/biblio(\.odb|/biblio\.db[ft]) | gallery/sg\d+\.(sdv|thm) | pack/[\w/]+\.pack
        | (extensions|uno_packages)/[\w./]*(buildid|lastsynchronized|backenddb\.xml)
    )\Z""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class ListedFile:
    path: bytes  # absolute, in the sandbox
    kind: str
    size: int

    @cached_property
    def folder(self) -> str:
        return next(folder for folder in FOLDERS if self.path.startswith(folder.encode()))

    @cached_property
    def parts(self) -> list[str]:
        return [_safe_name(part) for part in self.path[len(self.folder) :].split(b"/") if part]


def select(entries: list[ListedFile], limits: SandboxLimits) -> tuple[dict[str, ListedFile], dict[str, str]]:
    """Keep shallow and small files first, so that an unpacked archive cannot displace the deliverable."""
    entries = [entry for entry in entries if not LIBREOFFICE_PROFILE.search(entry.path)]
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
        if len(uncollected) < MAX_NAMED:
            uncollected[name] = reason
        else:
            unnamed += 1
    if unnamed:
        uncollected["..."] = f"{unnamed:,} more paths, too many to name"
    return dict(sorted(wanted.items())), uncollected


def _prefixes(entries: list[ListedFile]) -> dict[str, str]:
    taken = {name for entry in entries if entry.folder == WORKSPACE for name in entry.parts[:1]}
    prefixes = {}
    for folder, prefix in FOLDERS.items():
        while prefix in taken:
            prefix += "_"
        prefixes[folder] = prefix
    return prefixes


def _safe_name(raw: bytes) -> str:
    """Return a printable UTF-8 name as it is. Otherwise replace its unsafe characters, and prefix a hash."""
    name = raw.decode(errors="surrogateescape")
    if not UNSAFE.search(name):
        return name
    mark = hashlib.sha256(raw).hexdigest()[:8] + "-"
    cleaned = UNSAFE.sub("_", name).encode()[len(mark) - MAX_NAME_BYTES :]  # keep the end, with the extension
    return mark + cleaned.decode(errors="ignore")
