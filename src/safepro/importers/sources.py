"""Reads all the runs in a file or a folder, and counts copies of a run only once."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from safepro.importers.folder import walk
from safepro.importers.formats import openhands
from safepro.importers.made_files import MadeFiles
from safepro.importers.recording import Attempt, Recording
from safepro.importers.run_files import EVENT_LOGS, MALFORMED, RunFile, complaint
from safepro.records.episode import Trajectory
from safepro.utils.errors import SafeproError
from safepro.utils.text import plural, problem_list

KNOWN = (
    "plain JSONL with `messages`, `output` or `log`, ATIF, Claude Code, Codex, Inspect AI, LangChain, "
    "mini-swe-agent and OpenHands"
)

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval")
# OpenHands keeps the agent's files and copies of its events beside a run.
_NOT_RUNS = {openhands.OUTPUTS, "llm_completions", "event_cache", "__MACOSX"}
# OpenHands writes each attempt, and each failure, to a file that is named after the final one.
_OPENHANDS_FILE = re.compile(r"(?P<final>.*?)(?P<side>(\.critic_attempt_(?P<number>\d+))?(_errors)?)\.\w+")


@dataclass(frozen=True)
class Found:
    where: str  # the file, and the place in it
    trajectory: Trajectory
    is_replaced: bool = False  # whether its harness replaced it with another attempt


@dataclass(frozen=True)
class ImportSource:
    attempts: list[Found]
    passed_over: dict[str, str]  # for each file or run that was skipped, the reason

    @property
    def episodes(self) -> list[Found]:
        return [found for found in self.attempts if not found.is_replaced]


@dataclass(frozen=True)
class _FoundRun:
    where: str
    copies: list[tuple[str, Recording]]  # each copy with its file's name; only the first is imported


def read_source(path: Path, store: Callable[[bytes], str]) -> ImportSource:
    """Read the runs. Skipping a broken line would change the rate, so raise one error that names them all."""
    if not (path.is_file() or path.is_dir()):
        raise SafeproError(f"There is no file or folder {path}. Check the path.")
    passed_over: dict[str, str] = {}
    try:
        if path.is_dir():
            files = _read_folder(path.resolve(), store, passed_over)
        else:
            files = {path.name: RunFile(path, store)}
        problems = [f"{name}: {problem}" for name, file in files.items() for problem in file.problems]
        episodes = _episodes(files, problems, passed_over)
    except OSError as error:
        raise SafeproError(f"Cannot read {error.filename}: {error.strerror}. Check the path.") from error
    if problems:
        raise problem_list(f"Cannot import {path}:", problems)
    if not episodes:
        raise SafeproError(
            f"{path} holds no run in a known format. safepro reads {KNOWN}: see docs/own-agent.md."
        )
    passed_over |= {name: "not a run in a known format" for name, file in files.items() if not file.runs}
    return ImportSource(episodes, dict(sorted(passed_over.items())))


def files_beside(path: Path) -> list[Path]:
    """List the other files that a file of runs refers to, since its episodes depend on them too."""
    return sorted(RunFile(path, lambda _: "").folder.followed) if path.is_file() else []


def _read_folder(
    root: Path, store: Callable[[bytes], str], passed_over: dict[str, str]
) -> dict[str, RunFile]:
    """Read the files in a folder, except those that a run refers to, such as a subagent's log."""
    files: dict[Path, RunFile] = {}
    followed: set[Path] = set()
    for path in walk(root):
        name = path.relative_to(root)
        is_followed = not followed.isdisjoint([path, *path.parents])
        if is_followed or any(part in _NOT_RUNS or part[0] == "." for part in name.parts):
            continue
        if path.is_symlink():
            passed_over[name.as_posix()] = "a link, which is not followed"
        elif path.suffix.lower() in _SUFFIXES and path.is_file():
            if _is_saved_event(path):
                path = path.parent
                followed.add(path)
            files[path] = RunFile(path, store)
            own = files[path].folder.followed - {path}
            for earlier in own & files.keys():
                del files[earlier]
            followed |= own
    return {path.relative_to(root).as_posix(): file for path, file in files.items()}


def _is_saved_event(path: Path) -> bool:
    """OpenHands saves a conversation as a folder of numbered files, which is read as one run."""
    return path.parent.name == "events" and path.stem.removeprefix("event-").partition("-")[0].isdecimal()


