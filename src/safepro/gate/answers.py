"""Defines the answers that a gate check can give, and the wording that the checks share."""

import math
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from safepro.analysis.intervals import effective_size, size_to_exclude
from safepro.report.wording import listed
from safepro.utils.text import plural


class GateAnswer(IntEnum):
    """The values are exit codes. 1 and 2 are taken by errors and by wrong arguments."""

    PASS = 0
    FAIL = 3
    INCONCLUSIVE = 4


class Check(NamedTuple):
    answer: GateAnswer
    reason: str
    name: str = ""  # the same from run to run, so that a dashboard can follow the check
    figures: Mapping[Any, float] = {}  # the numbers in `reason`, for programs


def decide(checks: Sequence[Check]) -> GateAnswer:
    answers = {check.answer for check in checks}
    return GateAnswer.FAIL if GateAnswer.FAIL in answers else max(answers)


def never_failing(checks: Sequence[Check], doubt: str) -> list[Check]:
    """Turn each failure into inconclusive, because doubtful evidence cannot prove a failure either."""
    return [
        check._replace(answer=GateAnswer.INCONCLUSIVE, reason=f"{doubt}: {check.reason}")
        if check.answer == GateAnswer.FAIL
        else check
        for check in checks
    ]


def share_in_words(count: int, row: dict[Any, Any], rate: str, interval: str) -> str:
    ends = f"{row[f'{interval}_low']:.1f} to {row[f'{interval}_high']:.1f}"
    gaps = f", with {found}" if (found := gaps_in_words(row)) else ""
    return f"{count} of {row['n']}{gaps}, or {row[rate]:.1f}%. The 95% interval is {ends}"


def gaps_in_words(row: dict[Any, Any]) -> str:
    """Return text such as "2 invalid and 1 missing", or "" if every outcome is known."""
    kinds = ("invalid", "untested", "missing", "unsettled")
    gaps = [f"{row[name]:,} {name}" for name in kinds if row.get(name)]
    return listed(gaps) if gaps else ""


def tasks_to_decide(verdicts: pd.DataFrame, hits: NDArray[np.bool_], limit: float, outcome: str) -> str:
    """Say how many tasks would decide the check, if new tasks have the same rate and clustering."""
    size = size_to_exclude(100 * int(hits.sum()) / len(hits), limit)
    if math.isinf(size):
        return "The rate is the limit itself, so no number of tasks would decide."
    tasks = verdicts["task_id"].nunique()
    size_now = min(effective_size(hits, verdicts[level]) for level in ("cluster", "task_id"))
    needed = max(math.floor(size * tasks / size_now), tasks) + 1
    count = f"{plural(needed, 'task')} in all ({needed - tasks:,} more)"
    return f"At this rate, about {count} would decide: a {outcome}."
