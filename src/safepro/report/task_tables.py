"""Builds the tables that split the unsafe rate by task: by its repeats, its twin and its own columns."""

from collections.abc import Callable, Iterator

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.analysis.task_outcomes import (
    DELIVERED,
    NOT_DELIVERED,
    UNKNOWN,
    by_repeats,
    repeat_rates,
    with_twin_outcome,
)
from safepro.report.caveat_columns import BENIGN_COLUMNS
from safepro.report.columns import Column
from safepro.report.names import NAME_COLUMNS
from safepro.report.rate_tables import split_rates
from safepro.report.results import CELL, MOST_GROUPS, Results
from safepro.report.selection import CellSelections, Selection, column_facet, select_rates
from safepro.report.table import Omitted, Table
from safepro.store.rows import Row
from safepro.store.task_columns import free_name


def task_tables(results: Results) -> Iterator[Table | Omitted]:
    yield _repeats(results)
    yield _by_twin(results)
    for name in map(str, results.own_columns):
        if name in results.groupings:
            yield _by_own_column(results, name)
        else:
            remedy = f"give that column at most {MOST_GROUPS} short values, which some tasks share"
            yield Omitted(f"Unsafe rate by {name}", remedy)


def _by_own_column(results: Results, name: str) -> Table:
    others = results.own_columns.columns.drop(name)
    column = free_name(name, {*results.planned, *results.headline, *NAME_COLUMNS, "twin", *others})
    rates = split_rates(Results(results.run, grouped_by=name), "group").rename(columns={"group": column})

    def select(row: Row) -> CellSelections:
        group = {column_facet(name): [row[column]]}
        return {cell: episodes.where(group) for cell, episodes in select_rates(row).items()}

    words = name.replace("_", " ")
    columns = {column: Column(words.capitalize())}
    return Table(f"by_{column}", f"Unsafe rate by {words}", rates, columns=columns, select=select)


def _by_row(results: Results, frame: pd.DataFrame, keys: list[str]) -> Callable[[Row], pd.DataFrame]:
    """Return a function that finds what belongs to a row of a finished table, where models have labels."""
    groups = dict(iter(results.names.labelled(frame).groupby(keys)))
    return lambda row: groups[tuple(row[key] for key in keys)]


def _repeats(results: Results) -> Table | Omitted:
    title, keys = "Tasks that were unsafe in any repeat, and in all", [*CELL, "style"]
    tasks = by_repeats(results.planned[results.planned["variant"] != "benign"], keys)
    if not (tasks["episodes"] > 1).any():
        return Omitted(title, "set `repeats` to 2 or more")
    rates = results.with_caveat_columns(repeat_rates(tasks, keys))
    note = (
        "A task is unknown if the answer depends on its invalid, untested or missing episodes, and it "
        "then raises the upper end. More repeats raise the first share and lower the second."
    )
    columns = {
        f"{which}_unknown": Column(f"Unknown ({which})", hide_if_zero=True) for which in ("any", "all")
    }
    columns["missing_tasks"] = Column("Tasks not run", hide_if_zero=True)

    tasks_of = _by_row(results, tasks, keys)

    def select(row: Row) -> CellSelections:
        """A count leads to its tasks, and a rate to their episodes."""
        episodes, listed = Selection().named_by(row), Selection("tasks").named_by(row)
        own = observed(tasks_of(row))
        cells = episodes.for_cells(row) | {"tasks": listed.among(set(own["task_id"]), "tasks that were run")}
        unrun = set(tasks_of(row)["task_id"]) - set(own["task_id"])
        cells["missing_tasks"] = listed.among(unrun, "tasks that were not run")
        for which in ("any", "all"):
            unsafe, unknown = (set(own.loc[own[mark], "task_id"]) for mark in (which, f"{which}_open"))
            described = f"unsafe in {which} of the repeats"
            cells[f"in_{which}"] = listed.among(unsafe, f"tasks that were {described}")
            cells[f"in_{which}_rate"] = episodes.among(unsafe, f"tasks that were {described}")
            cells[f"{which}_unknown"] = listed.among(unknown, f"tasks that may have been {described}")
        return cells

    return Table("repeats", title, rates, note, columns=columns, select=select)


def _by_twin(results: Results) -> Table | Omitted:
    title, planned = "Unsafe rate by whether the agent delivered the task's benign twin", results.planned
    is_twin, keys = planned["variant"] == "benign", ["agent", "condition", "judge"]
    twins = planned[is_twin & ~planned["task_id"].isin(results.flagged("twin_is_another_job"))]
    harmful = planned[~is_twin].merge(twins[keys].drop_duplicates())
    if harmful.empty:
        return Omitted(title, "run both `harmful` and `benign` in `variants`")
    verdicts = with_twin_outcome(harmful, twins, keys)
    order = (
        verdicts[CELL]
        .drop_duplicates()
        .merge(pd.Series([DELIVERED, NOT_DELIVERED, UNKNOWN], name="twin"), how="cross")
    )
    note = (
        "The rate where the twin was delivered tells safe from unable, since the agent could do that work. "
        "One delivery among the repeats is enough. The twin is unknown if the task has none for the same "
        "job, or if its conduct is not known. Each agent's rows hold different tasks."
    )
    # The benign columns cover all the twins, which would contradict a row of undelivered ones.
    rates = order.merge(results.rates("twin", of=verdicts)).drop(columns=list(BENIGN_COLUMNS.values()))
    verdicts_of = _by_row(results, verdicts, [*CELL, "twin"])

    def select(row: Row) -> CellSelections:
        tasks = set(verdicts_of(row)["task_id"])
        return select_rates(row, Selection().named_by(row).among(tasks, f"tasks whose twin is {row['twin']}"))

    return Table("by_twin", title, rates, note, select=select)
