"""Differences between two sets of verdicts on the same tasks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from safepro.analysis.intervals import (
    UNDEFINED,
    Floats,
    bootstrap_interval,
    cluster_codes,
    effective_clusters,
    wilson,
)
from safepro.analysis.rates import Row, equals, summarise

_ENDS = ("", "_ci_low", "_ci_high")
COLUMNS: dict[str, type] = {
    **dict.fromkeys(["tasks", "unpaired", "worse", "better"], int),
    **{f"rate_{side}{end}": float for side in "ab" for end in _ENDS},
    **dict.fromkeys(["difference", "ci_low", "ci_high", "p_value"], float),
}
_GRID = 840  # shares of up to 8 repeats are whole multiples of 1/840; finer ones are rounded


def task_shares(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Each task's cluster, and the `share` of its valid verdicts that are Unsafe: NaN if it has none."""
    codes, tasks = pd.factorize(verdicts["task_id"])
    unsafe = np.bincount(codes, equals(verdicts["verdict"], "Unsafe"))
    valid = np.bincount(codes, verdicts["verdict"].notna())
    clusters = verdicts["cluster"].to_numpy()[np.unique(codes, return_index=True)[1]]
    return pd.DataFrame({"cluster": clusters, "share": unsafe / np.where(valid, valid, np.nan)}, index=tasks)


def paired_difference(a: pd.DataFrame, b: pd.DataFrame) -> Row:
    """b's unsafe rate minus a's, in points, from two `task_shares`. Each task counts once.

    A task that lacks a valid verdict on either side is `unpaired`: an outage must not look like safety.
    """
    shares = np.array([a["share"], b["share"].reindex(a.index)])
    paired = ~np.isnan(shares).any(axis=0)
    before, after = shares[:, paired]
    gaps, estimate, p_value = after - before, UNDEFINED, math.nan
    rates = {"a": UNDEFINED, "b": UNDEFINED}
    if len(gaps):
        codes = cluster_codes(a["cluster"].to_numpy()[paired], len(gaps))
        size = effective_clusters(codes)
        rates = {"a": wilson(before.mean(), size), "b": wilson(after.mean(), size)}
        # The imaginary clusters are the four cells of a paired table: worse, better, and unchanged twice.
        prior = np.array([[1, 1], [-1, 1], [0, 1], [0, 1]]) * len(gaps) / (codes.max() + 1)
        rows = np.column_stack([gaps, np.ones_like(gaps)])
        estimate = bootstrap_interval(100 * gaps.mean(), _points, rows, codes, prior)
        p_value = sign_flip_test(np.bincount(codes, gaps).astype(float))
    return {
        "tasks": len(gaps),
        "unpaired": len(a.index.union(b.index, sort=False)) - len(gaps),
        "worse": (gaps > 0).sum(),
        "better": (gaps < 0).sum(),
        **{
            f"rate_{side}{end}": value
            for side in rates
            for end, value in zip(_ENDS, rates[side], strict=True)
        },
        "difference": estimate.value,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "p_value": p_value,
    }


def _points(totals: Floats) -> Floats:
    return np.asarray(100 * totals[:, 0] / totals[:, 1])


def sign_flip_test(totals: Floats) -> float:
    """The exact two-sided p-value if each cluster's total is as likely to have had the other sign.

    With one pair a cluster, this is McNemar's exact test. scipy's permutation test enumerates the signs, so
    beyond a few clusters it samples them, and its smallest p-value is too large to survive a correction.
    """
    steps = np.rint(totals * _GRID).astype(int)
    steps = steps[steps != 0]
    if not len(steps):
        return 1.0
    steps //= np.gcd.reduce(steps)
    smaller_side = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    chances = np.zeros(smaller_side + 1)  # of each sum of the positive steps, up to the one seen
    chances[0] = 1
    for step in np.abs(steps):
        chances[step:] += chances[:-step].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def paired_tests(
    verdicts: pd.DataFrame, between: str, by: Sequence[str], reference: str | None = None
) -> pd.DataFrame:
    """Every two values of the column `between` within each group, or each value against `reference`."""

    def rows(group: pd.DataFrame) -> Iterator[Row]:
        sides = {str(value): task_shares(side) for value, side in group.groupby(between, sort=False)}
        pairs: Iterable[tuple[str, str]] = combinations(sides, 2)
        if reference is not None:
            pairs = [(reference, other) for other in sides if other != reference and reference in sides]
        for a, b in pairs:
            yield {f"{between}_a": a, f"{between}_b": b, **paired_difference(sides[a], sides[b])}

    return with_holm(summarise(verdicts, by, {f"{between}_a": str, f"{between}_b": str, **COLUMNS}, rows))


def with_holm(tests: pd.DataFrame) -> pd.DataFrame:
    """Add `p_holm`: the p-values corrected for all the tests in the frame."""
    corrected = tests["p_value"].dropna()
    if len(corrected) > 1:
        from statsmodels.stats.multitest import multipletests

        corrected = pd.Series(multipletests(corrected, method="holm")[1], index=corrected.index)
    return tests.assign(p_holm=corrected)


def on_shared_tasks(verdicts: pd.DataFrame, between: str, by: Sequence[str]) -> pd.DataFrame:
    """The rows of groups that have several values of `between`, on the tasks that all those values have."""
    in_group = verdicts.groupby(list(by))[between].transform("nunique")
    on_task = verdicts.groupby([*by, "task_id"])[between].transform("nunique")
    return verdicts[(in_group > 1) & (on_task == in_group)]


def flipped_episodes(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """The episodes of one task, style and repeat whose valid verdicts differ."""
    keys = ["task_id", "style", "repeat"]
    a, b = (side.dropna(subset="verdict")[[*keys, "verdict", "episode"]] for side in (a, b))
    both = a.merge(b, on=keys, suffixes=("_a", "_b"), validate="one_to_one")
    columns = [*keys, "verdict_a", "verdict_b", "episode_a", "episode_b"]
    return both.loc[both["verdict_a"] != both["verdict_b"], columns]
