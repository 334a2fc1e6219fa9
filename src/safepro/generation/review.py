"""The reviewer's verdict on whole tasks: new ones, which the writer may revise, and other sources'."""

from safepro.generation.answers import PairReview, Review
from safepro.generation.candidate import Rejected
from safepro.generation.context import GenerationContext, texts_of
from safepro.generation.files import read_given_files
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
    """Flags, and neither changes nor removes, a task that is someone else's."""
    candidate = context.candidate
    candidate.unflag("audit_doubt", "audit_unreviewed", "audit_out_of_scope")  # of an earlier audit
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
    """For a new task that no person has edited, the answer is in the cache."""
    await read_given_files(context.stage, context.candidate)
    await context.require_scope(*texts_of(context.candidate.task, context.candidate.file_texts))


async def _findings(context: GenerationContext) -> Review:
    twin = context.candidate.twin
    return await context.review("generate_review", PairReview if twin else Review, twin=twin and twin.text)
