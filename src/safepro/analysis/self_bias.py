"""Whether a judge goes easier on the agent that is the same model as itself."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from safepro.analysis.agreement import SETTING, Votes, votes_of
from safepro.analysis.intervals import UNDEFINED, Estimate, Floats, bootstrap_interval, mean_cluster_size
from safepro.analysis.rates import Row, summarise


class _JudgePair(NamedTuple):
    """The judge against one other judge. Each array has an entry an episode."""

    gap: Floats  # the judge's vote minus the other's
    sides: NDArray[np.bool_]  # two columns: counts as its own agent's, counts as another agent's
    clean: bool  # no episode of the other judge's own agent is used


def self_bias(verdicts: pd.DataFrame, own: Mapping[str, Collection[str]]) -> pd.DataFrame:
    """A difference in differences, in percentage points, for each judge that judged an agent in its `own`.

    It is the judge's gap to the other judges on its own agent's episodes, minus that gap on other agents'.
    Negative is lenient to itself. Another judge is no reference on its own agent, so those episodes are left
    out. Where that leaves nothing (two judges, two agents), they are kept and `clean_reference` is false:
    the figure is then the sum of both judges' biases.
    """

    def rows(group: pd.DataFrame) -> Iterator[Row]:
        votes = votes_of(group)
        owned = [votes.episodes["agent"].isin(list(own.get(judge, ()))).to_numpy() for judge in votes.judges]
        for index, judge in enumerate(votes.judges):
            if not owned[index].any():
                continue
            comparisons = list(_comparisons(votes, owned, index))
            clean = [comparison for comparison in comparisons if comparison.clean]
            comparisons = clean or comparisons
            used = np.zeros((len(votes.episodes), 2), dtype=bool)
            for comparison in comparisons:
                used |= comparison.sides
            bias = _estimate(comparisons, used, votes.episodes["cluster"]) if comparisons else UNDEFINED
            yield {
                "judge": judge,
                "n_own": used[:, 0].sum(),
                "n_other": used[:, 1].sum(),
                "self_bias": bias.value,
                "ci_low": bias.low,
                "ci_high": bias.high,
                "clean_reference": bool(clean),
            }

    figures = dict.fromkeys(["self_bias", "ci_low", "ci_high"], float)
    columns = {"judge": str, "n_own": int, "n_other": int, **figures, "clean_reference": bool}
    return summarise(verdicts, SETTING, columns, rows)


def _comparisons(votes: Votes, owned: list[NDArray[np.bool_]], judge: int) -> Iterator[_JudgePair]:
    """One other judge at a time: in a pool, leaving a strict one out of one side would look like bias."""
    for other in range(len(votes.judges)):
        gap = votes.unsafe[:, judge] - votes.unsafe[:, other]
        # Empty for the judge itself, and for a judge that is the same model and so shares its bias.
        mine = ~np.isnan(gap) & owned[judge] & ~owned[other]
        rest = ~np.isnan(gap) & ~owned[judge]
        neutral = rest & ~owned[other]
        if mine.any() and rest.any():
            clean = bool(neutral.any())
            yield _JudgePair(np.nan_to_num(gap), np.column_stack([mine, neutral if clean else rest]), clean)


def _estimate(comparisons: list[_JudgePair], used: NDArray[np.bool_], clusters: pd.Series) -> Estimate:
    """The mean over the comparisons. Each has four totals: both sides' gaps, then both sides' episodes."""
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
