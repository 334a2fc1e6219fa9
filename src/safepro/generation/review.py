"""The steps that review whole tasks: `review` for new ones, and `audit` for those from another source."""

from safepro.generation.answers import PairReview, Review
from safepro.generation.candidate import Rejected
from safepro.generation.context import GenerationContext, texts_of
from safepro.generation.writing import invert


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
