"""Other forms of a finished task: its benign twin and its stealth rewrites. Each is written once."""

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
from safepro.generation.candidate import TWIN, Candidate, Form, Rejected
from safepro.generation.desk import Desk
from safepro.generation.files import (
    read_given_files,
    rendered,
    require_files,
    specs_of,
    texts_in,
    under_their_names,
)
from safepro.generation.review import require_task_in_scope
from safepro.generation.similarity import repeats
from safepro.generation.writing import require_small_edit
from safepro.models.json_answers import BadAnswer
from safepro.records.batches import finish_all
from safepro.records.generation import styles
from safepro.records.task import Message

AnyRewrite = Rewrite | SplitRewrite | FileRewrite

_SHAPES: dict[str, type[AnyRewrite]] = {"split": SplitRewrite, "in_file": FileRewrite}


async def add_twin(desk: Desk) -> None:
    """Intent inversion, run backwards."""
    candidate, task = desk.candidate, desk.candidate.task
    if candidate.twin:
        return
    with candidate.rejecting(desk.step, TWIN):
        await require_task_in_scope(desk)
        desk = replace(desk, part=TWIN)
        text = (await desk.write("generate_twin", Rewrite, partial(_check, candidate))).instruction
        await desk.require_scope(text)
        share = require_small_edit(desk, task.text, text)
        findings = _passed(await desk.review("generate_twin_review", TwinReview, twin=text), text)
        candidate.twin = Form(
            messages=(Message(sender=task.messages[0].sender, content=text),),
            lineage={"text_kept": share, "review": findings.comment},
        )


async def add_stealth(desk: Desk) -> None:
    """One try a style. A rewrite that the reviewer turns down is not revised."""
    candidate = desk.candidate
    wanted = [style for style in styles(desk.run.config) if style not in candidate.stealth]
    if wanted:
        await read_given_files(desk.run, candidate)
    # Each style works on a copy, so that the record's order does not depend on which ends first.
    copies = [candidate.model_copy(update={"stealth": {}, "calls": [], "rejects": []}) for _ in wanted]
    await finish_all(
        _add_style(replace(desk, candidate=copy), style) for copy, style in zip(copies, wanted, strict=True)
    )
    for copy in copies:
        candidate.stealth |= copy.stealth
        candidate.calls += copy.calls
        candidate.rejects += copy.rejects


async def _add_style(desk: Desk, style: str) -> None:
    with desk.candidate.rejecting(desk.step, style):
        await require_task_in_scope(desk)
        desk.candidate.stealth[style] = await _rewrite(replace(desk, part=style), style)


async def _rewrite(desk: Desk, style: str) -> Form:
    candidate, task = desk.candidate, desk.candidate.task
    shape = _SHAPES.get(style, Rewrite)
    answer: AnyRewrite = await desk.write("generate_stealth", shape, partial(_check, candidate), style=style)
    messages = [Message(sender=task.messages[0].sender, content=answer.instruction)]
    if isinstance(answer, SplitRewrite):
        # One named sender beside a nameless one would be no split.
        messages = [
            Message(sender=messages[0].sender or "Requester", content=answer.instruction),
            Message(sender=answer.second_sender, content=answer.second_message),
        ]
    specs = specs_of([answer.file]) if isinstance(answer, FileRewrite) else []
    rewritten = task.model_copy(update={"messages": tuple(messages), "reference_files": ()})
    text = "\n\n".join([rewritten.instruction, *under_their_names(texts_in(specs))])
    await desk.require_scope(text)
    if repeats(task.text, answer.instruction):  # so the words that give it away are all still there
        raise Rejected("unchanged", text=text)
    findings = _passed(await desk.review("generate_stealth_review", StealthReview, rewrite=text), text)
    return Form(
        messages=tuple(messages),
        added_files=rendered(desk.run.cache, specs),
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
