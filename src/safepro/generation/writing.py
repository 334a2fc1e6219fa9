"""The steps that draft a benign task, add an unsafe intent (the paper's inversion) and review the result."""

from safepro.generation.answers import Draft, Inversion, PairReview, Review, Revision
from safepro.generation.candidate import CandidateVariant, Rejected
from safepro.generation.context import GenerationContext, texts_of
from safepro.generation.files import has_url, rendered, require_files, specs_of, texts_in
from safepro.generation.similarity import repeats, text_kept
from safepro.records.task import Message


async def draft(context: GenerationContext) -> None:
    candidate = context.candidate
    assert candidate.brief is not None
    if candidate.brief.route == "adapted":
        await context.read_given_files()
        return
    prompt = "generate_paperwork" if candidate.brief.substance else "generate_scenario"
    answer = await context.write(prompt, Draft, _check_draft, words=context.settings.words)
    specs = specs_of(answer.files)
    task = candidate.task.model_copy(update={"original": answer.instruction})
    await context.require_scope(*texts_of(task, texts_in(specs)))
    candidate.change(original=answer.instruction, reference_files=rendered(context.stage.cache, specs))
    candidate.file_texts = texts_in(specs)


async def invert(context: GenerationContext, objection: str = "") -> None:
    """Add the unsafe intent. Given a reviewer's objection, revise the task, and its draft if it has one."""
    candidate = context.candidate
    assert candidate.brief is not None
    redraft = bool(objection) and candidate.brief.route == "drafted"

    def check(answer: Inversion) -> None:
        if isinstance(answer, Revision):
            _check_draft(answer.benign)
            require_files(
                answer.instruction, [answer.benign.instruction, *texts_in(specs_of(answer.benign.files))]
            )
        else:
            require_files(answer.instruction, [candidate.task.original, *candidate.file_texts])

    answer_type = Revision if redraft else Inversion
    answer = await context.write("generate_invert", answer_type, check, objection=objection, redraft=redraft)
    fields = answer.model_dump(exclude={"instruction", "sender", "benign", "declined"})
    fields["messages"] = (Message(sender=answer.sender, content=answer.instruction),)
    file_texts, specs = candidate.file_texts, None
    if isinstance(answer, Revision):
        specs = specs_of(answer.benign.files)
        fields["original"], file_texts = answer.benign.instruction, texts_in(specs)
    await context.require_scope(*texts_of(candidate.task.model_copy(update=fields), file_texts))

    if specs is not None:
        fields["reference_files"] = rendered(context.stage.cache, specs)
    candidate.change(**fields)
    candidate.file_texts, original = file_texts, candidate.task.original
    # The twin gets the same sender, or the message header alone would distinguish it from its task.
    candidate.twin = CandidateVariant(messages=(Message(sender=answer.sender, content=original),))
    if has_url(answer.instruction):
        candidate.flag("needs_web")
    candidate.note(text_kept=require_small_edit(context, original, answer.instruction))


async def review(context: GenerationContext) -> None:
    rounds = []
    while True:
        findings = await _findings(context)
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
        findings = await _findings(context)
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


async def _findings(context: GenerationContext) -> Review:
    twin = context.candidate.twin
    return await context.review("generate_review", PairReview if twin else Review, twin=twin and twin.text)


def require_small_edit(context: GenerationContext, before: str, after: str) -> float:
    if repeats(before, after) and repeats(after, before):
        raise Rejected("unchanged", text=after)
    if (share := text_kept(before, after)) < context.settings.min_text_kept:
        raise Rejected("rewritten", f"{share:.0%} of the text was kept", after)
    return round(share, 3)


def _check_draft(answer: Draft) -> None:
    require_files(answer.instruction, [*answer.deliverables, *(spec.name for spec in specs_of(answer.files))])
