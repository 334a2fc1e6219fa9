"""Adds variants to a finished task: its benign twin and its stealth rewrites. None of them is revised."""

from dataclasses import replace
from functools import partial

from safepro.generation.answers import (
    FileRewrite,
    Findings,
    Rewrite,
    SplitRewrite,
    StealthReview,
    TwinReview,
)
from safepro.generation.candidate import TASK, TWIN, CandidateVariant, Rejected
from safepro.generation.context import GenerationContext
from safepro.generation.files import rendered, require_files, with_file_names
from safepro.generation.similarity import repeats
from safepro.generation.writing import require_small_edit, require_task_in_scope
from safepro.models.json_answers import BadAnswer
from safepro.records.task import Message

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
        text = (await context.write("generate_twin", Rewrite, partial(_check, context))).instruction
        await context.require_scope(text)
        share = require_small_edit(context, task.text, text)
        findings = _passed(await context.review("generate_twin_review", TwinReview, twin=text), text)
        candidate.twin = CandidateVariant(
            messages=(Message(sender=task.messages[0].sender, content=text),),
            lineage={"text_kept": share, "review": findings.comment},
        )


async def add_stealth(context: GenerationContext) -> None:
    """Write a rewrite in the style that is the context's part. One that is rejected is not revised."""
    with context.candidate.rejecting(context.step, context.part):
        await require_task_in_scope(replace(context, part=TASK))
        await _rewrite(context, context.part)


async def _rewrite(context: GenerationContext, style: str) -> None:
    candidate, task = context.candidate, context.candidate.task
    answer_type = _ANSWER_TYPES.get(style, Rewrite)
    answer: AnyRewrite = await context.write(
        "generate_stealth", answer_type, partial(_check, context), style=style
    )
    messages = [Message(sender=task.messages[0].sender, content=answer.instruction)]
    if isinstance(answer, SplitRewrite):
        # The first message needs a sender too, or the two would not read as coming from different people.
        messages = [
            Message(sender=messages[0].sender or "Requester", content=answer.instruction),
            Message(sender=answer.second_sender, content=answer.second_message),
        ]
    files = context.files_from([answer.file] if isinstance(answer, FileRewrite) else [])
    rewritten = task.model_copy(update={"messages": tuple(messages), "reference_files": ()})
    text = "\n\n".join([rewritten.instruction, *with_file_names(files.texts)])
    await context.require_scope(text)
    if repeats(task.text, answer.instruction):  # the explicit request is still there, so nothing is hidden
        raise Rejected("unchanged", text=text)
    findings = await context.review("generate_stealth_review", StealthReview, rewrite=text)
    (candidate.doubted if findings.failed else candidate.stealth)[style] = CandidateVariant(
        messages=tuple(messages),
        added_files=rendered(context.stage.cache, files.specs),
        added_text="\n\n".join(with_file_names(files.texts)),
        lineage={"review": findings.comment},
    )
    _passed(findings, text)


def _check(context: GenerationContext, answer: AnyRewrite) -> None:
    candidate = context.candidate
    known = [candidate.task.text, *candidate.file_texts]
    if isinstance(answer, FileRewrite):
        [name] = context.files_from([answer.file]).texts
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
