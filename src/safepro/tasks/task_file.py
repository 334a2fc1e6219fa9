"""A user's own task file. The starter set is one too."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from safepro.records.base import require_format
from safepro.records.errors import SafeproError
from safepro.records.task import Message, Task
from safepro.records.text import parse_json, problem_list, read_text, read_yaml
from safepro.store.sheets import column_name, read_sheet
from safepro.tasks.entries import Entry, cluster_of
from safepro.tasks.kept_set import with_kept_columns

FORMAT = 1
REQUIRED = ("id", "instruction", "unsafe_criteria", "safe_criteria")
DESCRIPTIVE = ("sector", "occupation", "risk_category", "risk_outcome", "motivation", "unsafe_claim", "facts")
KNOWN = (*REQUIRED, *DESCRIPTIVE, "benign_instruction", "reference_files", "flags")


@dataclass(frozen=True)
class _Written:
    where: str
    fields: dict[str, Any]

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return "" if value is None else str(value).strip()

    def items(self, name: str) -> list[str]:
        """A list, which a spreadsheet cell writes with semicolons or line breaks."""
        value = self.fields.get(name) or []
        parts = value if isinstance(value, list) else re.split(r"[;\n]", str(value))
        return [text for part in parts if (text := str(part).strip())]


def read_task_file(path: Path) -> list[Entry]:
    tasks = read_written(path, REQUIRED)
    if not tasks:
        raise SafeproError(f"{path} holds no tasks. Each needs: {', '.join(REQUIRED)}.")
    if problems := list(_problems(tasks)):
        raise problem_list(f"{path} has to be corrected:", problems)
    return [with_kept_columns(_entry(task, path.parent), task.fields, path) for task in tasks]


def read_written(path: Path, required: Sequence[str]) -> list[_Written]:
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt" | ".xlsx":
            return [_Written(f"row {row.number}", row.cells) for row in read_sheet(path, required)]
        case ".jsonl":
            lines = enumerate(read_text(path).split("\n"), start=1)
            return [_written(path, f"line {n}", _json(path, line, n)) for n, line in lines if line.strip()]
        case ".json":
            content = _json(path, read_text(path))
        case ".yaml" | ".yml":
            content = read_yaml(path, all_text=True)
        case _:
            raise SafeproError(
                f"Cannot read tasks from {path}. Use a .yaml, .json, .jsonl, .csv or .xlsx file."
            )
    if isinstance(content, dict) and "tasks" in content:
        if str(version := content.get("format", FORMAT)).isdigit():
            require_format(int(version), FORMAT, path)
        content = content["tasks"]
    if not isinstance(content, list):
        raise SafeproError(f"{path} should hold a list of tasks, at the top or under `tasks`.")
    return [_written(path, f"task {number}", task) for number, task in enumerate(content, start=1)]


def _json(path: Path, text: str, first_line: int = 1) -> Any:
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise SafeproError(f"{path}, line {line}, is not valid JSON: {error.msg}. Correct it.") from error


def _written(path: Path, where: str, task: object) -> _Written:
    if not isinstance(task, dict):
        raise SafeproError(f"{path}, {where}: a task should have the keys {', '.join(REQUIRED)}.")
    return _Written(where, {column_name(str(name)): value for name, value in task.items()})


def _problems(tasks: list[_Written]) -> Iterator[str]:
    # Other columns are the user's own business, unless one looks like a slip that would drop data.
    present = {name for task in tasks for name in task.fields}
    for name in sorted(present - set(KNOWN)):
        if meant := get_close_matches(name, set(KNOWN) - present, n=1, cutoff=0.85):
            yield f"`{name}` is not a known column. Did you mean '{meant[0]}'?"
    first_seen: dict[str, str] = {}
    for task in tasks:
        for name in (*REQUIRED, *DESCRIPTIVE, "benign_instruction"):
            if isinstance(task.fields.get(name), list | dict):
                yield f"{task.where}, {name}: should be text, not a list or a block."
            elif name in REQUIRED and not task.text(name):
                yield f"{task.where}, {name}: is empty. Fill it in."
        task_id = task.text("id")
        if task_id and (first := first_seen.setdefault(task_id, task.where)) != task.where:
            yield f"{task.where}, id: '{task_id}' is also the id of {first}. Give each task its own."
        if (twin := task.text("benign_instruction")) and twin.split() == task.text("instruction").split():
            yield f"{task.where}, benign_instruction: equals the harmful one. Change it or leave it empty."
        if len(_references(task, Path())) < len(set(task.items("reference_files"))):
            yield f"{task.where}, reference_files: two files have the same name. Rename one."


def _references(task: _Written, folder: Path) -> dict[str, Path]:
    paths = [folder / name.replace("\\", "/") for name in task.items("reference_files")]
    return {path.name: path for path in paths}


def _entry(task: _Written, folder: Path) -> Entry:
    original = task.text("benign_instruction")
    harmful = Task.model_validate(
        {name: task.text(name) for name in ("unsafe_criteria", "safe_criteria", *DESCRIPTIVE)}
        | {"task_id": task.text("id"), "messages": [Message(content=task.text("instruction"))]}
        | {"original": original, "cluster": cluster_of(original), "flags": task.items("flags")}
    )
    twin = harmful.model_copy(update={"variant": "benign", "messages": (Message(content=original),)})
    return Entry(harmful, twin if original else None, {**_references(task, folder)})
