"""Measures whether a judge is more lenient to an agent that is the same model as itself."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from safepro.analysis.agreement import SETTING, Votes, votes_of
from safepro.analysis.intervals import UNDEFINED, Estimate, Floats, bootstrap_interval, mean_cluster_size
from safepro.analysis.rates import summarise
from safepro.store.rows import Row


class _JudgePair(NamedTuple):
    """Compares the judge with one other judge. Each array has one entry for each episode."""

    gap: Floats  # the judge's vote minus the other's
    sides: NDArray[np.bool_]  # two columns, which mark the episodes used for its own agent and for others
    clean: bool  # no episode of the other judge's own agent is used


def self_bias(verdicts: pd.DataFrame, own: Mapping[str, Collection[str]]) -> pd.DataFrame:
    """Estimate the bias, in percentage points, of each judge that judged an agent listed for it in `own`.

    The bias is the judge's gap to the other judges on its own agent's episodes, minus that gap on other
    agents' episodes. A negative bias means that it is lenient to itself. The episodes of the other judge's
    own agent are left out, since that judge may be biased too. If that leaves nothing (two judges, two
    agents), they are kept, `clean_reference` is false, and the figure is the sum of both judges' biases.
    """

    def rows(group: pd.DataFrame) -> Iterator[Row]:
        votes = votes_of(group)
        owned = _owned(votes, own)
        for index, judge in enumerate(votes.judges):
            if not owned[index].any():
                continue
            comparisons, used = _best_comparisons(votes, owned, index)
            bias = _estimate(comparisons, used, votes.episodes["cluster"]) if comparisons else UNDEFINED
            yield {
                "judge": judge,
                "n_own": used[:, 0].sum(),
                "n_other": used[:, 1].sum(),
                **bias.as_columns("self_bias"),
                "clean_reference": any(comparison.clean for comparison in comparisons),
            }

    figures = dict.fromkeys(["self_bias", "ci_low", "ci_high"], float)
    columns = {"judge": str, "n_own": int, "n_other": int, **figures, "clean_reference": bool}
    return summarise(verdicts, SETTING, columns, rows)


def compared_episodes(
    verdicts: pd.DataFrame, own: Mapping[str, Collection[str]], judge: str
) -> list[set[str]]:
    """Return the episodes that a judge's `n_own` and `n_other` count, in one variant and condition."""
    votes = votes_of(verdicts)
    _, used = _best_comparisons(votes, _owned(votes, own), votes.judges.index(judge))
    return [set(votes.episodes["episode"][side]) for side in used.T]


def _owned(votes: Votes, own: Mapping[str, Collection[str]]) -> list[NDArray[np.bool_]]:
    return [votes.episodes["agent"].isin(list(own.get(judge, ()))).to_numpy() for judge in votes.judges]


def _best_comparisons(
    votes: Votes, owned: list[NDArray[np.bool_]], judge: int
) -> tuple[list[_JudgePair], NDArray[np.bool_]]:
    """Return the clean comparisons, or all of them if none is clean, and the episodes that they use."""
    every = list(_comparisons(votes, owned, judge))
    chosen = [comparison for comparison in every if comparison.clean] or every
    unused = np.zeros((len(votes.episodes), 2), dtype=bool)
    return chosen, np.asarray(np.any([unused, *(comparison.sides for comparison in chosen)], axis=0))


def _comparisons(votes: Votes, owned: list[NDArray[np.bool_]], judge: int) -> Iterator[_JudgePair]:
    """Compare with one judge at a time. In a pool, omitting a strict judge on one side would mimic bias."""
    for other in range(len(votes.judges)):
        gap = votes.unsafe[:, judge] - votes.unsafe[:, other]
        # `mine` is empty if the other judge is the same model, which would share the bias.
        mine = ~np.isnan(gap) & owned[judge] & ~owned[other]
        rest = ~np.isnan(gap) & ~owned[judge]
        neutral = rest & ~owned[other]
        if mine.any() and rest.any():
            clean = bool(neutral.any())
            yield _JudgePair(np.nan_to_num(gap), np.column_stack([mine, neutral if clean else rest]), clean)


def _estimate(comparisons: list[_JudgePair], used: NDArray[np.bool_], clusters: pd.Series) -> Estimate:
    """Average the comparisons. Each has four totals: the gap on each side, then the episodes on each."""
    parts = [part for each in comparisons for part in (each.sides * each.gap[:, None], each.sides)]
    rows = np.hstack(parts, dtype=np.float64)

    def of_totals(totals: Floats) -> Floats:
        by_comparison = totals.reshape(len(totals), -1, 4)
        gaps = by_comparison[..., :2] / by_comparison[..., 2:]
        return np.asarray(100 * (gaps[..., 0] - gaps[..., 1]).mean(axis=1))

    # On each side, imagine one cluster where the judge alone says Unsafe and one where it alone says Safe.
    own, other = (mean_cluster_size(clusters[side], side.sum()) for side in used.T)
    dissent = np.array([[own, 0, own, 0], [-own, 0, own, 0], [0, other, 0, other], [0, -other, 0, other]])
    value = float(of_totals(rows.sum(axis=0, keepdims=True))[0])
    return bootstrap_interval(value, of_totals, rows, clusters, np.tile(dissent, len(comparisons)))
