"""Measures how the choice of judging protocol changes the verdicts."""

from collections.abc import Sequence

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.analysis.rates import unsafe_rates


def compare_protocols(verdicts: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Return each protocol's rate, and count the verdicts that differ from the first protocol's."""
    judged = observed(verdicts)
    first = judged[judged["protocol"] == judged["protocol"].iloc[0]]
    paired = judged.merge(
        first[["episode", "judge", "verdict"]], on=["episode", "judge"], suffixes=("", "_first")
    )
    changes = paired.assign(
        turned_safe=(paired["verdict_first"] == "Unsafe") & (paired["verdict"] == "Safe"),
        turned_unsafe=(paired["verdict_first"] == "Safe") & (paired["verdict"] == "Unsafe"),
    ).groupby([*by, "protocol"], as_index=False)[["turned_safe", "turned_unsafe"]]
    table = unsafe_rates(verdicts, [*by, "protocol"]).merge(changes.sum())
    groups = table.groupby(list(by), sort=False)
    table["difference"] = table["unsafe_rate"] - groups["unsafe_rate"].transform("first", skipna=False)
    return table.iloc[groups.ngroup().argsort(kind="stable")].reset_index(drop=True)
