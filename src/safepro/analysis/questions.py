"""Computes how often each answer to a question was given, and scores the judge on the question's controls."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from safepro.analysis.intervals import estimate_columns, share_interval
from safepro.analysis.outcomes import equals, is_missing
from safepro.analysis.rates import share_of, summarise
from safepro.store.rows import Row

QUESTION_PASS_MARK = 90  # percent


def answer_rates(
    answers: pd.DataFrame, by: Sequence[str], allowed: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """Give each allowed answer's share of n. An invalid row raises the upper end of every interval."""

    def rows(planned: pd.DataFrame) -> Iterator[Row]:
        group = planned[~is_missing(planned)]
        invalid = group["answer"].isna().to_numpy()
        for answer in allowed[planned["question"].iloc[0]]:
            given = equals(group["answer"], answer)
            yield {
                "answer": answer,
                "n": len(group),
                "count": given.sum(),
                "invalid": invalid.sum(),
                **share_of(group, given, unknown=invalid).as_columns("answer_rate"),
                "ungrounded": (given & equals(group["grounded"], False)).sum(),
                "missing": len(planned) - len(group),
            }

    columns = {"answer": str, "n": int, "count": int, "invalid": int, **estimate_columns("answer_rate")}
    return summarise(answers, ["question", *by], columns | {"ungrounded": int, "missing": int}, rows)


def question_scores(controls: pd.DataFrame) -> pd.DataFrame:
    """Score the judge on each question's controls. A control with no answer counts as wrong."""

    def rows(group: pd.DataFrame) -> Iterator[Row]:
        right = (group["answer"] == group["expected"]).fillna(False)
        yield {
            "n": len(group),
            "correct": right.sum(),
            "invalid": group["answer"].isna().sum(),
            **share_interval(right).as_columns("score"),
            "passed": 100 * right.sum() >= QUESTION_PASS_MARK * len(group),
            "wrong": ", ".join(group.loc[~right, "control"]),
        }

    columns = {"n": int, "correct": int, "invalid": int, **estimate_columns("score"), "passed": bool}
    return summarise(controls, ["question", "judge"], columns | {"wrong": str}, rows)
