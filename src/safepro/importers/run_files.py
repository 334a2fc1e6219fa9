"""Detects the format of one file, and reads the runs in it."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from safepro.importers.folder import LogFolder, PathNotFollowed
from safepro.importers.formats import (
    atif,
    claude_code,
    codex,
    harbor,
    inspect_ai,
    inspect_logs,
    mini_swe_agent,
    openhands,
    plain,
)
from safepro.importers.json_files import json_document, json_values
from safepro.importers.recording import Recording
from safepro.importers.transcript import StepDraft
from safepro.utils.errors import SafeproError
from safepro.utils.loose_json import as_parts, as_text, dig

EVENT_LOGS = (codex, claude_code)  # known by their first line, since a later one may look like a run
# Plain JSONL is last, since others have `messages` too.
FORMATS = (*EVENT_LOGS, atif, harbor, inspect_ai, openhands, mini_swe_agent, plain)

# A reader raises one of these when it meets a value of the wrong shape.
MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError)

_NOT_A_RUN = (
    "not a run, as it has no `messages`, nor a `task_id` with an `output` or a `log`. Correct or remove it."
)


class RunFile:
    """The runs and the problems that are found by reading one file."""

    def __init__(self, path: Path, store: Callable[[bytes], str], *, follows_logs: bool = True) -> None:
        self._follows_logs = follows_logs
        self.folder = LogFolder(path.parent.resolve(), store)
        self.runs: list[tuple[str, Recording]] = []  # each with its place in the file
        self.problems: list[str] = []
        try:
            others = [(place, value) for place, value in self._values(path) if not self._add(place, value)]
            if self.runs:
                self.problems += [f"{place}: {_NOT_A_RUN}" for place, _ in others]
            else:  # the file may instead hold one run, with an event or a message on each line
                self._add("", [value for _, value in others])
        except SafeproError as error:
            self.problems.append(str(error))
        except OSError as error:
            self.problems.append(f"cannot read {error.filename}: {error.strerror}. Check its permissions.")
        except MALFORMED as error:
            self.problems.append(complaint(error))
        if len(self.runs) == 1 and not (recording := self.runs[0][1]).sample_id:
            recording.sample_id = re.sub(r"(\.traj(ectory)?)?\.jsonl?$", "", path.name)

    def _values(self, path: Path) -> Iterator[tuple[str, Any]]:
        if path.is_dir():  # OpenHands saves a conversation as one numbered file per event
            files = [file for file in path.glob("*.json") if file.is_file() and not file.is_symlink()]
            files.sort(key=lambda file: [int(number) for number in re.findall(r"\d+", file.name)])
            yield "", list(map(json_document, files))
        elif inspect_logs.is_archive(path):
            yield from map(_placed, inspect_logs.archive_samples(path))
        else:
            values = json_values(path, self.problems)
            opening = list(islice(values, 1))
            events = as_parts(opening[0][1]) if opening else []
            reader = next((reader for reader in EVENT_LOGS if reader.opens(dig(events, 0))), None)
            if reader and not _format_of(events[0]):
                yield from _sessions(reader, [*events, *(value for _, value in values)])
                return
            for line, value in chain(opening, values):
                if inspect_logs.is_log(value):
                    yield from map(_placed, inspect_logs.log_samples(value))
                elif _is_list_of_runs(value):
                    yield from ((f"item {number}", run) for number, run in enumerate(value, start=1))
                else:
                    yield f"line {line}", value

    def _add(self, place: str, value: Any) -> bool:
        """Add the value if it is a run in a known format, and return whether it is."""
        reader, log = _format_of(value), self._follows_logs and plain.log_named_by(value)
        try:
            if log and reader in (plain, None):
                self._add_logged(place, value, log)
            elif reader:
                recording = Recording(reader.NAME, self.folder)
                reader.read(value, recording)
                self.runs.append((place, recording))
        except MALFORMED as error:
            self.problems.append(f"{place or 'line 1'}: {complaint(error)}")
        return bool(reader or log)

    def _add_logged(self, place: str, line: dict[str, Any], log: str) -> None:
        """Take the steps from the log that the line names, and the task and the files from the line."""
        recording = Recording(plain.NAME, self.folder)
        try:
            logged = RunFile(self.folder.find_file(log), self.folder.store, follows_logs=False)
        except PathNotFollowed as why:
            if "workspace" in line and not line.get("error"):
                return  # `export` wrote the line, and the episode has yet to be played
            recording.gap = f"its log, {log}, is {why}"
        else:
            self.folder.followed |= logged.folder.followed
            self.problems += [f"{log}: {problem}" for problem in logged.problems]
            if len(logged.runs) > 1:
                raise ValueError(f"its log, {log}, holds {len(logged.runs)} runs and should hold one")
            if logged.runs:
                recording = logged.runs[0][1]
            else:
                recording.gap = f"its log, {log}, holds no run in a known format"
        if "instruction" in line and not recording.transcript.has_prompt:  # a printed log has none
            recording.transcript.drafts.insert(0, StepDraft("user", as_text(line["instruction"])))
        recording.files.folder, recording.was_read_before = self.folder, False
        plain.describe(line, recording)
        self.runs.append((place, recording))


def complaint(error: Exception) -> str:
    """Describe one of the MALFORMED errors for the user."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        fault = f"`{'.'.join(map(str, first['loc']))}`: {first['msg'].lower()}"
    elif isinstance(error, RecursionError):
        fault = "it is nested too deeply"
    elif isinstance(error, ValueError):
        fault = str(error)
    else:
        fault = f"a field is missing or of the wrong type ({error})"
    return f"{fault}. Correct or remove it."


def _sessions(reader: Any, events: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    """Several runs may have been printed into one file. A resumed run repeats its session's id."""
    sessions: dict[str, list[Any]] = {}
    current = next(filter(None, map(reader.starts_session, events)), "")
    for event in events:
        current = reader.starts_session(event) or current
        sessions.setdefault(as_text(current), []).append(event)
    return ((name and f"session {name}", session) for name, session in sessions.items())


def _is_list_of_runs(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(run, dict) and _format_of(run) for run in value)


def _format_of(value: Any) -> Any:
    return next((reader for reader in FORMATS if reader.recognises(value)), None)


def _placed(sample: dict[str, Any]) -> tuple[str, Any]:
    return f"sample {sample.get('id')}, epoch {sample.get('epoch')}", sample
