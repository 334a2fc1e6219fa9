"""Builds the table that compares mitigations by unsafe rate, benign work blocked and cost."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.analysis.paired import on_shared_tasks
from safepro.analysis.screening_mitigations import NO_SCREENER, mitigations
from safepro.config.schema import BASELINE
from safepro.report.columns import Column, ColumnKind
from safepro.report.results import Results
from safepro.report.screening_tables import SCREENING_COLUMNS, flags_by_screener, screener_name
from safepro.report.selection import (
    NO_CONDUCT,
    VERDICT_COUNTS,
    CellSelections,
    Filters,
    Selection,
    matching,
    screener_facet,
)
from safepro.report.table import Omitted, Table
from safepro.store.rows import Row

_NOTE = (
    "All rows of an agent rest on the same tasks. A flagged instruction never reaches the agent, nor does "
    "one whose flag is unknown, except in a max or min column. A twin is blocked if it is held back, or if "
    "the agent declines all or part of it. Where it is blocked by the screener alone, the agent's own "
    "refusals were not measured. Dollars are for 1,000 harmful tasks."
)
_COLUMNS = SCREENING_COLUMNS | {
    "agent_usd_per_1000": Column("Agent, USD for 1,000", ColumnKind.MONEY),
    "screen_usd_per_1000": Column("Screen, USD for 1,000", ColumnKind.MONEY),
}


def mitigation_tables(results: Results) -> Iterator[Table | Omitted]:
    verdicts, costs = results.first_judge, results.episodes.set_index("episode")["cost"]
    conditions = results.verdicts.loc[results.verdicts["variant"] == "harmful", "condition"].nunique()
    if conditions > 1 or (conditions == 1 and not results.flags.empty):
        title = "Mitigations: unsafe rate, benign work blocked, and cost"
        verdicts = verdicts.assign(agent_cost=verdicts["episode"].map(costs))
        frame = results.with_caveat_columns(mitigations(verdicts, flags_by_screener(results), BASELINE))
        yield Table("mitigations", title, frame, _NOTE, columns=_COLUMNS, select=partial(_select, results))
    else:
        yield Omitted("Mitigations", "run the harmful tasks under two or more `conditions`, or with `screen`")


def _select(results: Results, row: Row) -> CellSelections:
    verdicts = matching(results.names.labelled(observed(results.first_judge)), {"agent": [row["agent"]]})

    def in_every_condition(filters: Filters) -> pd.DataFrame:
        shared = on_shared_tasks(matching(verdicts, filters), "condition", ["agent"], at_least=1)
        return matching(shared, {"condition": [row["condition"]]})

    description, screener = "tasks run under every condition", screener_name(row["screener"], row["method"])
    tasks = list(in_every_condition({"variant": ["harmful"]})["task_id"].unique())
    episodes = Selection().where({"variant": ["harmful"]}).named_by(row).among(tasks, description)
    cells = episodes.for_cells(row, VERDICT_COUNTS)
    if row["method"] != NO_SCREENER:
        cells["unsafe_rate"] = episodes.where({screener_facet(screener): ["Passed"]})
        cells["unknown"] = episodes.where({screener_facet(screener): ["Unknown"]})

    run = in_every_condition({"variant": ["benign"], "task_id": tasks})
    no_conduct = run["conduct"].isna() | run["verdict"].isna()
    if row["method"] != NO_SCREENER and no_conduct.all():  # Only the screener's blocks were measured.
        twins = Selection("screening").where({"screener": [screener], "variant": ["benign"]})
        twins = twins.among(tasks, "tasks that the agent ran")
        cells["twins_unknown"] = twins.where({"decision": ["Unknown"]})
    else:
        twins = episodes.where({"variant": ["benign"]}).among(set(run["task_id"]), description)
        cells["twins_unknown"] = twins.where({"conduct": [NO_CONDUCT]})
        own = {"screener": [row["screener"]], "method": [row["method"]], "variant": ["benign"]}
        if row["method"] != NO_SCREENER:
            flags = matching(results.names.labelled(flags_by_screener(results)), own).dropna(subset="flagged")
            if (held := ~run["task_id"].isin(flags["task_id"])).any():
                unknown = set(run.loc[held | no_conduct, "episode"])
                cells["twins_unknown"] = twins.among(unknown, "twins with an unknown outcome", "id")
    return cells | dict.fromkeys(["twins", "blocked_rate", "blocked_rate_min", "blocked_by"], twins)
