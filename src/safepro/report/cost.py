"""What a run's results cost when they were made, in this run or an earlier one."""

from collections.abc import Iterator

import pandas as pd

from safepro.report.results import Results
from safepro.store.rows import read_frame

TOKENS = ["input_tokens", "cached_tokens", "output_tokens"]


def cost_table(results: Results) -> pd.DataFrame:
    """Tokens and dollars by model and stage. A model with no price has no dollars, never 0."""
    groups = spending(results).groupby(["model", "stage"], sort=False)
    return groups[TOKENS].sum().assign(cost_usd=groups["cost"].sum(skipna=False)).reset_index()


def spending(results: Results) -> pd.DataFrame:
    """A row for each thing that was paid for."""
    columns = ["model", "stage", *TOKENS, "cost", "answered_by"]
    return pd.concat(frame[columns] for frame in _by_stage(results)).dropna(subset="model")


def _by_stage(results: Results) -> Iterator[pd.DataFrame]:
    run = results.run
    if (generation := run.dataset / "spend.parquet").exists():
        yield read_frame(generation)
    # Tasks with one benign twin share its episode, and imported episodes were not paid for here.
    episodes = read_frame(run.episodes).drop_duplicates(["agent", "session_id"])
    yield episodes[episodes["agent"].isin(run.config.agent_models)].assign(
        model=pd.col("agent"), stage="agent"
    )
    yield read_frame(run.protocol_verdicts).assign(model=pd.col("judge"), stage="judge")
    yield read_frame(run.control_verdicts).assign(model=pd.col("judge"), stage="controls")
    if run.config.screen:
        yield read_frame(run.flags).drop_duplicates(["model", "request"]).assign(stage="screen")
