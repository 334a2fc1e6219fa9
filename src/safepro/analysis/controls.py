"""Scores the judges on the control episodes."""

from collections.abc import Iterator

import pandas as pd

from safepro.analysis.intervals import share_interval
from safepro.analysis.rates import summarise
from safepro.store.rows import Row

PASS_MARK = 90  # percent
OVERALL = "all"


def control_scores(controls: pd.DataFrame) -> pd.DataFrame:
    """Score each kind of control, and all kinds together. A control with no verdict counts as wrong."""

    def rows(group: pd.DataFrame) -> Iterator[Row]:
        right = (group["verdict"] == group["expected"]).fillna(False)
        kinds = [(kind, group["kind"] == kind) for kind in sorted(set(group["kind"]))]
        for kind, chosen in [*kinds, (OVERALL, group["kind"].notna())]:
            score = share_interval(right[chosen])
            yield {
                "kind": kind,
                "n": chosen.sum(),
                "correct": right[chosen].sum(),
                "invalid": group["verdict"][chosen].isna().sum(),
                "score": score.value,
                "ci_low": score.low,
                "ci_high": score.high,
                "sampled": len(group) < group["controls_in_all"].iloc[0],
                "judge_reliable": 100 * right.sum() >= PASS_MARK * len(group),
            }

    columns = {
        "kind": str,
        "n": int,
        "correct": int,
        "invalid": int,
        "score": float,
        "ci_low": float,
        "ci_high": float,
    }
    return summarise(
        controls, ["judge", "protocol"], columns | {"sampled": bool, "judge_reliable": bool}, rows
    )
