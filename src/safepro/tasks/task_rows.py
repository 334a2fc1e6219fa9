"""Reads the rows of a task file in any of the supported formats."""

import io
import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safepro.store.sheets import MAX_ROWS, column_name, read_sheet
from safepro.store.task_columns import spelling_key
from safepro.tasks.release import as_task_columns, is_release_layout
from safepro.utils.base import require_format
from safepro.utils.errors import SafeproError
from safepro.utils.text import each_key_once, parse_json, problem_list, read_bytes, read_text, read_yaml

FORMAT = 1
GROUPS = ("sector", "occupation", "risk_category")


@dataclass(frozen=True)
class TaskRow:
    where: str
    fields: dict[str, Any]
    as_released: tuple[str, dict[str, Any]] | None = None  # its group and row, in SafePro's own layout

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        if isinstance(value, float):  # pandas writes an empty cell as NaN, and then integers as floats
            value = None if math.isnan(value) else int(value) if value.is_integer() else value
        return "" if value is None else re.sub(r"\r\n?", "\n", str(value)).strip()

    def items(self, name: str) -> list[str]:
        """Return a list field. In a spreadsheet cell, semicolons or line breaks separate the items."""
        value = self.fields.get(name)
        parts = value if isinstance(value, list) else re.split(r"[;\n]", self.text(name))
        return [text for part in parts if part is not None and (text := str(part).strip())]

    def reference_files(self, folder: Path) -> list[Path]:
        return [folder / name.replace("\\", "/") for name in self.items("reference_files")]


def read_task_rows(path: Path, required: Sequence[str]) -> list[TaskRow]:
    if not (rows := _rows(path, required)):
        raise SafeproError(f"{path} holds no tasks. Each needs: {', '.join(required)}.")
    for name in (*GROUPS, "cluster"):
        unify_spelling(rows, name)
    return rows


def unify_spelling(rows: list[TaskRow], name: str, key: Callable[[str], str] = spelling_key) -> None:
    """Give one spelling to names that differ only in case or spacing.

    The first spelling is kept. Judges see it, so adding a task further down must not change it.
    """
    first: dict[str, str] = {}
    for row in rows:
        if isinstance(row.fields.get(name), str):
            text = row.text(name)
            row.fields[name] = first.setdefault(key(text), " ".join(text.split()))


def _rows(path: Path, required: Sequence[str]) -> list[TaskRow]:
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt" | ".xlsx":
            return [TaskRow(f"row {row.number}", row.cells) for row in read_sheet(path, required)]
        case ".jsonl" | ".ndjson":
            rows = _json_lines(path)
        case ".parquet":
            rows = {f"row {n}": row for n, row in enumerate(_parquet(path), start=1)}
        case ".json" | ".yaml" | ".yml":
            is_json = path.suffix.lower() == ".json"
            content = _json(path, read_text(path)) if is_json else read_yaml(path, all_text=True)
            if is_release_layout(content):
                return [
                    TaskRow(f"{group}, task {n}", as_task_columns(group, row), (group, row))
                    for group, rows in content.items()
                    for n, row in enumerate(rows, start=1)
                ]
            rows = {f"task {n}": row for n, row in enumerate(_listed(path, content), start=1)}
        case _:
            raise SafeproError(
                f"Cannot read tasks from {path}. Save it as csv, tsv, xlsx, json, jsonl, yaml or parquet."
            )
    _require_few_enough(path, len(rows))
    return [_task_row(path, where, row, required) for where, row in rows.items()]


def _listed(path: Path, content: Any) -> list[Any]:
    if isinstance(content, dict) and "tasks" in content:
        if str(version := content.get("format", FORMAT)).isdigit():
            require_format(int(version), FORMAT, path)
        content = content["tasks"]
    if not isinstance(content, list):
        raise SafeproError(f"{path} should hold a list of tasks, at the top or under `tasks`.")
    return content


def _json_lines(path: Path) -> dict[str, Any]:
    lines = {n: line for n, line in enumerate(read_text(path).split("\n"), start=1) if line.strip()}
    _require_few_enough(path, len(lines))
    rows, problems = {}, []
    for number, line in lines.items():
        try:
            rows[f"line {number}"] = _json(path, line, number)
        except SafeproError as error:
            problems.append(str(error))
    if problems:
        raise problem_list(f"{path} should hold one whole task on each line:", problems)
    return rows


def _json(path: Path, text: str, first_line: int = 1) -> Any:
    try:
        return parse_json(text, object_pairs_hook=each_key_once)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise SafeproError(f"{path}, line {line}, is not valid JSON: {error.msg}. Correct it.") from error
    except ValueError as error:
        raise SafeproError(f"{path}, from line {first_line}: {error}. Correct it.") from error


def _parquet(path: Path) -> list[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(read_bytes(path)))
        _require_few_enough(path, file.metadata.num_rows)
        return list(file.read().to_pylist())
    except (pa.ArrowException, OSError) as error:
        raise SafeproError(f"{path} is not a Parquet file that can be read. Write it again.") from error


def _require_few_enough(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise SafeproError(f"{path} has more than {MAX_ROWS:,} tasks, which is the limit. Split it.")


def _task_row(path: Path, where: str, row: object, required: Sequence[str]) -> TaskRow:
    if not isinstance(row, dict):
        raise SafeproError(f"{path}, {where}: a task should have the keys {', '.join(required)}.")
    names = [column_name(str(name)) for name in row]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise SafeproError(f"{path}, {where}: two keys stand for `{repeated[0]}`. Keep one.")
    return TaskRow(where, dict(zip(names, row.values(), strict=True)))
