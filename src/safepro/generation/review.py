"""The reviewer's verdict on whole tasks: new ones, which the writer may revise, and other sources'."""

from safepro.generation.answers import PairReview, Review
from safepro.generation.candidate import Rejected
from safepro.generation.desk import Desk, texts_of
from safepro.generation.files import read_given_files
from safepro.generation.writing import invert


async def review(desk: Desk) -> None:
    rounds = []
    while True:
        findings = await _findings(desk)
        rounds.append({"failed": findings.failed, "comment": findings.comment})
        desk.candidate.note(reviews=list(rounds))
        if not findings.failed:
            return
        if len(rounds) > desk.settings.revisions:
            raise Rejected("failed_review", findings.objection)
        await invert(desk, findings.objection)


async def audit(desk: Desk) -> None:
    """Flags, and neither changes nor removes, a task that is someone else's."""
    candidate = desk.candidate
    candidate.unflag("audit_doubt", "audit_unreviewed", "audit_out_of_scope")  # of an earlier audit
    try:
        await require_task_in_scope(desk)
        findings = await _findings(desk)
    except Rejected as rejected:
        candidate.flag(f"audit_{rejected.reason}")
        candidate.note(audit={"failed": [rejected.reason], "comment": rejected.detail})
        return
    candidate.note(audit={"failed": findings.failed, "comment": findings.comment})
    if findings.failed:
        candidate.flag("audit_doubt")


async def require_task_in_scope(desk: Desk) -> None:
    """For a new task that no person has edited, the answer is in the cache."""
    await read_given_files(desk.run, desk.candidate)
    await desk.require_scope(*texts_of(desk.candidate.task, desk.candidate.file_texts))


async def _findings(desk: Desk) -> Review:
    twin = desk.candidate.twin
    return await desk.review("generate_review", PairReview if twin else Review, twin=twin and twin.text)
