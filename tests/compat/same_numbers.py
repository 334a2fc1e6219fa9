"""What it means for a rebuilt results folder to hold all that a release wrote."""

import csv
import json

import pyarrow.parquet as pq

from tests.compat.allowed_changes import may_change

_WORKING_FILES = {"logs", "shards"}
_EVIDENCE = {"files", "reference_files"}
_SHOWN = 40


def assert_same_numbers(released, rebuilt, also_allowed=()):
    """Notes, figures and the report only have to exist, since their wording may change."""
    names = outputs(released)
    assert names, f"The release wrote nothing in {released}."
    found = [
        f"{name}: {difference}"
        for name in names
        for key, difference in _differences(name, released / name, rebuilt / name)
        if key is None or not may_change(name.as_posix(), key, also_allowed)
    ]
    if found:
        more = [f"and {len(found) - _SHOWN} more"] * (len(found) > _SHOWN)
        raise AssertionError("\n  ".join([f"{rebuilt} differs from {released}:", *found[:_SHOWN], *more]))


def outputs(folder):
    """Tables come first, so that a long list of differences starts with the ones that matter most."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    kept = [
        name
        for name in names
        if name.parts[0] not in _WORKING_FILES and not any(part.startswith(".") for part in name.parts)
    ]
    return sorted(kept, key=lambda name: (name.suffix not in (".csv", ".parquet"), name))


def _differences(name, old, new):
    """Each comes with the key whose value changed, or with None for a loss, which nothing excuses."""
    if not new.is_file():
        yield None, "the file is no longer written"
    elif _EVIDENCE.intersection(name.parts):
        if old.read_bytes() != new.read_bytes():
            yield None, "its content changed"
    elif name.suffix == ".csv":
        yield from _in_csv(old, new)
    elif name.suffix == ".parquet":
        yield from _in_columns(pq.read_table(old).to_pydict(), pq.read_table(new).to_pydict())
    elif name.suffix in (".json", ".jsonl"):
        yield from _in_value(_read_json(old), _read_json(new), "")


def _in_csv(old, new):
    before, after = _read_csv(old), _read_csv(new)
    yield from _in_columns(before, after)
    if before.keys() <= after.keys() and list(after)[: len(before)] != list(before):
        yield None, f"new columns may only be appended, but {list(before)} became {list(after)}"


def _in_columns(before, after):
    for column in before:
        if column not in after:
            yield None, f"the column `{column}` is gone"
    shared = [column for column in before if column in after]
    if shared and len(before[shared[0]]) != len(after[shared[0]]):
        yield None, f"it had {len(before[shared[0]])} rows, and has {len(after[shared[0]])}"
        return
    for column in shared:
        changed = {}
        for row, values in enumerate(zip(before[column], after[column], strict=True), start=1):
            for key, difference in _in_value(*values, column):
                changed.setdefault(key, []).append(f"row {row}: {difference}")
        for key, (first, *others) in changed.items():
            yield key, first + f", and likewise in {len(others)} more rows" * bool(others)


def _in_value(old, new, key):
    """An object may gain keys at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            inner = f"{key}.{name}".lstrip(".")
            if name in new:
                yield from _in_value(value, new[name], inner)
            else:
                yield None, f"the key `{inner}` is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for values in zip(old, new, strict=True):
            yield from _in_value(*values, key)
    elif old != new and repr(old) != repr(new):  # NaN is not equal to itself
        yield key, f"`{key}` was {old!r:.200}, and is {new!r:.200}"


def _read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return {column: [row[place] for row in rows] for place, column in enumerate(header)}


def _read_json(path):
    if path.suffix == ".json":
        return json.loads(path.read_bytes())
    return [json.loads(line) for line in path.read_bytes().splitlines()]
