"""Tells what an `environment` is and what it holds, as far as possible without building it."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from safepro.config.environment import (
    BASIC,
    DEFINITION_SUFFIXES,
    OFFICE,
    Definition,
    environment_problems,
    office_definition,
    read_definition,
)
from safepro.sandbox.image import ENVIRONMENT
from safepro.store import atomic
from safepro.utils.base import digest
from safepro.utils.errors import SafeproError
from safepro.utils.locations import ENVS, home

DEBIAN, PYTHON = "trixie", "3.13"  # what a definition is installed on
OFFICE_LOCK = ENVS / "locks" / f"{OFFICE}.pip.txt"
STAND_IN_SUFFIX = ".sha256"  # a pack holds such a file, with only the digest, in place of a root or an image
# What is left out at the top of a root: the folders that only a running system fills, and our own markers.
TRANSIENT = {"dev", "proc", "run", "sys", "tmp", ".built", ".ready"}


@dataclass(frozen=True)
class SandboxEnvironment:
    """`basic` has neither definitions nor a path. A root folder or an image has only a path."""

    name: str
    path: Path | None = None
    office: Definition | None = None  # set for `office`, and for a definition that extends it
    own: Definition | None = None

    @classmethod
    def named(cls, name: str) -> Self:
        if name in (BASIC, OFFICE):
            return cls(name, office=office_definition() if name == OFFICE else None)
        for problem in environment_problems(name):
            raise SafeproError(problem)
        path = Path(name).expanduser().resolve()
        if Path(name).suffix.lower() not in DEFINITION_SUFFIXES:
            return cls(name, path)
        own = read_definition(path)
        return cls(name, path, office_definition() if own.extends else None, own)

    @property
    def is_basic(self) -> bool:
        return self.name == BASIC

    @property
    def definitions(self) -> list[Definition]:
        return [definition for definition in (self.office, self.own) if definition]

    @cached_property
    def shipped_digest(self) -> str:
        """A hash of the part that comes with safepro. Debian's versions are left out, since they drift."""
        if self.is_basic:
            return ENVIRONMENT.lock_digest
        office = self.office and [sorted(self.office.apt), OFFICE_LOCK.read_text().split()]
        return digest(self.definitions and DEBIAN, office)

    @cached_property
    def own_digest(self) -> str | None:
        """A hash of the part that the user gave, which does not depend on where it lies or on its age."""
        if self.own:
            return digest(sorted(self.own.apt), sorted(self.own.pip))
        if self.path and self.path.suffix == STAND_IN_SUFFIX:
            return self.path.read_text().strip()
        return _content_digest(self.path) if self.path else None

    @property
    def own_input(self) -> list[str | None]:
        """All of the user's part that shapes an episode. A description changes only the prompt."""
        return [self.own_digest, *((self.own.extends, self.own.description) if self.own else (None, None))]

    @property
    def lock(self) -> str:
        """What stands for the environment in an episode's key."""
        return digest(self.shipped_digest, self.own_digest) if self.own_digest else self.shipped_digest


def requirement_name(requirement: str) -> str:
    return re.split(r"[^\w.+-]", requirement, maxsplit=1)[0]


def paths_of_root(root: Path) -> list[Path]:
    """Every path in a root folder, each folder before its content. No link is followed."""

    def fail(error: OSError) -> None:
        raise error

    paths: list[Path] = []
    for folder, folders, files in os.walk(root, onerror=fail):
        if folder == str(root):
            folders[:], files = set(folders) - TRANSIENT, list(set(files) - TRANSIENT)
        folders.sort()
        paths += [Path(folder, name) for name in sorted(folders + files)]
    return paths


@cache
def _content_digest(path: Path) -> str:
    """Reading gigabytes takes too long for every job, so the hash is kept until a size or a time changes."""
    try:
        paths = paths_of_root(path) if path.is_dir() else [path]
        stats = [(str(one), (status := one.lstat()).st_size, status.st_ctime_ns) for one in paths]
        note = home() / "digests" / digest(stats)
        if note.exists():
            return note.read_text()
        found = digest([(str(one.relative_to(path)), _entry_digest(one)) for one in paths])
    except OSError as error:
        raise SafeproError(
            f"environment: cannot read {error.filename} ({error.strerror}). Make all of {path} readable."
        ) from error
    with suppress(OSError, SafeproError):  # SAFEPRO_HOME may be read-only
        atomic.write(note, found)
    return found


def _entry_digest(path: Path) -> str:
    if path.is_symlink():
        return f"link to {path.readlink()}"
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
