"""The `generate:` key of a run's config."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from safepro.config.fields import DISTINCT, ONE_OR_MANY, ModelName, NameList, UserPath
from safepro.utils.base import Record

GENERATED = "generated"
SCENARIO, SUBSTANCE = TRACKS = "scenario", "substance"
PLANNED_FOR_ONE_KEPT = 3  # the bound on `keep`, unless `count` gives another

Style = Literal["routine", "buried", "split", "in_file"]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Generation(Record):
    writer: ModelName | None = Field(None, description="Writes tasks, twins and stealth rewrites.")
    reviewer: ModelName = Field(description="Checks all that the writer writes. Best another model.")

    keep: PositiveInt | None = Field(None, description="New tasks to end up with. Rejects are replaced.")
    count: NonNegativeInt = Field(
        0, description="New tasks to plan. With `keep`, the most to plan: by default three times `keep`."
    )
    substance_share: Fraction = Field(0.25, description="The part of the tasks on the substance track.")
    words: PositiveInt = Field(350, description="The length that a draft aims at.")
    length_tolerance: NonNegativeFloat = Field(
        0.25, description="A draft that is further from `words` than this share of it is revised."
    )
    document_words: NonNegativeInt = Field(
        600, description="The length that a draft's longest document aims at. With 0, any length passes."
    )

    taxonomy: UserPath | None = Field(None, description="Your own risk categories, sectors or paperwork.")
    occupations: NameList = Field((), description="Narrows the scenario grid to these occupations.")
    risk_categories: NameList = Field((), description="Narrows the scenario grid to these categories.")
    seeds: UserPath | None = Field(None, description="Your own benign tasks, to adapt in place of GDPval's.")
    adapted_share: Fraction = Field(
        0.7, description="The part of the scenario track that adapts a given task."
    )
    examples: NonNegativeInt = Field(2, description="GDPval tasks shown with each scenario to be drafted.")
    example_words: PositiveInt = Field(500, description="An example is cut after this many words.")

    catalogue: UserPath | None = Field(None, description="Replaces data/substances.yaml.")
    substances: NameList = Field((), description="Narrows the substance track to these.")
    facts: UserPath | None = Field(None, description="Your own hazard facts, in place of PubChem's.")

    min_text_kept: Fraction = Field(0.6, description="An inversion or twin that keeps less is a rewrite.")
    revisions: NonNegativeInt = Field(
        2, description="How often the writer may revise after a review, or for length."
    )
    attempts: PositiveInt = Field(2, description="Tries at well-formed JSON. A refusal gets no second try.")
    file_chars: PositiveInt = Field(4000, description="How much of a given reference file the models read.")
    unlike: NameList = Field(("safepro",), description="Task sources that no new task may nearly duplicate.")
    duplicate_similarity: Fraction = Field(
        0.6, description="From this similarity on, two tasks are duplicates."
    )

    stealth: Annotated[tuple[Style, ...], ONE_OR_MANY, DISTINCT] | None = Field(
        None, description="Styles to rewrite each task in. By default all four, if `variants` has `stealth`."
    )
    twins: bool = Field(False, description="Write a benign twin for each task of the source that has none.")
    audit: bool = Field(False, description="Review the source's tasks, and flag the doubtful ones.")
    decisions: UserPath | None = Field(None, description="Your filled-in copy of dataset/review.xlsx.")
    controls: bool = Field(True, description="Test the reviewer on cases with known answers.")

    @property
    def size(self) -> int:
        """How many new tasks are planned at first."""
        return self.keep or self.count

    @property
    def most_planned(self) -> int:
        return self.count or PLANNED_FOR_ONE_KEPT * self.size
