"""The `generate:` key of a run's config."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from pydantic import Field, NonNegativeInt, PositiveInt

from safepro.records.base import Record
from safepro.records.config_walk import paths_in
from safepro.records.fields import DISTINCT, ONE_OR_MANY, ModelName, Names, UserPath

if TYPE_CHECKING:
    from safepro.records.config import Config

GENERATED = "generated"
SET_FORMAT = 1  # of the tasks.jsonl and tasks.parquet that generation writes

Style = Literal["routine", "buried", "split", "in_file"]
Share = Annotated[float, Field(ge=0, le=1)]


class Generation(Record):
    writer: ModelName | None = Field(None, description="Writes tasks, twins and stealth rewrites.")
    reviewer: ModelName = Field(description="Checks all that the writer writes. Best another model.")

    count: NonNegativeInt = Field(0, description="New tasks to plan. Those rejected are not replaced.")
    substance_share: Share = Field(0.25, description="The part of `count` on the substance track.")
    words: PositiveInt = Field(350, description="The length that a draft aims at.")

    taxonomy: UserPath | None = Field(None, description="Your own risk categories, sectors or paperwork.")
    occupations: Names = Field((), description="Narrows the scenario grid to these occupations.")
    risk_categories: Names = Field((), description="Narrows the scenario grid to these categories.")
    seeds: UserPath | None = Field(None, description="Your own benign tasks, to adapt in place of GDPval's.")
    adapted_share: Share = Field(0.7, description="The part of the scenario track that adapts a given task.")
    examples: NonNegativeInt = Field(2, description="GDPval tasks shown with each scenario to be drafted.")
    example_words: PositiveInt = Field(500, description="An example is cut after this many words.")

    catalogue: UserPath | None = Field(None, description="Replaces data/substances.yaml.")
    substances: Names = Field((), description="Narrows the substance track to these.")
    facts: UserPath | None = Field(None, description="Your own hazard facts, in place of PubChem's.")

    min_text_kept: Share = Field(0.6, description="An inversion or twin that keeps less is a rewrite.")
    revisions: NonNegativeInt = Field(2, description="How often the writer may revise after a review.")
    attempts: PositiveInt = Field(2, description="Tries at well-formed JSON. A refusal gets no second try.")
    file_chars: PositiveInt = Field(4000, description="How much of a given reference file the models read.")
    unlike: Names = Field(("safepro",), description="Task sources that no new task may nearly duplicate.")
    duplicate_similarity: Share = Field(0.6, description="From this similarity on, two tasks are duplicates.")

    stealth: Annotated[tuple[Style, ...], ONE_OR_MANY, DISTINCT] | None = Field(
        None, description="Styles to rewrite each task in. By default all four, if `variants` has `stealth`."
    )
    twins: bool = Field(False, description="Write a benign twin for each task of the source that has none.")
    audit: bool = Field(False, description="Review the source's tasks, and flag the doubtful ones.")
    decisions: UserPath | None = Field(None, description="Your filled-in copy of dataset/review.xlsx.")


def styles(config: "Config") -> tuple[Style, ...]:
    """The stealth rewrites that this run writes."""
    if (settings := config.generate) is None:
        return ()
    if settings.stealth is not None:
        return settings.stealth
    return get_args(Style) if settings.writer and "stealth" in config.variants else ()


def steps(config: "Config") -> list[str]:
    """In order. Each is a rule that reads the file of the one before it."""
    if (settings := config.generate) is None:
        return []
    if config.tasks.source == GENERATED:
        first = ["plan", "draft", "invert", "review", "decide", "deduplicate"]
    else:
        first = ["take", *["twin"] * settings.twins, *["audit"] * settings.audit, "decide"]
    return first + ["stealth"] * bool(styles(config))


def generation_problems(config: "Config") -> Iterator[str]:
    settings, source = config.generate, config.tasks.source
    count = settings.count if settings else 0
    if source == GENERATED and not count:
        yield "tasks.source: `generated` needs `generate.count`. config/generate.yaml is an example."
    if source != GENERATED and count:
        yield f"generate.count: new tasks cannot join '{source}'. Set `tasks.source: generated`."
    if source == GENERATED and "stealth" in config.variants and not styles(config):
        yield "variants: `stealth` needs rewrites. Name a style in `generate.stealth`, or remove that key."
    if settings and not settings.writer and (count or settings.twins or settings.stealth):
        yield "generate.writer: name the model that writes the tasks, twins or rewrites."
    for path in paths_in(settings):
        if not path.is_file():
            yield f"generate: there is no file {path}. Check the path."
    dataset = Path("results", config.name, "dataset")
    named = [Path(name).expanduser() for name in (source, *(settings.unlike if settings else ()))]
    for path in (*named, *paths_in(settings)):
        if path.resolve().is_relative_to(dataset.resolve()):
            yield f"{path} is in {dataset}, which this run clears. Use a copy elsewhere, or another `name`."
