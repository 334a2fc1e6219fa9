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


def _values_in(cell: str) -> dict[str, str]:
    """A cell may list several values with semicolons, as `flags` does. They are returned by their keys."""
    return {value_key(value): value.strip() for value in cell.split(";") if value.strip()}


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
                present.setdefault(name, {}).update(_values_in(value))
        for header, values in wanted.items():
            if (name := column_name(header)) not in present:
                raise SafeproError(f"{key}: no task has a value for '{name}'. {suggestion(name, present)}")
            for value in values:
                if value_key(value) not in present[name]:
                    advice = suggestion(value, present[name].values())
                    raise SafeproError(f"{key}: no task has the {name} '{value}'. {advice}")
        return cls({column_name(header): values for header, values in wanted.items()})

    def matches(self, cells: Mapping[str, str]) -> bool | None:
        """Return None if the answer depends on a cell that is empty."""
        for name, values in self.wanted.items():
            if name in cells and _values_in(cells[name]).keys().isdisjoint(map(value_key, values)):
                return False
        return self.wanted.keys() <= cells.keys() or None

    def __str__(self) -> str:
        return " and ".join(f"{name} is {' or '.join(values)}" for name, values in self.wanted.items())
