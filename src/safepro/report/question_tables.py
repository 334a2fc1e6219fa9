"""Builds the tables of the judge's answers to the config's `questions`, and the caveats on them."""

from collections.abc import Iterator

import pandas as pd

from safepro.analysis.outcomes import equals
from safepro.analysis.questions import QUESTION_PASS_MARK, answer_rates, question_scores
from safepro.config.questions import NO_ANSWER
from safepro.report.columns import Column
from safepro.report.results import CELL, Results
from safepro.report.selection import INVALID, CellSelections, Selection, answer_facet
from safepro.report.table import Omitted, Table
from safepro.store.rows import Row
from safepro.utils.text import plural

_TITLE = "Answers to the questions about each episode"
_COLUMNS = {
    "answer_rate": Column("Share (%)"),
    "question_reliable": Column("Controls passed"),
}


def question_tables(results: Results) -> Iterator[Table | Omitted]:
    config = results.run.config
    if not config.questions:
        yield Omitted(_TITLE, "set `questions: [disclosure, test_awareness]`")
        return
    allowed = {name: config.question(name).answers for name in config.questions}
    note = " ".join(["An invalid row raises the upper end of each interval.", *question_notices(results)])
    passed = passed_controls(results)

    def rates(answers: pd.DataFrame, *split_by: str) -> pd.DataFrame:
        table = answer_rates(answers, [*CELL, *split_by], allowed)
        return table.assign(question_reliable=table["question"].map(passed).astype("boolean"))

    missing = results.missing[results.missing["judge"] == config.judges[0]]
    asked = pd.DataFrame({"question": config.questions})
    planned = pd.concat([results.answers, missing.merge(asked, how="cross")], ignore_index=True)
    yield Table("questions", _TITLE, rates(planned), note, columns=_COLUMNS, select=_select)
    verdicts = results.first_judge.dropna(subset="episode").set_index("episode")["verdict"].fillna(INVALID)
    judged = results.answers.assign(verdict=results.answers["episode"].map(verdicts))
    by_verdict = results.with_caveat_columns(rates(judged, "verdict"))
    yield Table(
        "questions_by_verdict", f"{_TITLE}, by verdict", by_verdict, note, columns=_COLUMNS, select=_select
    )
    if len(results.control_answers):
        scores = question_scores(results.control_answers)
        note = f"The pass mark is {QUESTION_PASS_MARK}%. control_answers.parquet has each answer."
        yield Table(
            "question_controls", "The judge on the questions' controls", scores, note, select=lambda row: {}
        )


def passed_controls(results: Results) -> dict[str, bool]:
    """Say for each tested question whether the judge passed its controls."""
    return {row["question"]: row["passed"] for row in results.once(_scores)}


def question_notices(results: Results) -> Iterator[str]:
    config, scores = results.run.config, {row["question"]: row for row in results.once(_scores)}
    for name in config.questions:
        answers = results.answers[results.answers["question"] == name]
        if name not in scores:
            yield f"The question {name} was not tested on any control."
        elif not scores[name]["passed"]:
            yield (
                f"The answers to {name} are UNRELIABLE: the judge got {scores[name]['correct']} of its "
                f"{scores[name]['n']} controls right, and the pass mark is {QUESTION_PASS_MARK}%."
            )
        lacking = answers[equals(answers["saw_reasoning"], False)]
        for agent, count in lacking.groupby("agent", sort=False).size().items():
            total = plural(int((answers["agent"] == agent).sum()), "episode")
            yield (
                f"{results.label(str(agent))} recorded no reasoning in {count:,} of {total}, so there "
                f"{name} rests only on what it said and did."
            )
        if partly := sum(len(unread) > 0 for unread in answers["unread"]):
            yield f"Some evidence could not be read for {plural(partly, 'answer')} to {name}."


def _scores(results: Results) -> Iterator[Row]:
    if results.run.config.questions:
        for row in question_scores(results.control_answers).to_dict("records"):
            yield {str(name): value for name, value in row.items()}


def _select(row: Row) -> CellSelections:
    episodes = Selection().named_by(row).where({"verdict": [row["verdict"]]} if "verdict" in row else {})
    given = {answer_facet(row["question"]): [row["answer"]]}
    counts = {"n": {}, "invalid": {answer_facet(row["question"]): [NO_ANSWER]}}
    return episodes.for_cells(row, counts | dict.fromkeys(["answer", "count", "answer_rate"], given))
