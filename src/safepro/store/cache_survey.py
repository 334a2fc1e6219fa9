"""Finds what a cache holds and which of it no run uses, and removes that."""

import fcntl
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from safepro.store.cache_use import BORROWERS, LOCK, UNPACKED, RunUse, is_run, read_note, read_use
from safepro.store.leases import try_lease
from safepro.utils.errors import SafeproError

# Only entries, blobs and the drafts that a kill left beside them are ever removed. That spares `pack`,
# `inputs`, `releases`, the locks, and whatever else someone has put in the cache.
_PRUNABLE = re.compile(r"[\w-]+/([0-9a-f]{2})/(\1[0-9a-f]+(\.json)?|\.[0-9a-f]{32}\.tmp)")
_SHA256 = re.compile(rb"[0-9a-f]{64}")


@dataclass(frozen=True)
class CacheSurvey:
    root: Path
    sizes: dict[str, int]  # of every file, by its path under the root

    @classmethod
    def of(cls, root: Path) -> "CacheSurvey":
        return cls(root, dict(_files_under(root)))

    @cached_property
    def runs(self) -> list[RunUse]:
        """The runs of every working folder that is known to use the cache."""
        folders = {self.root.parent.resolve(): self.root.parent}
        for other in (self.root.resolve().parent, *self._borrowers.values()):
            if (other / "cache").resolve() == self.root.resolve():
                folders.setdefault(other, other)
        return [read_use(run) for folder in folders.values() for run in _runs_under(folder / "results")]

    @cached_property
    def obstacles(self) -> list[str]:
        """The reasons why it is not known what is unused, each with its remedy."""
        found = [
            f"{run.folder} is running. Wait until it has ended."
            for run in self.runs
            if is_running(run.folder)
        ]
        if not self.runs:
            found.append(
                "There is no run in results/, so the whole cache would go. First run each config whose work "
                f"you want to keep. To keep nothing, delete {self.root}/."
            )
        for run in self.runs:
            if run.unknown:
                targets = " ".join(dict.fromkeys(run.unknown))
                found.append(
                    f"{run.folder} has no full record of what it uses, as when safepro 0.1.0 made it. Let "
                    f"`safepro run CONFIG {targets}` finish with no rows left to retry, which pays for "
                    "nothing that is cached. If you do not need its work, delete that folder."
                )
        is_restored = any(run.is_from_pack and run.is_finished for run in self.runs)
        if "pack/pack.json" in self.sizes and UNPACKED not in self.sizes and not is_restored:
            found.append(
                f"A pack was unpacked here by safepro 0.1.0, and its use is unknown. Do `safepro run "
                f"config.yaml`. If you do not need its work, delete {self.root / 'pack'}."
            )
        found += [
            f"The working folder {folder} shares this cache, and cannot be found from here. Prune on a "
            f"machine that sees it. If it is gone, delete {record}."
            for record, folder in self._borrowers.items()
            if not folder.is_dir()
        ]
        return found

    @cached_property
    def unused(self) -> set[str]:
        unused = set(filter(_PRUNABLE.fullmatch, self.sizes)).difference(*(run.paths for run in self.runs))
        if UNPACKED in self.sizes:
            unused.difference_update(read_note(self.root / UNPACKED))
        # A run that was deleted and begun again has yet to come to some of what it paid for the first time.
        if names := [f'"run": {json.dumps(run.folder.name)}' for run in self.runs if not run.is_finished]:
            paid_by = re.compile("|".join(map(re.escape, names)).encode())
            unused -= {path for path, content in self._entries(unused) if paid_by.search(content)}
        # An entry is of no use without its blobs, even if the run that needs it has not read them yet.
        if any(path.startswith("blobs/") for path in unused):
            for _, content in self._entries(set(filter(_PRUNABLE.fullmatch, self.sizes)) - unused):
                named = map(bytes.decode, _SHA256.findall(content))
                unused.difference_update(f"blobs/{sha256[:2]}/{sha256}" for sha256 in named)
        return unused

    def require_known(self) -> None:
        if self.obstacles:
            raise SafeproError("\n  ".join(["Nothing was removed.", *self.obstacles]))

    def prune(self) -> set[str]:
        """Remove and return the unused files, but for any that a run has taken up since this survey."""
        with _alone(self.root):
            now = CacheSurvey(self.root, self.sizes)
            now.require_known()
            removed = self.unused & now.unused
            for path in sorted(removed, key=lambda path: path.startswith("blobs/")):  # a kill breaks no entry
                (self.root / path).unlink(missing_ok=True)
            for folder in {path.rpartition("/")[0] for path in removed}:
                with suppress(OSError):  # it still holds other files
                    (self.root / folder).rmdir()
            for run in now.runs:
                for note in run.outdated_notes:
                    with suppress(OSError):  # it may be in someone else's working folder
                        note.unlink()
        return removed

    @cached_property
    def _borrowers(self) -> dict[Path, Path]:
        records = sorted((self.root / BORROWERS).glob("[!.]*"))
        return {record: Path(os.fsdecode(record.read_bytes())) for record in records}

    def _entries(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        for path in paths:
            if path.endswith(".json"):
                with suppress(FileNotFoundError):  # a run that is going on discards some
                    yield path, (self.root / path).read_bytes()


def is_running(run_folder: Path) -> bool:
    """A cluster's jobs outlive their Snakemake, so their leases count as well as the run's lock."""
    state = run_folder / ".state"
    for path in (state / "lock", *(state / "leases").glob("*.lease")):
        with suppress(OSError), path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


@contextmanager
def _alone(root: Path) -> Iterator[None]:
    if (descriptor := try_lease(root / LOCK)) is None:
        raise SafeproError(f"Nothing was removed, because a run is using {root}/. Wait until it has ended.")
    try:
        yield
    finally:
        os.close(descriptor)


def _files_under(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, int]]:
    with suppress(FileNotFoundError), os.scandir(folder) as children:
        for child in children:
            if child.is_dir(follow_symlinks=False):
                yield from _files_under(child.path, f"{prefix}{child.name}/")
            else:
                with suppress(FileNotFoundError):
                    yield prefix + child.name, child.stat(follow_symlinks=False).st_size


def _runs_under(folder: Path) -> Iterator[Path]:
    """People also file old runs away in folders of their own, such as results/old/."""
    for child in sorted(folder.iterdir()) if folder.is_dir() else ():
        if child.is_symlink() and not child.exists():
            raise SafeproError(f"{child} leads nowhere, so its use is unknown. Mend the link, or delete it.")
        if child.is_dir():
            yield from [child] if is_run(child) else _runs_under(child)
