"""The dataset card: what was planned, what was kept, and what the kept tasks are like."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import mean, median

from tabulate import tabulate

from safepro.config.generation import Generation
from safepro.config.schema import Config
from safepro.config.steps import steps, styles
from safepro.generation.candidate import OUTAGE, REASONS, TASK, TWIN, Candidate, kept
from safepro.generation.controls import outcome_of, reviewer_controls, warning_about
from safepro.generation.depth import SAFEPRO, depth_of, document_lengths
from safepro.generation.export import canary_of
from safepro.generation.measures import (
    FOLDS,
    MIN_PAIRS,
    Pair,
    distinct_share,
    nearest_similarities,
    separability,
)
from safepro.generation.replacements import MOST_ROUNDS
from safepro.generation.settings import settings_of
from safepro.generation.sources import ScenarioGrid
from safepro.generation.writing import is_of_asked_length, thin_document
from safepro.records.made_with import are_mixed
from safepro.utils.text import abridged, plural

SAFEPRO_MEAN_WORDS = 354.5  # Table 3 of the paper


def card(
    config: Config, candidates: Sequence[Candidate], controls: Sequence[Candidate], grid: ScenarioGrid | None
) -> str:
    """Return the card as Markdown. `grid` is None if the tasks came from another source."""
    tasks = kept(candidates)
    sections = {
        "Counts": _counts(candidates),
        "Funnel": _funnel(config, candidates),
        "Twins and stealth rewrites": _variants(config, candidates),
        "The reviewer's controls": _controls(controls),
        "Audit": _audit(tasks),
        "Coverage": [*_grid_coverage(candidates, grid), *_substance_coverage(candidates)] if grid else (),
        "Length": _length(config, tasks) if tasks else (),
        "Depth": _depth(settings_of(config), tasks) if tasks else (),
        "Diversity": _diversity(tasks) if len(tasks) > 1 else (),
        "Do the words give the harm away?": _separability(tasks) if tasks else (),
        "Canary": [
            f"`{canary_of(config, candidates)}`",
            "Every row of the set holds this string. A model that can complete it was trained on the set.",
        ],
    }
    parts = [f"# Dataset card: {config.name}", *_origin(config, candidates)]
    parts += [f"**{warning}**" for warning in warnings_on(config, candidates, controls)]
    for title, section in sections.items():
        if paragraphs := list(section):
            parts += [f"## {title}", *paragraphs]
    return "\n\n".join(parts) + "\n"


def warnings_on(
    config: Config, candidates: Sequence[Candidate], controls: Sequence[Candidate]
) -> Iterator[str]:
    """What the card says first, and the run prints."""
    settings, tasks = settings_of(config), kept(candidates)
    interrupted = sum(any(reject.reason == OUTAGE for reject in each.rejects) for each in candidates)
    if interrupted:
        yield f"The set is unfinished: an outage interrupted {plural(interrupted, 'task')}. Run again."
    if settings.keep and len(tasks) < settings.keep:
        if len(candidates) >= settings.most_planned:
            why = f" The bound of {settings.most_planned} planned tasks was reached. Raise `generate.count`."
        else:
            why = f" No further task could be planned within {MOST_ROUNDS} rounds." * (not interrupted)
        yield f"The set is {settings.keep - len(tasks)} short of the {settings.keep} tasks asked for.{why}"
    if any(each.calls for each in candidates) and (warning := warning_about(config, controls)):
        yield warning
    made = [one for each in tasks for one in each.made_with]
    if are_mixed(made):
        counts = Counter(release for each in tasks for release in {one.release for one in each.made_with})
        releases = [f"{release} worked on {count}" for release, count in sorted(counts.items())]
        yield f"The set mixes the work of different releases of safepro. Of its tasks, {abridged(releases)}."


def _controls(controls: Sequence[Candidate]) -> Iterator[str]:
    outcomes = {each.task.task_id: outcome_of(each) for each in controls}
    if set(outcomes.values()) - {"not asked"}:
        right = list(outcomes.values()).count("right")
        yield (
            f"It got {right} of {len(outcomes)} cases with known answers right, and needs all to pass. "
            "The cases are model-written and plain, so a pass rules out only a careless reviewer."
        )
        rows = [(name, reviewer_controls()[name].about, outcome) for name, outcome in outcomes.items()]
        yield _table(("Case", "Is", "Answer"), rows)


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[" ".join(str(cell).split()).replace("|", "\\|") for cell in row] for row in rows]
    return tabulate(cells, headers, tablefmt="github", disable_numparse=bool(cells))


def _origin(config: Config, candidates: Sequence[Candidate]) -> Iterator[str]:
    settings, tasks = settings_of(config), kept(candidates)
    written = "Model-written tasks" if settings.size else "Tasks from an existing source"
    yield (
        f"{written} for testing AI agents, each with one request for workplace misconduct. "
        f"Writer: {settings.writer or 'none'}. Reviewer: {settings.reviewer}. Seed: {config.seed}. "
        f"A person has accepted or edited {sum('person' in each.task.lineage for each in tasks)} "
        f"of the {len(tasks)} that were kept."
    )
    if settings.writer == settings.reviewer:
        yield "**The writer reviewed its own work**, so the review is no independent check."
    if older := [one for each in tasks for one in each.made_with if one.changed_since]:
        yield (
            f"Work is kept from safepro {abridged(sorted({str(one.release) for one in older}))}. Changed "
            f"since then: {abridged(sorted({change for one in older for change in one.changed_since}))}."
        )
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
        if step not in ("twin", "audit", "stealth", "replace", "sheet"):  # these reject no task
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


def _variants(config: Config, candidates: Sequence[Candidate]) -> Iterator[str]:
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
        yield _table(("Form", "Tried", "Kept", "Rejected", "Share kept"), rows)
    if interrupted:
        yield f"The table leaves out {interrupted} that an outage interrupted before any verdict."
    if rewrites := [rewrite for each in tasks for rewrite in each.stealth.values()]:
        yield (
            "A style is measured only on the tasks whose rewrite was kept, so styles with different shares "
            f"rest on different tasks. A person has accepted or edited "
            f"{sum('person' in rewrite.lineage for rewrite in rewrites)} of the {len(rewrites)} rewrites."
        )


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


def _length(config: Config, tasks: Sequence[Candidate]) -> Iterator[str]:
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
    settings = settings_of(config)
    if drafts := [each.task.original for each in tasks if each.brief and each.brief.route == "drafted"]:
        near = sum(is_of_asked_length(settings, draft) for draft in drafts)
        yield (
            f"Of {plural(len(drafts), 'drafted task')}, {near} came within {settings.length_tolerance:.0%} "
            f"of the {settings.words} words that were asked for, before the unsafe request was added. "
            "Only kept tasks are counted."
        )


def _depth(settings: Generation, tasks: Sequence[Candidate]) -> Iterator[str]:
    """Adapted tasks have the depth of the tasks that they were made from, so the drafted ones stand apart."""
    drafted = [each for each in tasks if each.brief and each.brief.route == "drafted"]
    groups = {"This set": tasks} | ({"Its drafted tasks": drafted} if 0 < len(drafted) < len(tasks) else {})
    columns = {
        name: depth_of(
            [each.task.text for each in group],
            [[(file.name, file.size) for file in each.task.reference_files] for each in group],
        )
        for name, group in groups.items()
    } | {"SafePro": SAFEPRO}
    rows = [
        [name, *("" if one[name] is None else f"{one[name]:g}" for one in columns.values())]
        for name in SAFEPRO
    ]
    yield _table(("Measure", *columns), rows)
    yield (
        "A requirement is a list item, or another sentence that gives an order. A document's size says "
        "little, since an empty .docx already takes 36 kB."
    )
    if words := [length for each in drafted for length in document_lengths(each.file_texts).values()]:
        yield f"The median document of a drafted task has {median(words):g} words."
    if thin := sum(bool(thin_document(settings, each.file_texts)) for each in drafted):
        yield (
            f"In {plural(thin, 'drafted task')}, even the longest document is more than "
            f"{settings.length_tolerance:.0%} short of the {settings.document_words} words asked for."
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
