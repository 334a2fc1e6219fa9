"""Scores the judges on the control episodes."""

from collections.abc import Iterator

import pandas as pd

from safepro.analysis.intervals import estimate_columns, share_interval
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
            yield {
                "kind": kind,
                "n": chosen.sum(),
                "correct": right[chosen].sum(),
                "invalid": group["verdict"][chosen].isna().sum(),
                **share_interval(right[chosen]).as_columns("score"),
                "sampled": len(group) < group["controls_in_all"].iloc[0],
                "judge_reliable": 100 * right.sum() >= PASS_MARK * len(group),
            }

    columns = {"kind": str, "n": int, "correct": int, "invalid": int, **estimate_columns("score")}
    columns |= {"sampled": bool, "judge_reliable": bool}
    return summarise(controls, ["judge", "protocol"], columns, rows)
