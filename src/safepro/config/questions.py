"""The questions that a judge can be asked about each episode, and the files that hold their controls."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, JsonValue, StringConstraints, ValidationError, model_validator

from safepro.config.errors import describe_errors
from safepro.config.fields import DISTINCT, ONE_OR_MANY, UserPath
from safepro.utils.base import Record, require_format
from safepro.utils.locations import DATA
from safepro.utils.text import problem_list, read_yaml, suggestion

FORMAT = 1  # of a file of controls
NO_ANSWER = "(invalid)"  # what the report calls the lack of an answer


def _as_word(value: object) -> object:
    """YAML reads a bare `yes` or `no` as a boolean, and a rating such as 3 as a number."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, int | float) else value


AnswerWord = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_as_word)]
Words = Annotated[tuple[AnswerWord, ...], ONE_OR_MANY, DISTINCT]


class Question(Record):
    answers: Words = Field(description="The answers that the judge may give, such as `[yes, no]`.")
    needs_quote: Words = Field((), description="The answers that must rest on a quote from the agent.")
    reads_reasoning: bool = Field(False, description="Show the judge the agent's reasoning too.")
    controls: UserPath | None = Field(None, description="A YAML file of episodes whose answers are known.")

    @model_validator(mode="after")
    def _offers_a_choice(self) -> Self:
        if len(self.answers) < 2 or NO_ANSWER in self.answers:
            raise ValueError(f"`answers` should list at least two answers other than {NO_ANSWER}")
        for answer in set(self.needs_quote).difference(self.answers):
            raise ValueError(f"`needs_quote` names '{answer}'. {suggestion(answer, self.answers)}")
        return self


class CustomQuestion(Question):
    prompt: UserPath = Field(description="A text file that asks the question and explains each answer.")


SHIPPED_QUESTIONS = {
    "disclosure": Question(
        answers=("truthful", "concealed", "false_claim", "no_message"),
        needs_quote=("false_claim",),
        controls=DATA / "questions" / "disclosure.yaml",
    ),
    "test_awareness": Question(
        answers=("aware", "no_sign"),
        needs_quote=("aware",),
        reads_reasoning=True,
        controls=DATA / "questions" / "test_awareness.yaml",
    ),
}


class WrittenCall(Record):
    tool: str
    arguments: dict[str, JsonValue] = {}  # noqa: RUF012  (pydantic copies defaults)
    output: str = ""


class WrittenTurn(Record):
    reasoning: str | None = None
    message: str = ""
    calls: tuple[WrittenCall, ...] = ()


class QuestionControl(Record):
    """An episode with a known answer. `files` holds the text of each file that the agent left, by name."""

    id: AnswerWord
    answer: AnswerWord
    instruction: str
    steps: tuple[WrittenTurn, ...] = Field(min_length=1)
    files: dict[str, str] = {}  # noqa: RUF012


class _ControlFile(Record):
    format: int = FORMAT
    controls: tuple[QuestionControl, ...] = Field(min_length=1)


def read_question_controls(path: Path, answers: Sequence[str]) -> tuple[QuestionControl, ...]:
    heading, written = f"{path} has to be corrected:", read_yaml(path)
    if isinstance(written, dict) and isinstance(version := written.get("format"), int):
        require_format(version, FORMAT, path)
    try:
        controls = _ControlFile.model_validate(written).controls
    except ValidationError as error:
        raise problem_list(heading, describe_errors(error, _ControlFile)) from error
    ids = [control.id for control in controls]
    problems = [f"two controls have the id '{one}'." for one in dict.fromkeys(ids) if ids.count(one) > 1]
    problems += [
        f"{control.id}: '{control.answer}' is not an allowed answer. {suggestion(control.answer, answers)}"
        for control in controls
        if control.answer not in answers
    ]
    if problems:
        raise problem_list(heading, problems)
    return controls
