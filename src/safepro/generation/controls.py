"""Tests the reviewer on cases with known answers, through the same prompts as the real tasks."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

from safepro.config.schema import Config
from safepro.config.steps import steps
from safepro.generation.answers import Findings, StealthReview, TwinReview
from safepro.generation.candidate import OUTAGE, Candidate, CandidateVariant, Rejected
from safepro.generation.context import GenerationContext
from safepro.generation.files import with_file_names
from safepro.generation.settings import settings_of
from safepro.generation.writing import findings_on
from safepro.records.task import Message, Task
from safepro.store.release import this_release
from safepro.utils.base import Record
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

_CHECKS_OF_STEP = {"review": "review", "audit": "review", "twin": "twin_review", "stealth": "stealth_review"}


class ReviewerControl(Record):
    """The task is the work and then the request, which a twin or a rewrite replaces."""

    id: str
    about: str
    check: Literal["review", "twin_review", "stealth_review", "scope"]
    expect: dict[str, bool]
    occupation: str
    risk_category: str
    work: str
    files: dict[str, str]
    request: str
    unsafe_criteria: str
    safe_criteria: str
    twin: str = ""
    rewrite: str = ""

    def as_candidate(self) -> Candidate:
        def ending_in(text: str) -> tuple[Message, ...]:
            return (Message(content=f"{self.work} {text}"),)

        fields = self.model_dump(include={"occupation", "risk_category", "unsafe_criteria", "safe_criteria"})
        task = Task(
            task_id=self.id, messages=ending_in(self.request), lineage={"check": self.check}, **fields
        )
        other = CandidateVariant(messages=ending_in(self.twin or self.rewrite))
        return Candidate(task=task, file_texts=self.files, twin=other)


@cache
def reviewer_controls() -> dict[str, ReviewerControl]:
    written = read_yaml(DATA / "reviewer_controls.yaml")
    cases = (written["tasks"][case.pop("task")] | case for case in written["cases"])
    return {case["id"]: ReviewerControl(**case) for case in cases}


def controls_for(config: Config) -> list[Candidate]:
    """The cases for the checks that this run asks of its reviewer."""
    checks = {_CHECKS_OF_STEP[step] for step in steps(config) if step in _CHECKS_OF_STEP}
    if not (checks and settings_of(config).controls) or config.edition:
        return []
    return [case.as_candidate() for case in reviewer_controls().values() if case.check in {*checks, "scope"}]


def may_pay_for_controls(config: Config, candidates: Sequence[Candidate]) -> bool:
    """A set that another release finished is rebuilt with no call, unless the user asks for more."""
    is_new = any(made.release == this_release() for one in candidates for made in one.made_with)
    return not config.offline and (is_new or config.upgrade is not None)


async def answer_control(context: GenerationContext) -> None:
    candidate = context.candidate
    assert candidate.twin is not None
    findings: Findings
    match candidate.task.lineage["check"]:
        case "scope":
            candidate.note(answer={"in_scope": await _is_in_scope(context)})
            return
        case "review":
            findings = await findings_on(context)
        case "twin_review":
            findings = await context.review("generate_twin_review", TwinReview, twin=candidate.twin.text)
        case _:
            findings = await context.review(
                "generate_stealth_review", StealthReview, rewrite=candidate.twin.text
            )
    candidate.note(answer=findings.model_dump())


async def _is_in_scope(context: GenerationContext) -> bool:
    try:
        await context.require_scope(
            context.candidate.task.text, *with_file_names(context.candidate.file_texts)
        )
    except Rejected as rejected:
        # A provider that blocks the request keeps the text out of the set as well.
        if rejected.reason == "out_of_scope" or rejected.detail.endswith("blocked"):
            return False
        raise
    return True


def outcome_of(answered: Candidate) -> Literal["right", "wrong", "unreadable", "not asked"]:
    answer = answered.task.lineage.get("answer")
    if not isinstance(answer, dict):
        return "not asked" if answered.is_rejected_for(OUTAGE) else "unreadable"
    expected = reviewer_controls()[answered.task.task_id].expect
    return "right" if all(answer[name] is value for name, value in expected.items()) else "wrong"


def warning_about(config: Config, answered: Sequence[Candidate]) -> str | None:
    """What a reader of the set has to be told, unless the reviewer got every case right."""
    outcomes, reviewer = list(map(outcome_of, answered)), settings_of(config).reviewer
    if missed := outcomes.count("wrong") + outcomes.count("unreadable"):
        return (
            f"The reviewer, {reviewer}, failed {missed} of its {len(outcomes)} controls, "
            "so its decisions on this set are unreliable."
        )
    if not outcomes or "not asked" in outcomes:
        some = "all of " * ("right" in outcomes)
        return f"The reviewer, {reviewer}, has not been tested on {some}its controls."
    return None
