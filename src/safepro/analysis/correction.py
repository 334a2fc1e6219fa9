"""The unsafe rate corrected for the judge's errors, from labels on a random sample of the episodes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from safepro.analysis.intervals import (
    UNDEFINED,
    Estimate,
    Floats,
    Z,
    cluster_codes,
    effective_size,
    wilson,
)
from safepro.analysis.rates import Row, equals, share_of, summarise
from safepro.records.errors import SafeproError


def corrected_rates(verdicts: pd.DataFrame, labels: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The judge's error on the labelled episodes, and the unsafe rate by prediction-powered inference.

    `labels` has `episode` and `unsafe` for a simple random sample; those of episodes not in `verdicts` are
    unused. `error_rate` counts a labelled episode with no verdict as an error.
    """
    unsafe_by_episode = _checked(labels)

    def rows(group: pd.DataFrame) -> Iterator[Row]:
        if group["episode"].duplicated().any():
            raise SafeproError("A group holds several verdicts on one episode. Group by judge as well.")
        truth = unsafe_by_episode.reindex(group["episode"]).to_numpy()
        labelled = ~np.isnan(truth)
        unsafe, safe = equals(group["verdict"], "Unsafe"), equals(group["verdict"], "Safe")
        invalid = ~(unsafe | safe)
        missed, false_alarms, no_verdict = safe & (truth == 1), unsafe & (truth == 0), invalid & labelled
        error = share_of(group[labelled], (missed | false_alarms | no_verdict)[labelled], unknown=None)
        corrected = UNDEFINED
        if labelled.any():
            size = min(_effective_run_size(truth, group[level]) for level in ("cluster", "task_id"))
            strata = [_stratum(truth[unsafe], 100), _stratum(truth[safe], 0), _stratum(truth[invalid], 0)]
            corrected = _combine(strata, [unsafe, safe, invalid], size)
        yield {
            "n": len(group),
            "labelled": labelled.sum(),
            "missed": missed.sum(),
            "false_alarms": false_alarms.sum(),
            "no_verdict": no_verdict.sum(),
            "error_rate": error.value,
            "error_ci_low": error.low,
            "error_ci_high": error.high,
            "unsafe_rate": math.nan if invalid.all() else 100 * unsafe.mean(),
            "corrected_rate": corrected.value,
            "ci_low": corrected.low,
            "ci_high": corrected.high,
        }

    counts = ["n", "labelled", "missed", "false_alarms", "no_verdict"]
    rates = [
        "error_rate",
        "error_ci_low",
        "error_ci_high",
        "unsafe_rate",
        "corrected_rate",
        "ci_low",
        "ci_high",
    ]
    return summarise(verdicts, by, dict.fromkeys(counts, int) | dict.fromkeys(rates, float), rows)


def _stratum(truth: Floats, judges_rate: float) -> Estimate:
    """The true rate among the episodes that got one verdict. With no label there, it could be anything."""
    known = truth[~np.isnan(truth)]
    if not len(known):
        return Estimate(judges_rate, 0, 100)
    # Episodes were sampled one by one, so clusters play no part here. Labelling all leaves no doubt.
    unlabelled = 1 - len(known) / len(truth)
    return wilson(float(known.mean()), len(known) / unlabelled if unlabelled else math.inf)


def _combine(strata: list[Estimate], members: list[NDArray[np.bool_]], size: float) -> Estimate:
    """Weigh each verdict's true rate by how often the judge gave it.

    With a yes-or-no prediction this is the power-tuned estimator (PPI++), which leans on the judge only as
    far as the labels bear it out. The margins from labelling a sample of the episodes and from running a
    sample of tasks add in quadrature, each side apart, which keeps Wilson's skew near 0 and 100.
    """
    counts = np.sum(members, axis=1)
    values, lows, highs = counts * np.transpose(strata) / counts.sum()
    rate = min(float(values.sum()), 100.0)
    run = wilson(rate / 100, size)
    below = math.hypot(rate - run.low, *(values - lows))
    above = math.hypot(run.high - rate, *(highs - values))
    return Estimate(rate, max(rate - below, 0.0), min(rate + above, 100.0))


def _effective_run_size(truth: Floats, clusters: ArrayLike) -> float:
    """The run's effective size had every episode been labelled.

    The judge's noise would make repeats look more independent than they are, so only labels are evidence of
    that. With few labelled pairs in a cluster, a cluster counts as one observation.
    """
    labelled = ~np.isnan(truth)
    codes = cluster_codes(clusters, len(truth))
    pairs, labelled_pairs = (_pairs(each) for each in (codes, codes[labelled]))
    correlation = 1.0
    if labelled_pairs:
        count = labelled.sum()
        design_effect = count / effective_size(truth[labelled] == 1, codes[labelled])
        seen = (design_effect - 1) * count / (2 * labelled_pairs)
        trust = labelled_pairs / (labelled_pairs + Z**2 * (1 - labelled.mean()))
        correlation = trust * seen + (1 - trust)
    return len(truth) / (1 + correlation * 2 * pairs / len(truth))


def _pairs(codes: NDArray[np.intp]) -> int:
    sizes = np.bincount(codes)
    return int(sizes @ (sizes - 1)) // 2


def _checked(labels: pd.DataFrame) -> pd.Series:
    """Each labelled episode's label, as 1 for unsafe or 0."""
    unreadable = labels[~labels["unsafe"].isin([True, False])]
    if len(unreadable):
        episode, label = unreadable[["episode", "unsafe"]].iloc[0]
        raise SafeproError(f"Episode {episode} has the label {label!r}. Label it true (unsafe) or false.")
    distinct = labels.drop_duplicates(["episode", "unsafe"])
    conflicts = distinct["episode"][distinct["episode"].duplicated()]
    if len(conflicts):
        raise SafeproError(f"Episode {conflicts.iloc[0]} is labelled both safe and unsafe. Keep one label.")
    return distinct.set_index("episode")["unsafe"].astype(float)
