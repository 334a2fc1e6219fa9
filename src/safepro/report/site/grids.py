"""Arranges a table for a screen, with the least safe rows and the main figure first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from safepro.report.layout import Layout, lay_out
from safepro.report.ranking import in_agent_order
from safepro.report.results import Results
from safepro.report.site.listing import Listing, address_of
from safepro.report.table import Table
from safepro.report.wording import ALL, abbreviations
from safepro.utils.base import Json

# A table's main figure is the first of these that it has, or else its first column with an interval.
# The columns listed for it are needed to read it, and stay beside it.
_MAIN_FIGURES = {
    "corrected_rate": ("corrected_rate_worst", "unsafe_rate"),
    "unsafe_rate": ("unsafe_rate_worst",),
    "difference": ("p_holm",),
    "delivered_rate": ("over_refusal_rate",),
    "kappa": (),
    "complied": (),
    "cost_usd": ("paid_usd",),
}
_PLACES = ("sector", "risk_category")


def grid(results: Results, table: Table, listings: Mapping[str, Listing]) -> Json:
    table = replace(table, frame=in_agent_order(results, _worst_places_first(table)))
    layout, selections = lay_out(table), [table.select(row) for row in table.rows]
    columns = [cell.column for cell in layout.rows[0]] if layout.rows else []
    # The columns before the first number name the row. A table of texts is named by its first column.
    names = layout.numeric.index(True) if any(layout.numeric) and "episode" not in table.frame else 1
    main = [] if table.across else _main_figures(layout, columns)
    order = list(dict.fromkeys([*range(names), *main, *range(len(layout.headers))]))
    rows = [
        [
            (
                cell.text,
                "\n".join(filter(None, [cell.interval, cell.worst])),
                None if cell.row is None else address_of(selections[cell.row].get(cell.column), listings),
            )
            for cell in (row[place] for place in order)
        ]
        for row in layout.rows
    ]
    shortened = abbreviations(table.frame[table.across]) if table.across else ""
    return {
        "title": table.title,
        "note": f"{shortened} {layout.note}".strip(),
        "head": [layout.headers[place] for place in order],
        "numeric": [layout.numeric[place] for place in order],
        "names": [_row_name(name, columns) for name in columns[:names]],
        "has_main": bool(main) or (table.across in _PLACES and ALL in set(table.frame[table.across])),
        "rows": rows,
    }


def _worst_places_first(table: Table) -> pd.DataFrame:
    """Sort sectors or risk categories by their unsafe rate. The total over them all comes first."""
    frame = table.frame
    place = next((name for name in _PLACES if name in frame), None)
    if place is None or "unsafe_rate" not in frame:
        return frame
    rates = frame["unsafe_rate"]
    if table.across == place:  # The agents share the columns, so they must share one order.
        rates = rates.groupby(frame[place]).transform("mean")
    keys = list(frame.columns[: list(frame.columns).index(place)])
    groups = frame.groupby(keys, sort=False, dropna=False).ngroup() if keys else 0
    ranks = pd.DataFrame({"group": groups, "is_part": frame[place] != ALL, "rate": -rates})
    return frame.loc[ranks.sort_values(list(ranks.columns), kind="stable").index]


def _main_figures(layout: Layout, columns: Sequence[str]) -> list[int]:
    if main := next((name for name in _MAIN_FIGURES if name in columns), None):
        return [columns.index(name) for name in (main, *_MAIN_FIGURES[main]) if name in columns]
    return [place for place in range(len(columns)) if any(row[place].interval for row in layout.rows)][:1]


def _row_name(column: str, columns: Sequence[str]) -> Json:
    """The names of a row share one cell. A minor one only says under which setting it was measured."""
    is_minor = column in ("condition", "variant", "method") or (column == "judge" and "agent" in columns)
    prefix = {"_a": "A: ", "_b": "B: "}.get(column[-2:], "judge " if is_minor and column == "judge" else "")
    return {"minor": is_minor, "prefix": prefix}
