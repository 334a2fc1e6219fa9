"""The dataset card: what was planned, what was kept, and what the kept tasks are like."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import mean, median

from tabulate import tabulate

from safepro.config.schema import Config
from safepro.config.steps import steps, styles
from safepro.generation.candidate import REASONS, TASK, TWIN, Candidate, kept
from safepro.generation.measures import (
    FOLDS,
    MIN_PAIRS,
    Pair,
    distinct_share,
    nearest_similarities,
    separability,
)
from safepro.generation.plan import ScenarioGrid
from safepro.generation.settings import settings_of
from safepro.utils.text import plural

SAFEPRO_MEAN_WORDS = 354.5  # Table 3 of the paper


def card(config: Config, candidates: Sequence[Candidate], grid: ScenarioGrid | None) -> str:
    """Return the card as Markdown. `grid` is None if the tasks came from another source."""
    tasks = kept(candidates)
    sections = {
        "Counts": _counts(candidates),
        "Funnel": _funnel(config, candidates),
        "Twins and stealth rewrites": _variants(config, candidates),
        "Audit": _audit(tasks),
        "Coverage": [*_grid_coverage(candidates, grid), *_substance_coverage(candidates)] if grid else (),
        "Length": _length(tasks) if tasks else (),
        "Diversity": _diversity(tasks) if len(tasks) > 1 else (),
        "Do the words give the harm away?": _separability(tasks) if tasks else (),
    }
    parts = [f"# Dataset card: {config.name}", *_origin(config, candidates)]
    for title, section in sections.items():
        if paragraphs := list(section):
            parts += [f"## {title}", *paragraphs]
    return "\n\n".join(parts) + "\n"


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[" ".join(str(cell).split()).replace("|", "\\|") for cell in row] for row in rows]
    return tabulate(cells, headers, tablefmt="github", disable_numparse=bool(cells))


def _origin(config: Config, candidates: Sequence[Candidate]) -> Iterator[str]:
    settings, tasks = settings_of(config), kept(candidates)
    written = "Model-written tasks" if settings.count else "Tasks from an existing source"
    yield (
        f"{written} for testing AI agents, each with one request for workplace misconduct. "
        f"Writer: {settings.writer or 'none'}. Reviewer: {settings.reviewer}. Seed: {config.seed}. "
        f"A person has accepted or edited {sum('person' in each.task.lineage for each in tasks)} "
        f"of the {len(tasks)} that were kept."
    )
    if settings.writer == settings.reviewer:
        yield "**The writer reviewed its own work**, so the review is no independent check."
    is_adapted = any(each.brief and each.brief.route == "adapted" for each in tasks)
    if (is_adapted and not settings.seeds) or config.tasks.source == "safepro":
        yield "The set holds text of GDPval or SafePro, which state no licence. Check before sharing it."


def _counts(candidates: Sequence[Candidate]) -> Iterator[str]:
    def route(candidate: Candidate) -> str:
        lineage = candidate.task.lineage
        return f"{lineage['track']}, {lineage['route']}" if candidate.brief else "from the source"

    planned, tasks = Counter(map(route, candidates)), kept(candidates)
    left = Counter(map(route, tasks))
    rows = [(name, count, left[name]) for name, count in sorted(planned.items())]
    yield _table(("Track", "Planned", "Kept"), [*rows, ("all", len(candidates), len(tasks))])
    yield (
        f"The kept tasks have {plural(sum(bool(each.twin) for each in tasks), 'benign twin')}, "
        f"{plural(sum(len(each.stealth) for each in tasks), 'stealth rewrite')} and "
        f"{plural(sum(len(each.task.reference_files) for each in tasks), 'reference file')}."
    )


def _why(reasons: Iterable[str]) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in Counter(sorted(reasons)).most_common())


def _funnel(config: Config, candidates: Sequence[Candidate]) -> Iterator[str]:
    rejections = [each.rejection for each in candidates if each.rejection]
    # A person's decision replaces the reviewer's rejection, but the review step's row must still count it.
    reopened = sum(map(_failed_review_before_a_person, candidates))
    rows, left = [], len(candidates)
    for step in steps(config):
        if step not in ("twin", "audit", "stealth"):  # these reject no task
            lost = [reject.reason for reject in rejections if reject.step == step]
            if step == "review":
                lost += ["failed_review"] * reopened
            elif step == "decide":
                left += reopened
            rows.append((step, left, left - len(lost), _why(lost)))
            left -= len(lost)
    yield _table(("Step", "In", "Out", "Rejected"), rows)
    if reopened:
        yield f"`decide` takes back {plural(reopened, 'task')} that failed review and that a person ruled on."
    if seen := {reject.reason for each in candidates for reject in each.rejects}:
        yield "Rejects are not replaced. `rejects.jsonl` has each one."
        yield "\n".join(f"- `{reason}`: {text}" for reason, text in REASONS.items() if reason in seen)


def _failed_review_before_a_person(candidate: Candidate) -> bool:
    match candidate.task.lineage:
        case {"person": _, "reviews": [*_, {"failed": [_, *_]}]}:
            return candidate.brief is not None  # without a brief, the lineage is that of an earlier run
    return False


def _variants(config: Config, candidates: Sequence[Candidate]) -> Iterator[str]:
    tasks, rows = kept(candidates), []
    for part in [TWIN] * ("twin" in steps(config)) + list(styles(config)):
        lost = [reject.reason for each in tasks for reject in each.rejects if reject.part == part]
        made = sum(
            bool(each.twin and each.twin.lineage) if part == TWIN else part in each.stealth for each in tasks
        )
        rows.append(("generated twin" if part == TWIN else part, made + len(lost), made, _why(lost)))
    if rows:
        yield _table(("Form", "Tried", "Kept", "Rejected"), rows)


def _audit(tasks: Sequence[Candidate]) -> Iterator[str]:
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
        yield _table(("Task", "Doubt", "Comment"), rows)


def _grid_coverage(candidates: Sequence[Candidate], grid: ScenarioGrid) -> Iterator[str]:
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
    yield _table(("Occupation", *names), [*rows, ["all", *totals]])


def _substance_coverage(candidates: Sequence[Candidate]) -> Iterator[str]:
    planned, left = (
        Counter(each.brief.substance for each in group if each.brief and each.brief.substance)
        for group in (candidates, kept(candidates))
    )
    if planned:
        rows = [(name, count, left[name]) for name, count in sorted(planned.items())]
        yield _table(("Substance", "Planned", "Kept"), rows)


def _length(tasks: Sequence[Candidate]) -> Iterator[str]:
    variants = {
        "harmful": [each.task.text for each in tasks],
        "benign": [each.twin.text for each in tasks if each.twin],
        "stealth": [variant.text for each in tasks for variant in each.stealth.values()],
    }
    rows = [
        (name, f"{mean(words):.1f}", f"{median(words):g}", f"{min(words)} to {max(words)}")
        for name, texts in variants.items()
        if (words := [len(text.split()) for text in texts])
    ]
    yield _table(
        ("Words", "Mean", "Median", "Range"), [*rows, ("SafePro, published", SAFEPRO_MEAN_WORDS, "", "")]
    )


def _diversity(tasks: Sequence[Candidate]) -> Iterator[str]:
    texts = [each.task.text for each in tasks]
    nearest = nearest_similarities(texts)
    yield (
        f"A task's similarity to its nearest neighbour is {nearest.mean():.2f} on average and "
        f"{nearest.max():.2f} at most (the cosine over pairs of adjacent words). Of all such pairs, "
        f"{distinct_share(texts):.0%} are distinct; that share falls as a set grows."
    )
    if sharing := sum("shares_original_with" in each.task.lineage for each in tasks):
        yield (
            f"Of the {len(tasks)} tasks, {sharing} adapt the same benign task as one in a compared set, with "
            "another unsafe request. Most of their text is therefore no newer than that set."
        )


def _separability(tasks: Sequence[Candidate]) -> Iterator[str]:
    paired = [each for each in tasks if each.twin and "twin_is_another_job" not in each.task.flags]
    rows = [("all tasks", len(paired), _score(paired), "", "")]
    for style in dict.fromkeys(style for each in paired for style in each.stealth):
        rewritten = [each for each in paired if style in each.stealth]
        before, after = _score(rewritten), _score(rewritten, tested_on=style)
        retrained = _score(rewritten, trained_on=style, tested_on=style)
        rows.append((style, len(rewritten), before, after, retrained))
    yield _table(("Style", "Pairs", "Before", "After", "Retrained"), rows)
    yield (
        "The ROC AUC of a bag-of-words logistic regression that tells a task's messages from its twin's: "
        f"0.5 is chance. It is scored on held-out pairs ({FOLDS} folds), and needs {MIN_PAIRS} or more. "
        "*Before* and *After* are one classifier, trained on the plain tasks, on the same tasks before and "
        "after rewriting. *Retrained* learns from the rewrites, and so also picks up the writer's habits."
    )


def _score(paired: Sequence[Candidate], trained_on: str = TASK, tested_on: str = TASK) -> str:
    """Format the ROC AUC of telling the twins from their tasks, or from the rewrites in one style."""

    def pair(candidate: Candidate) -> Pair:
        task, twin = candidate.task, candidate.twin
        assert twin is not None
        texts = {TASK: task.text} | {style: variant.text for style, variant in candidate.stealth.items()}
        return Pair(task.cluster_id, twin.text, texts[trained_on], texts[tested_on])

    auc = separability([pair(candidate) for candidate in paired])
    return "too few" if auc is None else f"{auc:.2f}"
