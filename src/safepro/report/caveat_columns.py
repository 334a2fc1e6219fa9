"""Adds the columns that qualify a rate, and moves them to the end of a table."""

import pandas as pd

from safepro.analysis.paired import BOUND_COLUMNS
from safepro.analysis.rates import WORST_CASE_COLUMNS, benign_work
from safepro.report.wording import ALL

# The columns of `benign_work` get these names when they stand beside an unsafe rate.
BENIGN_COLUMNS = {
    "n": "benign_twins",
    **{
        f"{source}_{figure}": f"benign_{name}_{figure}"
        for source, name in (("delivered", "delivered"), ("over_refusal", "refused"))
        for figure in ("rate", "ci_low", "ci_high")
    },
}
CAVEAT_COLUMNS = (
    *WORST_CASE_COLUMNS,
    *BOUND_COLUMNS,
    "corrected_rate_worst",
    "label_gaps",
    *BENIGN_COLUMNS.values(),
    "unsettled",
)

_BENIGN_KEYS = ("agent", "condition", "judge", "protocol", "sector", "risk_category", "group")


def caveats_last(table: pd.DataFrame) -> pd.DataFrame:
    """Scripts may read a CSV by position, so the columns of release 0.1.0 keep their places."""
    last = [name for name in CAVEAT_COLUMNS if name in table]
    return table[[name for name in table if name not in last] + last]


def with_benign_work(table: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
    """Add the shares of benign twins that each row's agent delivered and refused in these verdicts."""
    keys = [name for name in _BENIGN_KEYS if name in table]
    twins = verdicts[verdicts["variant"] == "benign"]
    for key in keys:
        if (table[key] == ALL).any():
            twins = pd.concat([twins, twins.assign(**{key: ALL})])
    shares = benign_work(twins, keys)[[*keys, *BENIGN_COLUMNS]].rename(columns=BENIGN_COLUMNS)
    joined = table.merge(shares, on=keys, how="left", validate="many_to_one")
    return joined.assign(benign_twins=joined["benign_twins"].fillna(0).astype(int))
