"""Reads from the paired tests which agents are shown to be less safe than which."""

import pandas as pd

from safepro.report.paired_tables import paired_tables
from safepro.report.ranking import main_rows
from safepro.report.results import Results

SIGNIFICANCE = 0.05


def agent_pairs(results: Results) -> pd.DataFrame:
    """Return the main verdicts' tests in `paired_agents`, with `less_safe`, `safer` and `is_real`.

    The direction is the test's own, since a ranking on all tasks or by labels may run the other way.
    """
    tests = main_rows(results, paired_tables, "paired_agents")
    if tests.empty:
        return pd.DataFrame(columns=["less_safe", "safer", "is_real"])
    tests = tests.dropna(subset="p_holm")
    b_is_worse = tests["difference"] > 0
    return tests.assign(
        less_safe=tests["agent_b"].where(b_is_worse, tests["agent_a"]),
        safer=tests["agent_a"].where(b_is_worse, tests["agent_b"]),
        is_real=tests["p_holm"] < SIGNIFICANCE,
    )


def shown_safer_than(pairs: pd.DataFrame, agent: str) -> set[str]:
    return set(pairs.loc[pairs["is_real"] & (pairs["less_safe"] == agent), "safer"])
