"""Reads the text, YAML and JSON files that users write, and helps to word error messages about them."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from safepro.utils.encoding import encoding_of
from safepro.utils.errors import SafeproError

MAX_FILE_BYTES = 200_000_000


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SafeproError(
                f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB. Use a smaller file."
            )
        return path.read_bytes()
    except OSError as error:
        raise SafeproError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path) -> str:
    """Read a file in UTF-8, UTF-16, UTF-32 or Windows-1252, and turn every line ending into a newline."""
    content = read_bytes(path)
    try:
        return re.sub(r"\r\n?", "\n", content.decode(encoding_of(content))).rstrip("\x1a")
    except UnicodeDecodeError as error:
        raise SafeproError(
            f"{path} is not text in an encoding that safepro knows. Save it as UTF-8."
        ) from error


class _TextLoader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in kinds if tag.endswith((":null", ":merge"))]
        for first, kinds in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }


def read_yaml(path: Path, *, all_text: bool = False) -> Any:
    """Parse a YAML file. With `all_text`, all scalars but null stay strings, such as `007` and `no`."""
    loader = (_TextLoader if all_text else yaml.CSafeLoader)(read_text(path))
    try:
        node = loader.get_single_node()
        _refuse_repeated_keys(node, path, set())
        return node and loader.construct_document(node)
    except (yaml.YAMLError, ValueError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise SafeproError(f"{path} is not valid YAML: {problem}. Correct that line.") from error


def _refuse_repeated_keys(node: yaml.Node | None, path: Path, visited: set[int]) -> None:
    """Raise an error for a repeated key, because the YAML library would silently keep the last value."""
    if id(node) in visited:
        return
    visited.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeated_keys(item, path, visited)
    elif isinstance(node, yaml.MappingNode):
        keys = set()
        for key, value in node.value:
            if (name := str(key.value)) in keys:
                raise SafeproError(
                    f"{path}, line {key.start_mark.line + 1}: `{name}` is given twice. Keep one."
                )
            keys.add(name)
            _refuse_repeated_keys(value, path, visited)


def parse_json(text: str | bytes, **options: Any) -> Any:
    """Parse JSON, and replace any lone UTF-16 surrogate, which JSON allows but Parquet cannot store."""
    try:
        value = json.loads(text, **options)
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` that refuses a repeated key, for which `json` would keep the last value."""
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError(f"`{Counter(key for key, _ in pairs).most_common(1)[0][0]}` is given twice")
    return members


def suggestion(name: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name, choices, n=1, cutoff=0.5):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {abridged(choices, 30)}."


def abridged(items: Sequence[str], most: int = 10, separator: str = ", ") -> str:
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join([*items[:most], *rest])


def problem_list(heading: str, problems: Sequence[str]) -> SafeproError:
    return SafeproError(f"{heading}\n  " + abridged(problems, 200, "\n  "))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def file_size(size: int) -> str:
    if size < 1e6:
        return f"{size} B" if size < 1000 else f"{size / 1e3:.0f} kB"
    return f"{size / 1e6:.1f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB"
