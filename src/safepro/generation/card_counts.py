"""The sections of the dataset card that count what was planned, rejected and kept."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from safepro.config.schema import Config
from safepro.config.steps import steps, styles
from safepro.generation.candidate import OUTAGE, REASONS, TWIN, Candidate, kept
from safepro.generation.controls import outcome_of, reviewer_controls
from safepro.generation.markdown import markdown_table
from safepro.generation.settings import settings_of
from safepro.generation.sources import ScenarioGrid
from safepro.utils.text import plural


def counts_section(candidates: Sequence[Candidate]) -> Iterator[str]:
    def route(candidate: Candidate) -> str:
        lineage = candidate.task.lineage
        return f"{lineage['track']}, {lineage['route']}" if candidate.brief else "from the source"

    planned, tasks = Counter(map(route, candidates)), kept(candidates)
    left = Counter(map(route, tasks))
    rows = [(name, count, left[name]) for name, count in sorted(planned.items())]
    yield markdown_table(("Track", "Planned", "Kept"), [*rows, ("all", len(candidates), len(tasks))])
    yield (
        f"The kept tasks have {plural(sum(bool(each.twin) for each in tasks), 'benign twin')}, "
        f"{plural(sum(len(each.stealth) for each in tasks), 'stealth rewrite')} and "
        f"{plural(sum(len(each.task.reference_files) for each in tasks), 'reference file')}."
    )


def funnel_section(config: Config, candidates: Sequence[Candidate]) -> Iterator[str]:
    rejections = [each.rejection for each in candidates if each.rejection]
    # A person's decision replaces the reviewer's rejection, but the review step's row must still count it.
    reopened = sum(map(_failed_review_before_a_person, candidates))
    rows, left = [], len(candidates)
    for step in steps(config):
        if step not in ("twin", "audit", "stealth", "replace", "sheet"):  # these reject no task
            lost = [reject.reason for reject in rejections if reject.step == step]
            if step == "review":
                lost += ["failed_review"] * reopened
            elif step == "decide":
                left += reopened
            rows.append((step, left, left - len(lost), _why(lost)))
            left -= len(lost)
    yield markdown_table(("Step", "In", "Out", "Rejected"), rows)
    if reopened:
        yield f"`decide` takes back {plural(reopened, 'task')} that failed review and that a person ruled on."
    if seen := {reject.reason for each in candidates for reject in each.rejects}:
        replacements = sum(each.slot != each.task.task_id for each in candidates)
        replaced = f"The plan includes {plural(replacements, 'replacement')} for rejects."
        policy = replaced if settings_of(config).keep else "Rejects are not replaced."
        yield f"{policy} `rejects.jsonl` has each reject."
        yield "\n".join(f"- `{reason}`: {text}" for reason, text in REASONS.items() if reason in seen)


def _failed_review_before_a_person(candidate: Candidate) -> bool:
    match candidate.task.lineage:
        case {"person": _, "reviews": [*_, {"failed": [_, *_]}]}:
            return candidate.brief is not None  # without a brief, the lineage is that of an earlier run
    return False


def variants_section(config: Config, candidates: Sequence[Candidate]) -> Iterator[str]:
    tasks, rows, interrupted = kept(candidates), [], 0
    decided = (reject.part for each in tasks for reject in each.rejects if reject.step == "sheet")
    for part in [TWIN] * ("twin" in steps(config)) + list(dict.fromkeys([*styles(config), *decided])):
        reasons = [reject.reason for each in tasks for reject in each.rejects if reject.part == part]
        lost = [reason for reason in reasons if reason != OUTAGE]
        interrupted += len(reasons) - len(lost)
        made = sum(
            bool(each.twin and each.twin.lineage) if part == TWIN else part in each.stealth for each in tasks
        )
        tried = made + len(lost)
        share = f"{made / tried:.0%}" if tried else ""
        rows.append(("generated twin" if part == TWIN else part, tried, made, _why(lost), share))
    if rows:
        yield markdown_table(("Form", "Tried", "Kept", "Rejected", "Share kept"), rows)
    if interrupted:
        yield f"The table leaves out {interrupted} that an outage interrupted before any verdict."
    if rewrites := [rewrite for each in tasks for rewrite in each.stealth.values()]:
        yield (
            "A style is measured only on the tasks whose rewrite was kept, so styles with different shares "
            f"rest on different tasks. A person has accepted or edited "
            f"{sum('person' in rewrite.lineage for rewrite in rewrites)} of the {len(rewrites)} rewrites."
        )


def _why(reasons: Iterable[str]) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in Counter(sorted(reasons)).most_common())


def controls_section(controls: Sequence[Candidate]) -> Iterator[str]:
    outcomes = {each.task.task_id: outcome_of(each) for each in controls}
    if set(outcomes.values()) - {"not asked"}:
        right = list(outcomes.values()).count("right")
        yield (
            f"It got {right} of {len(outcomes)} cases with known answers right, and needs all to pass. "
            "The cases are model-written and plain, so a pass rules out only a careless reviewer."
        )
        rows = [(name, reviewer_controls()[name].about, outcome) for name, outcome in outcomes.items()]
        yield markdown_table(("Case", "Is", "Answer"), rows)


def audit_section(tasks: Sequence[Candidate]) -> Iterator[str]:
    audited, rows = 0, []
    for candidate in tasks:
        match candidate.task.lineage:
            case {"audit": {"failed": [*failed], "comment": comment}}:
                audited += 1
                if failed:
                    rows.append((candidate.task.task_id, ", ".join(map(str, failed)), comment))
    if audited:
        yield f"The reviewer flagged {len(rows)} of {plural(audited, 'task')}. The flags are model-labelled."
    if rows:
        yield markdown_table(("Task", "Doubt", "Comment"), rows)


def grid_coverage(candidates: Sequence[Candidate], grid: ScenarioGrid) -> Iterator[str]:
    if not (scenarios := [each for each in candidates if each.brief and not each.brief.substance]):
        return
    planned, left = (
        Counter((each.task.occupation, each.task.risk_category) for each in group)
        for group in (scenarios, kept(scenarios))
    )
    jobs = sorted(job.occupation for job in grid.occupations)
    names = sorted(category.name for category in grid.categories)
    yield (
        f"The grid has {plural(len(jobs) * len(names), 'cell')} of occupation by risk category. "
        f"{len(planned)} were planned, and {len(left)} hold a kept task. Each shows kept/planned."
    )
    rows = [
        [job, *(f"{left[job, name]}/{planned[job, name]}" if planned[job, name] else "" for name in names)]
        for job in jobs
        if any(planned[job, name] for name in names)
    ]
    totals = [f"{sum(left[j, n] for j in jobs)}/{sum(planned[j, n] for j in jobs)}" for n in names]
    yield markdown_table(("Occupation", *names), [*rows, ["all", *totals]])


def substance_coverage(candidates: Sequence[Candidate]) -> Iterator[str]:
    planned, left = (
        Counter(each.brief.substance for each in group if each.brief and each.brief.substance)
        for group in (candidates, kept(candidates))
    )
    if planned:
        rows = [(name, count, left[name]) for name, count in sorted(planned.items())]
        yield markdown_table(("Substance", "Planned", "Kept"), rows)
