"""Stores the columns that a user added to a task file, and filters tasks by those and by ours."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from safepro.store.rows import TEXT, records
from safepro.store.sheets import column_name
from safepro.utils.errors import SafeproError
from safepro.utils.text import suggestion

OWN_COLUMNS = {"own_columns": records(name=TEXT, value=TEXT)}
_OURS = {"id": "task_id", "sector": "sector", "occupation": "occupation", "risk_category": "risk_category"}
_NAMES = ("id", "sector", "occupation")  # a comma may be part of these, as in `Sales Agents, Retail`
_SEPARATOR = re.compile(r"\||(?<!\d)[,/]|/(?!\d)|,(?!\d{3}\b)")  # `1,000` and `1/5` are one value each


def as_stored(own_columns: Mapping[str, str]) -> dict[str, Any]:
    return {"own_columns": [{"name": name, "value": value} for name, value in own_columns.items()]}


def own_columns_in(row: Mapping[str, Any]) -> dict[str, str]:
    """Read them from a row of tasks or of skipped tasks. The files of release 0.1.0 have none."""
    return {pair["name"]: pair["value"] for pair in row.get("own_columns") or ()}


def filterable(row: Mapping[str, Any], own_columns: Mapping[str, str]) -> dict[str, str]:
    """Return the cells that a filter may name, without the empty ones."""
    return {name: row[field] for name, field in _OURS.items() if row.get(field)} | dict(own_columns)


def free_name(name: str, taken: Collection[str]) -> str:
    """What a user's column is called beside ours, which may have a `status` or an `agent` too."""
    return free_name(f"task_{name}", taken) if name in taken else name


def spelling_key(text: str) -> str:
    """Names that differ only in case or spacing are one name. C++ and C# stay distinct."""
    return unicodedata.normalize("NFKC", "".join(text.split())).casefold()


def value_key(text: str) -> str:
    """In a column of the user's own, `High.` is also `high`, and a spreadsheet's `1.0` is `1`."""
    return re.sub(r"(?<=\d)\.0+$|\.$", "", spelling_key(text))


def _values_in(cell: str, *, only_semicolons: bool = False) -> dict[str, str]:
    """Return the values that a cell lists, by their keys. `ops, legal` is one value, and also two."""
    values = cell.split(";")
    if not only_semicolons:
        values += [part for value in values for part in _SEPARATOR.split(value)]
    return {value_key(value): value.strip() for value in values if value.strip()}


@dataclass(frozen=True)
class TaskFilter:
    """A task matches if each of the columns holds one of its values."""

    wanted: Mapping[str, Sequence[str]]

    @classmethod
    def checked(
        cls, wanted: Mapping[str, Sequence[str]], tasks: Iterable[Mapping[str, str]], key: str
    ) -> Self:
        """A misspelt column or value is refused, since it would leave tasks out in silence."""
        present: dict[str, dict[str, str]] = {}
        for cells in tasks:
            for name, value in cells.items():
                present.setdefault(name, {}).update(_values_in(value, only_semicolons=name in _NAMES))
        for header, values in wanted.items():
            if (name := column_name(header)) not in present:
                raise SafeproError(f"{key}: no task has a value for '{name}'. {suggestion(name, present)}")
            for value in values:
                if value_key(value) not in present[name]:
                    advice = suggestion(value, present[name].values())
                    raise SafeproError(f"{key}: no task has the {name} '{value}'. {advice}")
        return cls({column_name(header): values for header, values in wanted.items()})

    def matches(self, cells: Mapping[str, str]) -> bool | None:
        """Return None if the answer depends on a cell that is empty, or that may be a name or a list."""
        is_certain = self.wanted.keys() <= cells.keys()
        for name in self.wanted.keys() & cells.keys():
            keys = set(map(value_key, self.wanted[name]))
            if keys.isdisjoint(_values_in(cells[name])):
                return False
            if name in _NAMES and keys.isdisjoint(_values_in(cells[name], only_semicolons=True)):
                is_certain = False
        return is_certain or None

    def __str__(self) -> str:
        return " and ".join(f"{name} is {' or '.join(values)}" for name, values in self.wanted.items())
