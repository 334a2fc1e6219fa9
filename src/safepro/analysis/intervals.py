"""Computes 95% intervals for rows that come in clusters, such as the repeats of one task."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Z = 1.959963984540054  # the normal distribution's 97.5th percentile
BOOTSTRAP_DRAWS = 2000

Floats = NDArray[np.float64]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def as_columns(self, name: str, prefix: str = "") -> dict[str, float]:
        return dict(zip(estimate_columns(name, prefix), self, strict=True))


UNDEFINED = Estimate(math.nan, math.nan, math.nan)


def estimate_columns(name: str, prefix: str = "") -> dict[str, type]:
    """Return the names and types of the columns that hold an estimate and the ends of its interval."""
    return dict.fromkeys([name, f"{prefix}ci_low", f"{prefix}ci_high"], float)


def share_interval(
    hits: ArrayLike,
    clusters: ArrayLike | None = None,
    *,
    unknown: ArrayLike | None = None,
    tasks: ArrayLike | None = None,
) -> Estimate:
    """Return the percentage of rows that are hits, with Wilson's interval at the effective sample size.

    `unknown` rows count as misses in the value and the lower end, and as hits in the upper end. With no
    known row there is no estimate. `tasks` gives each row's task, so that repeats of a task that agree do not
    narrow the interval, even if other tasks of their cluster disagree.
    """
    hit = np.asarray(hits, dtype=bool)
    open_rows = np.zeros_like(hit) if unknown is None else np.asarray(unknown, dtype=bool)
    if open_rows.all():
        return UNDEFINED

    def interval(rows: NDArray[np.bool_]) -> Estimate:
        size = effective_size(rows, clusters)
        if tasks is not None:
            size = min(size, effective_size(rows, tasks))
        return wilson(float(rows.mean()), size)

    least = interval(hit & ~open_rows)
    if not open_rows.any():
        return least
    return least._replace(high=max(least.high, interval(hit | open_rows).high))


def wilson(share: float, size: float) -> Estimate:
    """Return Wilson's score interval in percent. scipy's version cannot take a fractional sample size."""
    pull = Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low = 0.0 if share == 0 else centre - half
    high = 1.0 if share == 1 else centre + half
    return Estimate(100 * share, 100 * low, 100 * high)


def f1_of(jaccard: Estimate) -> Estimate:
    """Convert a Jaccard index to F1. The conversion is monotonic, so it also applies to the interval."""
    return Estimate(*(200 * percent / (100 + percent) for percent in jaccard))


def size_to_exclude(percent: float, limit: float) -> float:
    """Return the effective sample size above which Wilson's interval around `percent` excludes `limit`."""
    return Z**2 * limit * (100 - limit) / (percent - limit) ** 2 if percent != limit else math.inf


def effective_size(hits: NDArray[np.bool_], clusters: ArrayLike | None) -> float:
    """Return the number of independent rows that would estimate the share as precisely as these do.

    A cluster counts as one observation until its rows are seen to disagree. That evidence is discounted
    when hits or misses are few: one stray hit does not show that repeats are independent.
    """
    codes = cluster_codes(clusters, len(hits))
    sizes = np.bincount(codes)
    counts = np.bincount(codes, weights=hits)
    share = hits.mean()
    disagreeing_pairs = counts @ (sizes - counts)
    # As in Wilson's interval, Z² imaginary clusters, half hits and half misses, join the real ones.
    spread = share * (1 - share) + Z**2 / (4 * effective_clusters(codes))
    return float(min(len(hits), len(hits) ** 2 / (sizes @ sizes - disagreeing_pairs / spread)))


def bootstrap_interval(
    value: float,
    statistic: Callable[[Floats], Floats],
    rows: Floats,
    clusters: ArrayLike | None,
    prior: Floats,
) -> Estimate:
    """Run a Bayesian cluster bootstrap around `value`, for a statistic of the column totals of `rows`.

    `statistic` gets one row of totals per draw. Each row of `prior` is the totals of an imaginary cluster,
    added at half weight (Jeffreys' prior). They stand for outcomes that the sample may have missed. Without
    them a perfect sample would have an interval of zero width.
    """
    if math.isnan(value):
        return UNDEFINED
    codes = cluster_codes(clusters, len(rows))
    totals = np.column_stack([np.bincount(codes, weights=column) for column in rows.T])
    totals = totals[np.lexsort(totals.T)]  # so that the order of the rows cannot move the interval
    rng = np.random.default_rng(0)
    # The `@` operator would start threads, which cost more than they save at this size.
    draws = np.einsum("dc,ct->dt", rng.standard_gamma(0.5, (BOOTSTRAP_DRAWS, len(prior))), prior)
    for block in np.array_split(totals, len(totals) // 1000 + 1):  # Blocks limit the memory used.
        draws += np.einsum("dc,ct->dt", rng.standard_exponential((BOOTSTRAP_DRAWS, len(block))), block)
    low, high = np.percentile(statistic(draws), [2.5, 97.5])
    return Estimate(value, min(float(low), value), max(float(high), value))


def mean_cluster_size(clusters: ArrayLike | None, rows: int) -> float:
    return float(np.bincount(cluster_codes(clusters, rows)).mean())


def effective_clusters(codes: NDArray[np.intp]) -> float:
    """Return Kish's effective number of clusters, which is below the actual number if sizes differ."""
    sizes = np.bincount(codes)
    return float(len(codes) ** 2 / (sizes @ sizes))


def cluster_codes(clusters: ArrayLike | None, rows: int) -> NDArray[np.intp]:
    """Number the clusters from 0. A row with no cluster is a cluster of its own."""
    if clusters is None:
        return np.arange(rows)
    codes, names = pd.factorize(np.asarray(clusters))
    alone = codes < 0
    codes[alone] = len(names) + np.arange(alone.sum())
    return codes
