"""What a run's results cost when they were made, in this run or an earlier one."""

from collections.abc import Iterator

import pandas as pd

from safepro.report.results import Results
from safepro.report.table import Table

TOKENS = ["input_tokens", "cached_tokens", "output_tokens"]


def cost_tables(results: Results) -> Iterator[Table]:
    note = "What the results cost when they were made. A model with no price has no dollars."
    yield Table("cost", "Tokens and dollars by model and stage", cost_table(results), note)


def cost_table(results: Results) -> pd.DataFrame:
    """Tokens and dollars by model and stage. A model with no price has no dollars, never 0."""
    groups = spending(results).groupby(["model", "stage"], sort=False)
    return groups[TOKENS].sum().assign(cost_usd=groups["cost"].sum(skipna=False)).reset_index()


def spending(results: Results) -> pd.DataFrame:
    """A row for each thing that was paid for."""
    columns = ["model", "stage", *TOKENS, "cost", "answered_by"]
    return pd.concat(frame[columns] for frame in _by_stage(results)).dropna(subset="model")


def paid_episodes(results: Results) -> pd.DataFrame:
    """Tasks with one benign twin share its episode. An imported run was paid for each time."""
    episodes = results.episodes
    is_shared = episodes.duplicated(["agent", "session_id"])
    return episodes[~is_shared | episodes["agent"].isin(results.run.config.imports)]


def paid_verdicts(results: Results) -> pd.DataFrame:
    """Episodes that a judge cannot tell apart share its cached reply."""
    stages = [results.protocol_verdicts.assign(stage="judge"), results.controls.assign(stage="controls")]
    verdicts = pd.concat(stages, ignore_index=True)
    if "request" not in verdicts:  # packed by an earlier version
        return verdicts
    return verdicts[verdicts["request"].isna() | ~verdicts.duplicated(["judge", "request"])]


def _by_stage(results: Results) -> Iterator[pd.DataFrame]:
    run = results.run
    if results.generation_spend is not None:
        yield results.generation_spend
    episodes = paid_episodes(results)
    # Imported episodes were not paid for here.
    yield episodes[episodes["agent"].isin(run.config.agent_models)].assign(
        model=pd.col("agent"), stage="agent"
    )
    yield paid_verdicts(results).assign(model=pd.col("judge"))
    if run.config.screen:
        yield results.flags.drop_duplicates(["model", "request"]).assign(stage="screen")