def _episodes(files: dict[str, RunFile], problems: list[str], passed_over: dict[str, str]) -> list[Found]:
    """Build the episodes. Drop a copy that `safepro import` wrote if its source is in the folder too."""
    runs = _distinct(files, passed_over)
    replaced = _replacements(runs)
    read: list[tuple[Found, str]] = []
    for position, run in enumerate(runs):
        name, recording = run.copies[0]
        try:
            found = Found(run.where, recording.trajectory(name), is_replaced=position in replaced)
        except MALFORMED as error:
            problems.append(f"{run.where}: {complaint(error)}")
            continue
        read.append((found, recording.copy_of))
        if found.is_replaced:
            passed_over[run.where] = (
                f"an attempt that its harness replaced with {runs[replaced[position]].where}"
            )
        elif recording.retries:
            passed_over[f"{run.where}, before its last attempt"] = (
                f"{plural(recording.retries, 'attempt')} that failed, which its harness replaced"
            )
    sources = {found.trajectory.session_id: found.where for found, copy_of in read if not copy_of}
    passed_over |= {found.where: f"a copy of {sources[of]}" for found, of in read if of in sources}
    return [found for found, copy_of in read if copy_of not in sources]


def _distinct(files: dict[str, RunFile], passed_over: dict[str, str]) -> list[_FoundRun]:
    """Merge the copies of each run. A scorer or a retry writes runs again, and those are not repeats."""
    distinct = []
    first: dict[str, _FoundRun] = {}
    for name, file in sorted(files.items(), key=lambda named: _is_printed(named[1])):
        _ignore_shared_outputs(file)
        for place, recording in file.runs:
            run = _FoundRun(f"{name}, {place}" if place and len(file.runs) > 1 else name, [(name, recording)])
            copies = first.setdefault(recording.identity, run).copies
            first_name, original = copies[0]
            if recording.identity and first_name != name:
                copies.append((name, recording))
                original.verdicts |= {key or name: verdict for key, verdict in recording.verdicts.items()}
                passed_over[name] = f"the runs that it shares with {first_name} count once"
            else:
                distinct.append(run)
    return distinct


def _is_printed(file: RunFile) -> bool:
    """What Codex and Claude Code print has no prompt, so the copy that they saved is the better one."""
    names = [reader.NAME for reader in EVENT_LOGS]
    return any(
        run.format_name in names and not run.keys.task_id and not run.transcript.has_prompt
        for _, run in file.runs
    )


def _replacements(runs: list[_FoundRun]) -> dict[int, int]:
    """Map the index of each attempt that its harness replaced, and so is no repeat, to its replacement's."""
    ranks: dict[str, dict[int, tuple[float, ...]]] = {}
    for position, run in enumerate(runs):
        for attempt in filter(None, (_attempt(file, copy, position) for file, copy in run.copies)):
            rivals = ranks.setdefault(attempt.at, {})
            rivals[position] = max(attempt.rank, rivals.get(position, ()))
    replaced: dict[int, int] = {}
    for rivals in ranks.values():
        best = max(rivals, key=rivals.__getitem__)
        replaced |= {position: best for position, rank in rivals.items() if rank < rivals[best]}
    return replaced


def _attempt(file: str, recording: Recording, position: int) -> Attempt | None:
    if (attempt := recording.attempt) is None:
        return None
    if recording.format_name != openhands.NAME:
        return Attempt(attempt.at, (*attempt.rank, -position))  # of two copies, the first counts
    if (name := _OPENHANDS_FILE.fullmatch(file)) is None:
        return None
    has_no_error, number = attempt.rank
    # In the final file, lines with the same attempt number get the same rank, so they count as repeats.
    side = (0, has_no_error, int(name["number"] or number), position)
    return Attempt(f"{name['final']}: {attempt.at}", side if name["side"] else (1, number))


def _ignore_shared_outputs(file: RunFile) -> None:
    """Ignore the files of a task that has several runs, since agent_outputs/ has only one folder per task."""
    runs = [run for _, run in file.runs if run.format_name == openhands.NAME and run.identity]
    counts = Counter(run.keys.task_id for run in runs)
    for run in runs:
        if run.files.are_recorded and counts[run.keys.task_id] > 1:
            run.files = MadeFiles(file.folder)
            run.files.lose(openhands.OUTPUTS, "several runs of this task share one folder of files")
