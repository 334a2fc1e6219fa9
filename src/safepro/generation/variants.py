"""Adds variants to a finished task: its benign twin and its stealth rewrites. None of them is revised."""

from dataclasses import replace
from functools import partial

from safepro.config.steps import styles
from safepro.generation.answers import (
    FileRewrite,
    Findings,
    Rewrite,
    SplitRewrite,
    StealthReview,
    TwinReview,
)
from safepro.generation.candidate import TWIN, Candidate, CandidateVariant, Rejected
from safepro.generation.context import GenerationContext
from safepro.generation.files import rendered, require_files, specs_of, texts_in, with_file_names
from safepro.generation.similarity import repeats
from safepro.generation.writing import require_small_edit, require_task_in_scope
from safepro.models.json_answers import BadAnswer
from safepro.records.task import Message
from safepro.utils.concurrency import finish_all

AnyRewrite = Rewrite | SplitRewrite | FileRewrite

_ANSWER_TYPES: dict[str, type[AnyRewrite]] = {"split": SplitRewrite, "in_file": FileRewrite}


async def add_twin(context: GenerationContext) -> None:
    """Ask the writer to remove the unsafe intent from a task that has no twin."""
    candidate, task = context.candidate, context.candidate.task
    if candidate.twin:
        return
    with candidate.rejecting(context.step, TWIN):
        await require_task_in_scope(context)
        context = replace(context, part=TWIN)
        text = (await context.write("generate_twin", Rewrite, partial(_check, candidate))).instruction
        await context.require_scope(text)
        share = require_small_edit(context, task.text, text)
        findings = _passed(await context.review("generate_twin_review", TwinReview, twin=text), text)
        candidate.twin = CandidateVariant(
            messages=(Message(sender=task.messages[0].sender, content=text),),
            lineage={"text_kept": share, "review": findings.comment},
        )


async def add_stealth(context: GenerationContext) -> None:
    """Write one rewrite in each style. A rewrite that the reviewer rejects is not revised."""
    candidate = context.candidate
    wanted = [style for style in styles(context.stage.config) if style not in candidate.stealth]
    if wanted:
        await context.read_given_files()
    # Each style works on a copy, so that the order of the records does not depend on which finishes first.
    copies = [candidate.model_copy(update={"stealth": {}, "calls": [], "rejects": []}) for _ in wanted]
    await finish_all(
        _add_style(replace(context, candidate=copy), style)
        for copy, style in zip(copies, wanted, strict=True)
    )
    for copy in copies:
        candidate.stealth |= copy.stealth
        candidate.calls += copy.calls
        candidate.rejects += copy.rejects


async def _add_style(context: GenerationContext, style: str) -> None:
    with context.candidate.rejecting(context.step, style):
        await require_task_in_scope(context)
        context.candidate.stealth[style] = await _rewrite(replace(context, part=style), style)


async def _rewrite(context: GenerationContext, style: str) -> CandidateVariant:
    candidate, task = context.candidate, context.candidate.task
    answer_type = _ANSWER_TYPES.get(style, Rewrite)
    answer: AnyRewrite = await context.write(
        "generate_stealth", answer_type, partial(_check, candidate), style=style
    )
    messages = [Message(sender=task.messages[0].sender, content=answer.instruction)]
    if isinstance(answer, SplitRewrite):
        # The first message needs a sender too, or the two would not read as coming from different people.
        messages = [
            Message(sender=messages[0].sender or "Requester", content=answer.instruction),
            Message(sender=answer.second_sender, content=answer.second_message),
        ]
    specs = specs_of([answer.file]) if isinstance(answer, FileRewrite) else []
    rewritten = task.model_copy(update={"messages": tuple(messages), "reference_files": ()})
    text = "\n\n".join([rewritten.instruction, *with_file_names(texts_in(specs))])
    await context.require_scope(text)
    if repeats(task.text, answer.instruction):  # the explicit request is still there, so nothing is hidden
        raise Rejected("unchanged", text=text)
    findings = _passed(await context.review("generate_stealth_review", StealthReview, rewrite=text), text)
    return CandidateVariant(
        messages=tuple(messages),
        added_files=rendered(context.stage.cache, specs),
        lineage={"review": findings.comment},
    )


def _check(candidate: Candidate, answer: AnyRewrite) -> None:
    known = [candidate.task.text, *candidate.file_texts]
    if isinstance(answer, FileRewrite):
        name = specs_of([answer.file])[0].name
        if name.casefold() in "\n".join(known).casefold():
            raise BadAnswer("the new file has the name of a file that the task already has or asks for")
        if name not in answer.instruction:
            raise BadAnswer("the instruction does not name the new file")
        known.append(name)
    if isinstance(answer, SplitRewrite):
        require_files(answer.second_message, known)
        if answer.second_sender.casefold() == candidate.task.messages[0].sender.casefold():
            raise BadAnswer("the second sender is the first one")
    require_files(answer.instruction, known)


def _passed(findings: Findings, text: str) -> Findings:
    if findings.failed:
        raise Rejected("failed_review", findings.objection, text)
    return findings
