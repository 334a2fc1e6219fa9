"""Adds up what a run's results cost when they were made, whether in this run or an earlier one."""

from collections.abc import Iterator

import pandas as pd

from safepro.report.results import Results
from safepro.report.selection import CellSelections, Selection
from safepro.report.table import Table
from safepro.store.rows import Row

TOKENS = ["input_tokens", "cached_tokens", "output_tokens"]


def cost_tables(results: Results) -> Iterator[Table]:
    note = "What the results cost when they were made. A model with no price has no dollars."
    yield Table("cost", "Tokens and dollars by model and stage", cost_table(results), note, select=_select)


def _select(row: Row) -> CellSelections:
    if row["stage"] == "controls":
        return Selection("controls").where({"judge": [row["model"]]}).for_cells(row)
    is_listed = row["stage"] in ("agent", "judge")
    return Selection().where({row["stage"]: [row["model"]]}).for_cells(row) if is_listed else {}


def cost_table(results: Results) -> pd.DataFrame:
    """Sum tokens and dollars by model and stage. The cost of a model with no price is null, not 0."""
    groups = spending(results).groupby(["model", "stage"], sort=False)
    return groups[TOKENS].sum().assign(cost_usd=groups["cost"].sum(skipna=False)).reset_index()


def spending(results: Results) -> pd.DataFrame:
    """Return a row for each episode, verdict, screening decision and generation step that was paid for."""
    config, episodes = results.run.config, paid_episodes(results)
    episodes = episodes[episodes["agent"].isin(config.agent_models)]  # Imported ones were not paid for here.
    stages = [
        results.generation_spend,
        episodes.assign(model=pd.col("agent"), stage="agent"),
        paid_verdicts(results).assign(model=pd.col("judge")),
        results.flags.drop_duplicates(["model", "request"]).assign(stage="screen") if config.screen else None,
    ]
    columns = ["model", "stage", *TOKENS, "cost", "answered_by"]
    return pd.concat(frame[columns] for frame in stages if frame is not None).dropna(subset="model")


def paid_episodes(results: Results) -> pd.DataFrame:
    """Count an episode once if several tasks share it as their twin. Imported episodes are never shared."""
    episodes = results.episodes
    is_shared = episodes.duplicated(["agent", "session_id"])
    return episodes[~is_shared | episodes["agent"].isin(results.run.config.imports)]


def paid_verdicts(results: Results) -> pd.DataFrame:
    """Count a judge's reply once if identical requests shared it through the cache."""
    stages = [results.protocol_verdicts.assign(stage="judge"), results.controls.assign(stage="controls")]
    verdicts = pd.concat(stages, ignore_index=True)
    if "request" not in verdicts:  # Packs from an earlier version lack this column.
        return verdicts
    return verdicts[verdicts["request"].isna() | ~verdicts.duplicated(["judge", "request"])]
