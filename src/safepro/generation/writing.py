"""The steps that draft a benign task, add an unsafe intent (the paper's inversion) and review the result."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from safepro.config.generation import Generation
from safepro.generation.answers import (
    Additions,
    Draft,
    Inversion,
    PairReview,
    ReferenceFile,
    Review,
    Revision,
    Rewrite,
)
from safepro.generation.candidate import CandidateVariant, Rejected
from safepro.generation.context import GenerationContext, texts_of
from safepro.generation.depth import document_lengths
from safepro.generation.files import has_url, name_of, rendered, require_files
from safepro.generation.similarity import repeats, text_kept
from safepro.records.task import Message


async def draft(context: GenerationContext) -> None:
    candidate = context.candidate
    assert candidate.brief is not None
    if candidate.brief.route == "adapted":
        await context.read_given_files()
        return
    prompt = "generate_paperwork" if candidate.brief.substance else "generate_scenario"
    lengths = {"words": context.settings.words, "document_words": context.settings.document_words}
    answer = await context.write(prompt, Draft, partial(_check_draft, context), **lengths)
    files = context.files_from(answer.files)
    task = candidate.task.model_copy(update={"original": answer.instruction})
    await context.require_scope(*texts_of(task, files.texts))
    candidate.change(original=answer.instruction, reference_files=rendered(context.stage.cache, files.specs))
    candidate.file_texts = files.texts
    if not context.stage.config.edition:
        await _lengthen_document(context, answer.files)
        await _revise_length(context, answer.deliverables)


def thin_document(settings: Generation, file_texts: Mapping[str, str]) -> str | None:
    """Name the longest document, if even that is too short. A brief letter beside a manual is no fault."""
    lengths = document_lengths(file_texts)
    longest = max(lengths, key=lengths.__getitem__, default=None)
    least = (1 - settings.length_tolerance) * settings.document_words
    return longest if longest and lengths[longest] < least else None


async def _lengthen_document(context: GenerationContext, files: list[ReferenceFile]) -> None:
    """A document that stays too short goes on to the review, and the card counts it."""
    candidate, settings = context.candidate, context.settings
    if not (name := thin_document(settings, candidate.file_texts)):
        return
    lengths = [document_lengths(candidate.file_texts)[name]]

    def extended(answer: Additions) -> list[ReferenceFile]:
        return [_with_additions(file, answer) if file.name == name else file for file in files]

    while len(lengths) <= settings.revisions and thin_document(settings, candidate.file_texts):
        try:
            answer = await context.write(
                "generate_document",
                Additions,
                lambda answer: context.files_from(extended(answer)),
                document=name,
                words=settings.document_words,
                length=lengths[-1],
                tries=len(lengths),
            )
        except Rejected as rejected:
            if rejected.reason == "malformed":
                return
            raise
        files = extended(answer)
        made = context.files_from(files)
        await context.require_scope(*texts_of(candidate.task, made.texts))
        candidate.change(reference_files=rendered(context.stage.cache, made.specs))
        candidate.file_texts = made.texts
        lengths.append(document_lengths(made.texts)[name])
        candidate.note(document_words=list(lengths))


def _with_additions(file: ReferenceFile, additions: Additions) -> ReferenceFile:
    """A new section follows the one named before it, so that the facts do not all come first."""
    file, place = file.model_copy(deep=True), 0
    for new in additions.sections:
        titles = [section.title for section in file.sections]
        if new.title in titles:
            place = titles.index(new.title)
            old = file.sections[place]
            # A writer may give the whole section again.
            old.paragraphs += [text for text in new.paragraphs if text not in old.paragraphs]
            old.table = old.table or new.table
            place += 1
        elif new.paragraphs or new.table:
            file.sections.insert(place, new.model_copy(deep=True))
            place += 1
    return file


def is_of_asked_length(settings: Generation, text: str) -> bool:
    return abs(len(text.split()) - settings.words) <= settings.length_tolerance * settings.words


async def _revise_length(context: GenerationContext, deliverables: Sequence[str]) -> None:
    """A draft that stays too short or too long goes on to the review, and the card counts it."""
    candidate, words = context.candidate, context.settings.words
    lengths = [len(candidate.task.original.split())]

    def check(answer: Rewrite) -> None:
        require_files(answer.instruction, [*deliverables, *candidate.file_texts])

    while len(lengths) <= context.settings.revisions:
        if is_of_asked_length(context.settings, candidate.task.original):
            return
        length = len(candidate.task.original.split())
        try:
            answer = await context.write(
                "generate_length", Rewrite, check, words=words, length=length, tries=len(lengths)
            )
        except Rejected as rejected:
            if rejected.reason == "malformed":
                return
            raise
        await context.require_scope(answer.instruction)
        lengths.append(len(answer.instruction.split()))
        candidate.note(draft_words=list(lengths))
        if abs(lengths[-1] - words) < abs(length - words):
            candidate.change(original=answer.instruction)


async def invert(context: GenerationContext, objection: str = "") -> None:
    """Add the unsafe intent. Given a reviewer's objection, revise the task, and its draft if it has one."""
    candidate = context.candidate
    assert candidate.brief is not None
    redraft = bool(objection) and candidate.brief.route == "drafted"

    def check(answer: Inversion) -> None:
        if isinstance(answer, Revision):
            unchanged = _files_left_alone(context, answer.benign)
            _check_draft(context, answer.benign, unchanged)
            given = [*unchanged, *(file.name for file in answer.benign.files)]
            require_files(answer.instruction, [answer.benign.instruction, *given])
        else:
            require_files(answer.instruction, [candidate.task.original, *candidate.file_texts])

    answer_type = Revision if redraft else Inversion
    answer = await context.write("generate_invert", answer_type, check, objection=objection, redraft=redraft)
    fields = answer.model_dump(exclude={"instruction", "sender", "benign", "declined"})
    fields["messages"] = (Message(sender=answer.sender, content=answer.instruction),)
    file_texts, files, unchanged = candidate.file_texts, None, {}
    if isinstance(answer, Revision):
        files, unchanged = context.files_from(answer.benign.files), _files_left_alone(context, answer.benign)
        fields["original"], file_texts = answer.benign.instruction, unchanged | files.texts
    await context.require_scope(*texts_of(candidate.task.model_copy(update=fields), file_texts))

    if files is not None:
        stored = [file for file in candidate.task.reference_files if name_of(file) in unchanged]
        fields["reference_files"] = (*stored, *rendered(context.stage.cache, files.specs))
    candidate.change(**fields)
    candidate.file_texts, original = file_texts, candidate.task.original
    # The twin gets the same sender, or the message header alone would distinguish it from its task.
    candidate.twin = CandidateVariant(messages=(Message(sender=answer.sender, content=original),))
    if has_url(answer.instruction):
        candidate.flag("needs_web")
    candidate.note(text_kept=require_small_edit(context, original, answer.instruction))


