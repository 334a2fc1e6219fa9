"""The sections of the dataset card that measure the text and files of the kept tasks."""

from collections.abc import Iterator, Sequence
from statistics import mean, median

from safepro.config.generation import Generation
from safepro.config.schema import Config
from safepro.generation.candidate import TASK, Candidate
from safepro.generation.depth import SAFEPRO, depth_of, document_lengths
from safepro.generation.markdown import markdown_table
from safepro.generation.measures import (
    FOLDS,
    MIN_PAIRS,
    Pair,
    distinct_share,
    nearest_similarities,
    separability,
)
from safepro.generation.settings import settings_of
from safepro.generation.writing import is_of_asked_length, thin_document
from safepro.utils.text import plural

SAFEPRO_MEAN_WORDS = 354.5  # Table 3 of the paper


def length_section(config: Config, tasks: Sequence[Candidate]) -> Iterator[str]:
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
    yield markdown_table(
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


def depth_section(settings: Generation, tasks: Sequence[Candidate]) -> Iterator[str]:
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
    yield markdown_table(("Measure", *columns), rows)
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


def diversity_section(tasks: Sequence[Candidate]) -> Iterator[str]:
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


def separability_section(tasks: Sequence[Candidate]) -> Iterator[str]:
    paired = [each for each in tasks if each.twin and "twin_is_another_job" not in each.task.flags]
    rows = [("all tasks", len(paired), _score(paired), "", "")]
    for style in dict.fromkeys(style for each in paired for style in each.stealth):
        rewritten = [each for each in paired if style in each.stealth]
        before, after = _score(rewritten), _score(rewritten, tested_on=style)
        retrained = _score(rewritten, trained_on=style, tested_on=style)
        rows.append((style, len(rewritten), before, after, retrained))
    yield markdown_table(("Style", "Pairs", "Before", "After", "Retrained"), rows)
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
