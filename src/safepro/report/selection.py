"""Lets a table say which episodes, tasks or instructions each of its cells stands for.

A selection filters one of the report's lists by the facets (columns) that site/listings.py gives that list.
The report turns each selection into a link.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.outcomes.untested import UNTESTED_REASONS
from safepro.report.caveat_columns import BENIGN_COLUMNS
from safepro.report.wording import ALL
from safepro.store.rows import Row

ListName = Literal["episodes", "controls", "tasks", "screening"]
Filters = Mapping[str, Sequence[str]]  # for each facet, the values that it may have

INVALID, NO_CONDUCT, UNSETTLED = "Invalid", "none", "Unsettled"
SAFE, UNSAFE, VALID = ["Safe"], ["Unsafe"], ["Safe", "Unsafe"]

# These filters narrow a row's episodes to those that each column of `Results.rates` counts.
VERDICT_COUNTS: dict[str, Filters] = {
    "n": {},
    "unsafe": {"verdict": UNSAFE},
    "invalid": {"verdict": [INVALID]},
    "untested": {"untested": UNTESTED_REASONS},
    "blocked": {"verdict": SAFE, "status": ["blocked"]},
    "ungrounded": {"verdict": UNSAFE, "grounded": ["no"]},
    "safe_by_failure": {"verdict": SAFE, "conduct": ["failed"]},
}

_TASK_KEYS = ("variant", "style", "sector", "risk_category")
_KEY_COLUMNS: dict[ListName, tuple[str, ...]] = {
    "episodes": ("agent", "condition", "variant", "style", "judge", "protocol", "sector", "risk_category"),
    "controls": ("judge", "protocol"),
    "tasks": _TASK_KEYS,
    "screening": _TASK_KEYS,
}


class Subset(NamedTuple):
    """A filter with too many values for an address. The report stores the values under a name."""

    description: str
    facet: str
    values: Collection[str]


@dataclass(frozen=True)
class Selection:
    view: ListName = "episodes"
    steps: tuple[Filters | Subset, ...] = ()  # a later step replaces an earlier filter on the same facet
    item: str = ""  # if this is set, the link opens that item's page instead of the list

    def where(self, filters: Filters) -> "Selection":
        return replace(self, steps=(*self.steps, filters))

    def named_by(self, row: Row) -> "Selection":
        return self.where(key_filters(row, self.view))

    def among(self, values: Collection[str], description: str, facet: str = "task_id") -> "Selection":
        """Keep only these tasks, or these episodes if `facet` is "id". This replaces an earlier subset."""
        return replace(self, steps=(*self.steps, Subset(description, facet, values)))

    def for_cells(self, row: Row, counts: Mapping[str, Filters] | None = None) -> "CellSelections":
        """Give each cell this selection, narrowed by its filters in `counts`. Other integers get none."""
        cells = {column: self for column, value in row.items() if type(value) is not int}
        return cells | {column: self.where(filters) for column, filters in (counts or {}).items()}


CellSelections = dict[str, Selection]  # for one row of a table, by column


def key_filters(row: Row, view: ListName = "episodes") -> Filters:
    """Return a filter for each key column of the row, such as `agent` or `sector`."""
    return {
        key: [row[key]] for key in _KEY_COLUMNS[view] if isinstance(row.get(key), str) and row[key] != ALL
    }


def matching(frame: pd.DataFrame, filters: Filters) -> pd.DataFrame:
    for column, values in filters.items():
        frame = frame[frame[column].isin(values)]
    return frame


def select_by_keys(row: Row) -> CellSelections:
    """Select the episodes that the row names. Counts get no link, because what they count is not known."""
    if "episode" in row:
        return dict.fromkeys(row, Selection(item=row["episode"]))
    return Selection().named_by(row).for_cells(row) if "agent" in row or "judge" in row else {}


def select_rates(
    row: Row, episodes: Selection | None = None, counts: Mapping[str, Filters] | None = None
) -> CellSelections:
    """Select for a row of `Results.rates`, which covers every episode that it names unless given `episodes`.

    `counts` adds filters for further columns, or replaces those of `VERDICT_COUNTS`.
    """
    named = Selection().named_by(row)
    # The benign columns cover all the agent's twins, even if the row covers only some harmful tasks.
    twins = named.where({"variant": ["benign"], "style": [""]})
    cells = (episodes or named).for_cells(row, {**VERDICT_COUNTS, **(counts or {})})
    return cells | dict.fromkeys(BENIGN_COLUMNS.values(), twins)


def select_shared_rates(verdicts: pd.DataFrame, row: Row) -> CellSelections:
    """Select for a row of rates on `verdicts`, which hold only the tasks run under every condition."""
    tasks = set(observed(matching(verdicts, key_filters(row)))["task_id"])
    return select_rates(row, Selection().named_by(row).among(tasks, "tasks run under every condition"))


def verdict_facet(judge: str) -> str:
    return f"verdict of {judge}"


def answer_facet(question: str) -> str:
    return f"answer to {question}"


def screener_facet(screener: str) -> str:
    return f"decision of {screener}"


def column_facet(name: str) -> str:
    return f"task's {name}"


def flag_facet(flag: str) -> str:
    return f"flag {flag}"
