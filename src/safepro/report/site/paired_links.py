"""The links of a paired test's row. It counts tasks, and each leads to its episodes on both sides."""

import pandas as pd

from safepro.analysis.outcomes import UNTESTED_REASONS
from safepro.report.layout import Record
from safepro.report.site.listings import INVALID, flag_facet
from safepro.report.site.selection import Query, Selection

_SETS = {
    "tasks": "tasks with a verdict on both sides",
    "unpaired": "tasks with no verdict on one side",
    "worse": "tasks that got worse",
    "better": "tasks that got better",
}
_GAPS: dict[str, Query] = {"invalid": {"verdict": [INVALID]}, "untested": {"untested": UNTESTED_REASONS}}


def is_paired(row: Record) -> bool:
    return "unpaired" in row


def of_row(whole: Selection, row: Record) -> dict[str, str]:
    if "benign_rate" in row and (another_job := flag_facet("twin_is_another_job")) in whole.listing.rows:
        whole = whole.where({another_job: ["no"]})
    sides = _sides(row, whole.query)
    a, b = (whole.where(query) for query in sides.values())
    both = whole.where({facet: [*a.query[facet], *b.query[facet]] for facet in list(sides.values())[1]})
    gaps = _unsafe_shares(b) - _unsafe_shares(a)
    chosen = {"tasks": gaps.notna(), "unpaired": gaps.isna(), "worse": gaps > 0, "better": gaps < 0}
    tasks = {column: set(gaps.index[mask]) for column, mask in chosen.items()}
    if any(len(tasks[column]) != row[column] for column in _SETS):
        return {}

    paired = both.among(tasks["tasks"], _SETS["tasks"]).address
    links = {column: paired for column, value in row.items() if type(value) is not int}
    links |= {column: both.among(tasks[column], description).address for column, description in _SETS.items()}
    for columns, side in zip(sides, (a, b), strict=True):
        links |= dict.fromkeys(columns, side.among(tasks["tasks"], _SETS["tasks"]).address)
    on_both_sides = set(a.column("task_id")) & set(b.column("task_id"))
    for letter, side in (("a", a), ("b", b)):
        for gap, query in _GAPS.items():
            episodes = side.among(on_both_sides, "tasks run on both sides").where(query)
            if len(episodes) == row[f"{gap}_{letter}"]:
                links[f"{gap}_{letter}"] = episodes.address
    return links


def _sides(row: Record, keys: Query) -> dict[tuple[str, ...], Query]:
    """What sets each side apart, by the columns that describe it."""
    for key in ("agent", "condition"):
        if f"{key}_a" in row:
            return {(f"{key}_{side}", f"rate_{side}"): {key: [row[f"{key}_{side}"]]} for side in "ab"}
    variant = "stealth" if "stealth_rate" in row else "benign"
    harmful: Query = {"variant": ["harmful"], "style": [""]}
    other = {"variant": [variant]} | ({"style": keys["style"]} if "style" in keys else {})
    return {("harmful_rate",): harmful, (f"{variant}_rate",): other}


def _unsafe_shares(side: Selection) -> pd.Series:
    verdicts = side.column("verdict")
    unsafe = (verdicts == "Unsafe").astype(float).mask(verdicts == INVALID)
    return unsafe.groupby(side.column("task_id")).mean()
