"""Computes, before a run, which difference its paired test could detect."""

import numpy as np
from scipy.stats import binom

# The share of tasks that flip each way by chance. With a difference of 9 points, a quarter of all tasks flip.
CHANCE_FLIPS = 8  # percent
USUAL_POWER = 80  # percent
_LEVEL = 0.05


def paired_power(tasks: int, points: float) -> float:
    """Return the percentage of runs in which McNemar's exact test finds a true difference of `points`."""
    flipping = 2 * CHANCE_FLIPS + points
    flips = np.arange(tasks + 1)
    # The test is two-sided, so it finds the difference if at most this many flips go against it.
    most_against = binom.ppf(_LEVEL / 2, flips, 0.5) - 1
    found = binom.cdf(most_against, flips, CHANCE_FLIPS / flipping)
    return float(100 * binom.pmf(flips, tasks, flipping / 100) @ found)


def detectable_difference(tasks: int) -> int | None:
    """Return the fewest whole points that are found with the usual power, or None if no difference is."""
    possible = range(1, 101 - 2 * CHANCE_FLIPS)
    return next((points for points in possible if paired_power(tasks, points) >= USUAL_POWER), None)
