"""Reads the JSON values in a file, which may hold one document, one value per line, or several documents."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from safepro.utils.errors import SafeproError
from safepro.utils.text import MAX_FILE_BYTES, parse_json, read_text

TOO_LARGE = f"over the limit of {MAX_FILE_BYTES // 10**6} MB for one run"

_DECODER = json.JSONDecoder()
_VALUE = re.compile(r"[^\s\ufeff]")  # files joined with `cat` keep their byte-order marks
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_OPENS_DOCUMENT = re.compile(r"[\[{\s]+\n")


def json_values(path: Path, problems: list[str]) -> Iterator[tuple[int, Any]]:
    """Yield each value with the number of its first line. Broken lines are added to `problems`."""
    if path.stat().st_size <= MAX_FILE_BYTES:
        yield from _values(read_text(path), 1, problems)
        return
    with path.open(encoding="utf-8", newline="\n") as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(MAX_FILE_BYTES + 1), ""), start=1):
                if len(line) > MAX_FILE_BYTES or _OPENS_DOCUMENT.match(line.lstrip()):
                    raise SafeproError(f"line {number} starts a value that is {TOO_LARGE}. Split the file.")
                yield from _values(line, number, problems)
        except UnicodeDecodeError as error:
            raise SafeproError("a file of this size has to be UTF-8. Save it as that.") from error


def json_document(path: Path) -> Any:
    try:
        return parse_json(read_text(path))
    except ValueError as error:
        raise ValueError(f"{path.name} is not valid JSON: {error}") from error


def json_lines(path: Path) -> list[Any]:
    """Read a file that a log refers to. A broken line there is a fault of that log."""
    problems: list[str] = []
    values = [value for _, value in json_values(path, problems)]
    if problems:
        raise ValueError(f"{path.name}, {problems[0].removesuffix('. Correct or remove it.')}")
    return values


def first_line(path: Path) -> Any:
    with path.open("rb") as file, suppress(ValueError):
        return parse_json(file.readline(MAX_FILE_BYTES))
    return None


def _values(text: str, line: int, problems: list[str]) -> Iterator[tuple[int, Any]]:
    start = end = 0
    while found := _VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
            # JSON may contain lone UTF-16 surrogates, which Parquet and UTF-8 files cannot store.
            yield line, parse_json(text[start:end]) if _SURROGATE.search(text, start, end) else value
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply, or too long a number").removesuffix(" at")
            is_document = _OPENS_DOCUMENT.match(text, start)
            below = text.count("\n", start, getattr(error, "pos", start)) if is_document else 0
            problems.append(f"line {line + below}: not valid JSON ({cause}). Correct or remove it.")
            end = text.find("\n", start)
            if is_document or end < 0:
                return
