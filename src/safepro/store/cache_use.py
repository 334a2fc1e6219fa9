"""Notes which files of the cache a run uses, so that `safepro cache` can tell what no run needs.

Each job appends a path to its own note before it first reads or writes that file, so a kill loses nothing.
A note is named after its stage's stamp, and holds until that stage has finished under a later stamp.
"""

import fcntl
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from safepro.store import atomic
from safepro.utils.base import digest, require_format
from safepro.utils.console import say

FORMAT = 1
LOCK = ".lock"  # in the cache: jobs share it, and a prune holds it alone
BORROWERS = "borrowers"  # in the cache: names each working folder whose cache/ is a link to this one
UNPACKED = "pack/unpacked.txt"  # in the cache: a note of the files that came with the pack

_NOTES = Path(".state", "cache_use")
_HEADER = f"format {FORMAT}\n"
_MOST_REMEMBERED = 100_000  # paths; a job that forgets one only notes it twice
_BEGUN = "begun"  # a note which says that every job under its stamp has left one
_UNNOTED = "unnoted"  # a note which says that earlier jobs of its stage left none


class _StageFiles(NamedTuple):
    target: str
    results: tuple[str, ...]  # any of these shows that the stage has nothing left to do
    paid_logs: tuple[str, ...]  # of the jobs that may pay for something


_REPORT = "report/index.html"
_STAGES = {
    "tasks": _StageFiles("tasks", ("tasks.parquet",), ("tasks.log", "generate-*.log")),
    "collect": _StageFiles("episodes", ("episodes.parquet",), ("collect-*.log",)),
    "judge": _StageFiles("verdicts", ("verdicts.parquet",), ("judge-*.log", "controls.log")),
    "questions": _StageFiles("tables", ("answers.parquet", _REPORT), ("questions-*.log",)),
    "validate": _StageFiles("validation", ("validation/scores.csv",), ("validate-*.log",)),
    "screen": _StageFiles("flags", ("flags.parquet", _REPORT), ("screen-*.log",)),
    "report": _StageFiles("report", (_REPORT,), ()),
}


class _Note:
    def __init__(self, path: Path) -> None:
        atomic.create(path, _HEADER)
        self._noted, self._lock, self.file = set(read_note(path)), Lock(), path.open("a", encoding="utf-8")
        self.file.write("\n")  # a job that was killed may have left half a line

    def add(self, relative: str) -> None:
        with self._lock:
            if relative not in self._noted:
                self.file.write(f"{relative}\n")
                self.file.flush()
                if len(self._noted) >= _MOST_REMEMBERED:
                    self._noted.clear()
                self._noted.add(relative)


_open_notes: list[_Note] = []  # A job is a process, and its stages make Cache objects of their own.
_other_stage: ContextVar[list[_Note] | None] = ContextVar("other_stage", default=None)


def note_use(relative: str) -> None:
    """Note a path under the cache, even if nothing is there: another run may store what this one needs."""
    for note in _other_stage.get() or _open_notes:
        note.add(relative)


@contextmanager
def noting_use(run_folder: Path, stamp: Path, job: str) -> Iterator[None]:
    note = _Note(_note_path(run_folder, stamp, job))
    _open_notes.append(note)
    try:
        with note.file:
            yield
    finally:
        _open_notes.remove(note)


@contextmanager
def noting_apart(run_folder: Path, stamp: Path, job: str) -> Iterator[Callable[..., None]]:
    """Yield a function that calls another, and notes what that call and its tasks use under another stage.

    Without it, the replies that a judge gave during collection would stay in use after a change of judge.
    """
    note, context = _Note(_note_path(run_folder, stamp, job)), copy_context()
    context.run(_other_stage.set, [note])
    with note.file:
        yield context.run


@contextmanager
def sharing(cache_root: Path) -> Iterator[None]:
    """Keep a prune away from the cache, and tell it about this working folder if it would not look here."""
    with ExitStack() as stack:
        with suppress(OSError):  # the cache may be read-only, or on a file system without locks
            cache_root.mkdir(exist_ok=True)
            if cache_root.is_symlink():
                folder = os.fsencode(cache_root.parent.resolve())
                atomic.create(cache_root / BORROWERS / digest(folder.hex())[:16], folder)
            lock = stack.enter_context((cache_root / LOCK).open("a+b"))
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                say("Waiting for `safepro cache --prune` to end.")
                fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def note_unpacked(cache_root: Path, paths: Iterable[str]) -> None:
    """A rebuild may take its results from the pack, but one more agent or judge needs these entries again."""
    atomic.write(cache_root / UNPACKED, _HEADER + "".join(f"{path}\n" for path in paths))


def begin_notes(run_folder: Path, stamps: Iterable[Path]) -> None:
    """Call this before the stages' results and older stamps are removed, since it looks at both."""
    for stamp in stamps:
        stage = stamp.parent.name
        if (
            _STAGES[stage].paid_logs
            and _has_started(run_folder, stage)
            and not _noted_stamps(run_folder, stage)
        ):
            atomic.write(run_folder / _NOTES / f"{stage}.earlier.{_UNNOTED}.txt", _HEADER)
        atomic.write(_note_path(run_folder, stamp, _BEGUN), _HEADER)


@dataclass
class RunUse:
    folder: Path
    paths: set[str] = field(default_factory=set)
    outdated_notes: list[Path] = field(default_factory=list)
    unknown: list[str] = field(
        default_factory=list
    )  # the targets that have to be run before its use is known
    is_finished: bool = False
    is_from_pack: bool = False


def is_run(folder: Path) -> bool:
    return _has_any(folder, ["tasks.parquet", "logs/*.log", ".state/*/*.stamp", f"{_NOTES}/*"])


def read_use(folder: Path) -> RunUse:
    # Rows that were lost to an outage are resumed, perhaps from what only an earlier attempt got to.
    has_outage = _has_any(folder, ["shards/*/*.outage"])
    use = RunUse(folder, is_finished=(folder / _REPORT).exists() and not has_outage)
    for stage, files in _STAGES.items():
        stamps, is_done = _noted_stamps(folder, stage), _has_any(folder, files.results) and not has_outage
        is_known = bool(stamps) or not _has_started(folder, stage)
        for note in sorted((folder / _NOTES).glob(f"{stage}.*.txt")):
            _, stamp, job = note.stem.split(".", 2)
            if stamps and is_done and stamp not in stamps:
                use.outdated_notes.append(note)
                continue
            use.paths.update(read_note(note))
            use.is_from_pack |= job == "restore"
            is_known &= job != _UNNOTED
        if not is_known:
            use.unknown.append(files.target)
    return use


def _has_started(run_folder: Path, stage: str) -> bool:
    files = _STAGES[stage]
    return _has_any(run_folder, [files.results[0], *(f"logs/{log}" for log in files.paid_logs)])


def _noted_stamps(run_folder: Path, stage: str) -> set[str]:
    stamps = (run_folder / ".state" / stage).glob("*.stamp")
    return {stamp.stem for stamp in stamps if _note_path(run_folder, stamp, _BEGUN).exists()}


def _note_path(run_folder: Path, stamp: Path, job: str) -> Path:
    return run_folder / _NOTES / f"{stamp.parent.name}.{stamp.stem}.{job}.txt"


def read_note(path: Path) -> list[str]:
    header, *lines = path.read_text(encoding="utf-8", errors="replace").split("\n")
    if (version := header.removeprefix("format ")).isdecimal():
        require_format(int(version), FORMAT, path)
    return list(filter(None, lines))


def _has_any(folder: Path, patterns: Iterable[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)
