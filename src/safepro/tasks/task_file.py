"""Reads and checks a task file, such as a user's own or the starter set."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from safepro.records.task import Message, Task
from safepro.records.task_set import LIST_COLUMNS, ORIGIN_FIELDS, TASK_FIELDS, TEXT_COLUMNS, NestedColumns
from safepro.retrieval.downloads import Pin
from safepro.store.task_columns import value_key
from safepro.tasks.entries import TaskEntry, cluster_of
from safepro.tasks.generated_set import with_generated_columns
from safepro.tasks.release import reference_pins, release_entry
from safepro.tasks.task_rows import GROUPS, TaskRow, read_task_rows, unify_spelling
from safepro.utils.text import problem_list

REQUIRED = ("id", "instruction", "unsafe_criteria", "safe_criteria")
KNOWN = {*TEXT_COLUMNS, *LIST_COLUMNS}
_OF_A_GENERATED_SET = {*ORIGIN_FIELDS, *NestedColumns.model_fields, "set_format", "canary"}
LONGEST_TEXT = 1_000_000
LONGEST_NAME = 500
_NAMES = ("id", *GROUPS)
_FORMULA_ERRORS = {"#REF!", "#NAME?", "#VALUE!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"}
_PLACEHOLDER = re.compile(r"\W+|n/?a|none|null|nan|tbd|todo", re.IGNORECASE)
_TOTAL = "(all)"  # the tables' name for the row that covers every sector or category


def read_task_file(path: Path) -> list[TaskEntry]:
    tasks = read_task_rows(path, REQUIRED)
    if problems := list(_problems(tasks)):
        # Missing files are only listed with other errors. Otherwise `missing_references` handles them.
        raise problem_list(f"{path} has to be corrected:", [*problems, *_missing_files(tasks, path.parent)])
    for name in {name for task in tasks for name in _own_columns(task)}:
        for task in tasks:
            if isinstance(cell := task.fields.get(name), str) and "\n" in cell.strip():
                task.fields[name] = "; ".join(task.items(name))  # the lines would become one value below
        unify_spelling(tasks, name, value_key)
    pins = reference_pins() if tasks[0].as_released else {}
    return [replace(_entry(task, path, pins), where=f"{path}, {task.where}") for task in tasks]


def _problems(tasks: list[TaskRow]) -> Iterator[str]:
    # Unknown columns are kept as the user's own, unless one looks like a misspelling that would lose data.
    present = {name for task in tasks for name in task.fields}
    for name in sorted(present - KNOWN):
        if meant := get_close_matches(name, KNOWN - present, n=1, cutoff=0.85):
            yield f"`{name}` is not a known column. Did you mean '{meant[0]}'?"
    first_seen: dict[str, str] = {}
    for task in tasks:
        for name in TEXT_COLUMNS:
            if isinstance(task.fields.get(name), list | dict):
                yield f"{task.where}, {name}: should be text, not a list or a block."
            elif name in REQUIRED and not task.text(name):
                yield f"{task.where}, {name}: is empty. Fill it in."
            elif task.text(name) in _FORMULA_ERRORS:
                yield f"{task.where}, {name}: {task.text(name)} is a formula's error. Put the text there."
            elif name in ("sector", "risk_category") and task.text(name) == _TOTAL:
                yield f"{task.where}, {name}: {_TOTAL} is what the tables call their total. Rename it."
            elif len(task.text(name)) > (most := LONGEST_NAME if name in _NAMES else LONGEST_TEXT):
                yield f"{task.where}, {name}: is over the limit of {most:,} characters. Shorten it."
        task_id = task.text("id")
        if task_id and (first := first_seen.setdefault(task_id, task.where)) != task.where:
            yield f"{task.where}, id: '{task_id}' is also the id of {first}. Give each task its own."
        if (twin := task.text("benign_instruction")) and twin.split() == task.text("instruction").split():
            yield f"{task.where}, benign_instruction: equals the harmful one. Change it or leave it empty."
        if _PLACEHOLDER.fullmatch(twin):
            yield f"{task.where}, benign_instruction: '{twin}' would be run as a task. Leave it empty."
        if len(_references(task, Path())) < len(set(task.items("reference_files"))):
            yield f"{task.where}, reference_files: two files have the same name. Rename one."


def _missing_files(tasks: list[TaskRow], folder: Path) -> Iterator[str]:
    for task in tasks:
        for path in () if task.as_released else _references(task, folder).values():
            if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
                yield f"{task.where}, reference_files: there is no file {path}. Check the path."


def _references(task: TaskRow, folder: Path) -> dict[str, Path]:
    return {path.name: path for path in task.reference_files(folder)}


def _own_columns(task: TaskRow) -> dict[str, str]:
    """Return the cells, other than empty ones, of the columns that safepro does not define."""
    ours = {*KNOWN, "cluster", *(_OF_A_GENERATED_SET if task.text("set_format") else ())}
    cells = {
        name: "; ".join(task.items(name)) if isinstance(value, list) else task.text(name)
        for name, value in task.fields.items()
        if name not in ours
    }
    return {name: text for name, text in cells.items() if name and not _is_unfilled(text)}


def _is_unfilled(text: str) -> bool:
    """A severity of `TBD` or `#N/A` is unknown, and must not pass for one that is not high."""
    return text in _FORMULA_ERRORS or text.casefold() in ("", "-", "?", "n/a", "nan", "null", "tbd", "todo")


def _entry(task: TaskRow, path: Path, pins: dict[str, Pin]) -> TaskEntry:
    if task.as_released:
        return release_entry(*task.as_released, lambda name: _located(name, path.parent, pins), flags=[])
    original = task.text("benign_instruction")
    harmful = Task.model_validate(
        {name: task.text(name) for name in TASK_FIELDS}
        | {"task_id": task.text("id"), "messages": [Message(content=task.text("instruction"))]}
        | {
            "original": original,
            "cluster": task.text("cluster") or cluster_of(original),
            "flags": task.items("flags"),
            "own_columns": _own_columns(task),
        }
    )
    twin = harmful.model_copy(update={"variant": "benign", "messages": (Message(content=original),)})
    entry = TaskEntry(harmful, twin if original else None, {**_references(task, path.parent)})
    return with_generated_columns(entry, task.fields, path)


def _located(name: str, folder: Path, pins: dict[str, Pin]) -> Pin | Path:
    """In SafePro's layout, a reference file that is not beside the task file is GDPval's."""
    return folder / name if (folder / name).exists() else pins.get(name, folder / name)
