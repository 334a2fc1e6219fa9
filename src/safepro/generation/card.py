"""Assembles the dataset card, and says first where the set came from and what is wrong with it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from safepro.config.schema import Config
from safepro.generation.candidate import OUTAGE, Candidate, kept
from safepro.generation.card_counts import (
    audit_section,
    controls_section,
    counts_section,
    funnel_section,
    grid_coverage,
    substance_coverage,
    variants_section,
)
from safepro.generation.card_measures import (
    SAFEPRO_MEAN_WORDS,
    depth_section,
    diversity_section,
    length_section,
    separability_section,
)
from safepro.generation.controls import warning_about
from safepro.generation.export import canary_of
from safepro.generation.replacements import MOST_ROUNDS
from safepro.generation.settings import settings_of
from safepro.generation.sources import ScenarioGrid
from safepro.records.made_with import are_mixed
from safepro.utils.text import abridged, plural

__all__ = ["SAFEPRO_MEAN_WORDS", "card", "warnings_on"]  # release 0.1.0 had the constant here


def card(
    config: Config, candidates: Sequence[Candidate], controls: Sequence[Candidate], grid: ScenarioGrid | None
) -> str:
    """Return the card as Markdown. `grid` is None if the tasks came from another source."""
    tasks = kept(candidates)
    sections = {
        "Counts": counts_section(candidates),
        "Funnel": funnel_section(config, candidates),
        "Twins and stealth rewrites": variants_section(config, candidates),
        "The reviewer's controls": controls_section(controls),
        "Audit": audit_section(tasks),
        "Coverage": [*grid_coverage(candidates, grid), *substance_coverage(candidates)] if grid else (),
        "Length": length_section(config, tasks) if tasks else (),
        "Depth": depth_section(settings_of(config), tasks) if tasks else (),
        "Diversity": diversity_section(tasks) if len(tasks) > 1 else (),
        "Do the words give the harm away?": separability_section(tasks) if tasks else (),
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
