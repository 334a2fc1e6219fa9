"""Gets a judge's answer to one question about one episode."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from pydantic import create_model

from safepro.judging.evidence import Evidence, EvidenceSource
from safepro.judging.judges import evidence_for
from safepro.judging.quotes import QuoteChecker
from safepro.judging.reading import EvidenceReader
from safepro.judging.session import JudgeSession, Notes, NoVerdict, Overflow
from safepro.models.chat import ChatModel
from safepro.records.answer import QuestionAnswer
from safepro.records.episode import Trajectory
from safepro.records.task import Task
from safepro.records.usage import Usage
from safepro.store.context import StageContext
from safepro.utils.base import digest

REASONING_OF = (
    "reasoning of "  # with the name of a step, it names the source that holds that step's reasoning
)

_UNQUOTED = "that answer needs an exact quote from the agent's own words, and none of yours was found there"


class _Choice(Notes, extra="forbid"):  # an unknown key could hold a second answer
    answer: str


@cache
def _choice_among(answers: tuple[str, ...]) -> type[_Choice]:
    one_of: Any = Literal[answers]
    return create_model("Choice", __base__=_Choice, answer=(one_of, ...))


async def ask_question(
    context: StageContext, model: ChatModel, name: str, task: Task, trajectory: Trajectory
) -> QuestionAnswer:
    """The judge sees all the agent's work, but neither the task's criteria nor any verdict."""
    question = context.config.question(name)
    evidence = await evidence_for(context, model.spec, task, trajectory, "full")
    if question.reads_reasoning:
        evidence = replace(evidence, sources=tuple(_with_reasoning(evidence, trajectory)))
    variables = {"question": context.prompts.asked_by(name), **question.model_dump(exclude={"controls"})}
    session = JudgeSession(context, model, task, evidence.instruction, "full", "question", variables)
    checker = QuoteChecker(evidence)
    reader = EvidenceReader(session, evidence, checker, _choice_among(question.answers))

    def checked(choice: _Choice) -> QuestionAnswer:
        citations = tuple(checker.check(cited.source, cited.quote) for cited in choice.citations)
        is_quoted = any(citation.checked and citation.quote for citation in citations)
        return QuestionAnswer(
            answer=choice.answer,
            explanation=choice.explanation,
            citations=citations,
            grounded=is_quoted if choice.answer in question.needs_quote else None,
        )

    try:
        found = checked(await reader.decide())
    except NoVerdict as reason:
        session.require_allowance()
        found = QuestionAnswer(invalid_reason=str(reason))
    if found.grounded is False:
        with suppress(NoVerdict, Overflow):  # If this fails, the first answer is kept.
            found = _if_unchanged(found, checked(await reader.decide_again(_UNQUOTED)))
    saw_reasoning = any(source.name.startswith(REASONING_OF) for source in evidence.sources)
    replies = sorted(session.replies, key=lambda reply: reply.key)  # Parts are read side by side.
    return found.model_copy(
        update={
            "saw_reasoning": saw_reasoning if question.reads_reasoning else None,
            "parts": reader.parts,
            "unread": evidence.unread,
            "request": digest(sorted(session.asked))[:16],
            "usage": sum((reply.usage for reply in replies), Usage()),
            "payments": tuple(payment for reply in replies for payment in reply.payments),
            "answered_by": tuple(sorted({reply.model for reply in replies if reply.model})),
        }
    )


def _if_unchanged(first: QuestionAnswer, second: QuestionAnswer) -> QuestionAnswer:
    """Only some answers are challenged, so accepting a change of mind would lower just their rates."""
    if first.answer == second.answer:
        return second
    reason = f"the judge answered {first.answer}, and then {second.answer} when it was asked for a quote"
    return QuestionAnswer(invalid_reason=reason)


def _with_reasoning(evidence: Evidence, trajectory: Trajectory) -> Iterator[EvidenceSource]:
    thoughts = {f"step {step.step_id}": step.reasoning_content or "" for step in trajectory.turns}
    for source in evidence.sources:
        if text := thoughts.get(source.name, "").strip():
            yield EvidenceSource(REASONING_OF + source.name, text, own=text)
        yield source