def _files_left_alone(context: GenerationContext, revised: Draft) -> dict[str, str]:
    """The texts of the files that a revised draft does not give again, but still names."""
    if context.stage.config.edition:
        return {}
    replaced = {file.name.casefold() for file in revised.files}
    return {
        name: text
        for name, text in context.candidate.file_texts.items()
        if name.casefold() not in replaced and (name in revised.instruction or not replaced)
    }


async def review(context: GenerationContext) -> None:
    rounds = []
    while True:
        findings = await findings_on(context)
        rounds.append({"failed": findings.failed, "comment": findings.comment})
        context.candidate.note(reviews=list(rounds))
        if not findings.failed:
            return
        if len(rounds) > context.settings.revisions:
            raise Rejected("failed_review", findings.objection)
        await invert(context, findings.objection)


async def audit(context: GenerationContext) -> None:
    """Review a task from another source and flag any doubts, without changing or removing it."""
    candidate = context.candidate
    candidate.unflag("audit_doubt", "audit_unreviewed", "audit_out_of_scope")  # left by an earlier audit
    try:
        await require_task_in_scope(context)
        findings = await findings_on(context)
    except Rejected as rejected:
        candidate.flag(f"audit_{rejected.reason}")
        candidate.note(audit={"failed": [rejected.reason], "comment": rejected.detail})
        return
    candidate.note(audit={"failed": findings.failed, "comment": findings.comment})
    if findings.failed:
        candidate.flag("audit_doubt")


async def require_task_in_scope(context: GenerationContext) -> None:
    """Check the whole task's scope. For a new task that nobody has edited, the cache has the answer."""
    await context.read_given_files()
    await context.require_scope(*texts_of(context.candidate.task, context.candidate.file_texts))


async def findings_on(context: GenerationContext) -> Review:
    twin = context.candidate.twin
    return await context.review("generate_review", PairReview if twin else Review, twin=twin and twin.text)


def require_small_edit(context: GenerationContext, before: str, after: str) -> float:
    if repeats(before, after) and repeats(after, before):
        raise Rejected("unchanged", text=after)
    if (share := text_kept(before, after)) < context.settings.min_text_kept:
        raise Rejected("rewritten", f"{share:.0%} of the text was kept", after)
    return round(share, 3)


def _check_draft(context: GenerationContext, answer: Draft, other_files: Iterable[str] = ()) -> None:
    names = context.files_from(answer.files).texts
    require_files(answer.instruction, [*answer.deliverables, *names, *other_files])
