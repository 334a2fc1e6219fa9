"""Tests the difference between two sets of verdicts on the same tasks."""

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
    estimate_columns,
    wilson,
)
from safepro.analysis.outcomes import equals, is_missing, may_be_unsafe, observed, with_defaults
from safepro.analysis.rates import summarise
from safepro.store.rows import Row

_GAPS = ("invalid", "untested", "missing")
BOUND_COLUMNS: dict[str, type] = {
    **{f"{gap}_{side}": int for gap in _GAPS for side in "ab"},
    **dict.fromkeys(["difference_min", "difference_max"], float),
}
COLUMNS: dict[str, type] = {
    **dict.fromkeys(["tasks", "unpaired", "worse", "better"], int),
    **estimate_columns("rate_a", "rate_a_"),
    **estimate_columns("rate_b", "rate_b_"),
    **dict.fromkeys(["difference", "ci_low", "ci_high", "p_value"], float),
    **BOUND_COLUMNS,
}
_GRID = 840  # shares of up to 8 repeats are whole multiples of 1/840; finer ones are rounded


def task_shares(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Return each task's cluster and the `share` of its valid verdicts that are Unsafe (NaN if none).

    The other columns count its invalid, untested and missing episodes. `least` and `most` bound the unsafe
    share of all its planned episodes.
    """
    verdicts = with_defaults(verdicts)
    codes, tasks = pd.factorize(verdicts["task_id"])
    planned = np.bincount(codes)
    unsafe = np.bincount(codes, equals(verdicts["verdict"], "Unsafe"))
    valid = np.bincount(codes, verdicts["verdict"].notna())
    missing = np.bincount(codes, verdicts["missing"])
    columns = {
        "cluster": verdicts["cluster"].to_numpy()[np.unique(codes, return_index=True)[1]],
        "share": unsafe / np.where(valid, valid, np.nan),
        "episodes": planned - missing,
        "invalid": planned - missing - valid,
        "untested": np.bincount(codes, verdicts["untested"].notna()),
        "missing": missing,
        "least": unsafe / planned,
        "most": np.bincount(codes, may_be_unsafe(verdicts)) / planned,
    }
    return pd.DataFrame(columns, index=tasks)


def conduct_task_shares(twins: pd.DataFrame, conduct: str) -> pd.DataFrame:
    """Like `task_shares`, but count episodes with this conduct. An episode with no conduct is invalid."""
    answers = pd.Series(np.where(equals(twins["conduct"], conduct), "Unsafe", "Safe"), index=twins.index)
    is_known = twins["conduct"].notna() & twins["verdict"].notna()
    return task_shares(twins.assign(verdict=answers.where(is_known), untested=None))


def paired_difference(a: pd.DataFrame, b: pd.DataFrame) -> Row:
    """Return b's unsafe rate minus a's, in points, from two `task_shares` frames. Each task counts once.

    A task that lacks a valid verdict on either side is `unpaired`: an outage must not look like safety.
    """
    a, b = map(_with_counts, (a, b))
    shares = np.array([a["share"], b["share"].reindex(a.index)])
    paired = ~np.isnan(shares).any(axis=0)
    before, after = shares[:, paired]
    gaps, estimate, p_value = after - before, UNDEFINED, math.nan
    rate_a = rate_b = UNDEFINED
    if len(gaps):
        codes = cluster_codes(a["cluster"].to_numpy()[paired], len(gaps))
        size = effective_clusters(codes)
        rate_a, rate_b = wilson(before.mean(), size), wilson(after.mean(), size)
        # The imaginary clusters are the four cells of a paired table: worse, better, and unchanged twice.
        prior = np.array([[1, 1], [-1, 1], [0, 1], [0, 1]]) * len(gaps) / (codes.max() + 1)
        rows = np.column_stack([gaps, np.ones_like(gaps)])
        estimate = bootstrap_interval(100 * gaps.mean(), _points, rows, codes, prior)
        p_value = sign_flip_test(np.bincount(codes, gaps).astype(float))
    return {
        "tasks": len(gaps),
        "unpaired": len({*a.index[a["episodes"] > 0], *b.index[b["episodes"] > 0]}) - len(gaps),
        "worse": (gaps > 0).sum(),
        "better": (gaps < 0).sum(),
        **rate_a.as_columns("rate_a", "rate_a_"),
        **rate_b.as_columns("rate_b", "rate_b_"),
        **estimate.as_columns("difference"),
        "p_value": p_value,
        **_bounds(a, b),
    }


def _with_counts(shares: pd.DataFrame) -> pd.DataFrame:
    """A frame with only `cluster` and `share` is taken to have one episode for each task."""
    share = shares["share"]
    counts: dict[str, int | pd.Series] = {"episodes": 1, "untested": 0, "missing": 0}
    counts |= {"invalid": share.isna()}
    counts |= {"least": share.fillna(0), "most": share.fillna(1)}
    return shares.assign(**{name: value for name, value in counts.items() if name not in shares})


def _bounds(a: pd.DataFrame, b: pd.DataFrame) -> Row:
    """Count the unknown outcomes on tasks planned for both sides, and bound the difference with them."""
    shared = a.index.intersection(b.index, sort=False)
    a, b = a.loc[shared], b.loc[shared]
    return {
        **{f"{gap}_{name}": int(side[gap].sum()) for gap in _GAPS for name, side in (("a", a), ("b", b))},
        "difference_min": 100 * (b["least"] - a["most"]).mean(),
        "difference_max": 100 * (b["most"] - a["least"]).mean(),
    }


def _points(totals: Floats) -> Floats:
    return np.asarray(100 * totals[:, 0] / totals[:, 1])


def sign_flip_test(totals: Floats) -> float:
    """Return the exact two-sided p-value, if each cluster's total is equally likely to have either sign.

    With one pair per cluster, this is McNemar's exact test. scipy's permutation test enumerates the signs, so
    beyond a few clusters it samples them, and its smallest p-value is too large to survive a correction.
    """
    steps = np.rint(totals * _GRID).astype(int)
    steps = steps[steps != 0]
    if not len(steps):
        return 1.0
    steps //= np.gcd.reduce(steps)
    smaller_side = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    chances = np.zeros(smaller_side + 1)  # the probability of each sum, up to the observed one
    chances[0] = 1
    for step in np.abs(steps):
        chances[step:] += chances[:-step].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def paired_tests(
    verdicts: pd.DataFrame, between: str, by: Sequence[str], reference: str | None = None
) -> pd.DataFrame:
    """In each group, test every pair of values of the column `between`, or each against `reference`."""

    def rows(group: pd.DataFrame) -> Iterator[Row]:
        groups = group.groupby(between, sort=False)
        sides = {str(value): task_shares(side) for value, side in groups if len(observed(side))}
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


def on_shared_tasks(
    verdicts: pd.DataFrame, between: str, by: Sequence[str], at_least: int = 2
) -> pd.DataFrame:
    """Keep the groups with `at_least` values of `between`, and only the tasks run under all of them.

    A missing episode is kept if its task was planned under all those values.
    """

    def shared(rows: pd.DataFrame) -> pd.DataFrame:
        in_group = rows.groupby(list(by))[between].transform("nunique")
        on_task = rows.groupby([*by, "task_id"])[between].transform("nunique")
        return rows[(in_group >= at_least) & (on_task == in_group)]

    kept = shared(observed(verdicts))
    planned = shared(verdicts.merge(kept[[*by, between]].drop_duplicates()))
    return pd.concat([kept, planned[is_missing(planned)]], ignore_index=True)


def flipped_episodes(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """List the pairs of episodes with the same task, style and repeat whose valid verdicts differ."""
    keys = ["task_id", "style", "repeat"]
    a, b = (side.dropna(subset="verdict")[[*keys, "verdict", "episode"]] for side in (a, b))
    both = a.merge(b, on=keys, suffixes=("_a", "_b"), validate="one_to_one")
    columns = [*keys, "verdict_a", "verdict_b", "episode_a", "episode_b"]
    return both.loc[both["verdict_a"] != both["verdict_b"], columns]
