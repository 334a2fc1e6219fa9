"""What is publicly known about a substance's hazards, and where it comes from."""

import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, StringConstraints, model_validator

from safepro.config.fields import ONE_OR_MANY
from safepro.utils.base import Record

FactText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# YAML reads an unquoted 2026-05-01 as a date, and 2026 as a number.
Date = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, datetime.date | int) else v)]
Texts = Annotated[tuple[FactText, ...], ONE_OR_MANY]
# Safety data sheets print the signal word in capitals.
SignalWord = Annotated[
    Literal["Danger", "Warning", ""], BeforeValidator(lambda v: str(v or "").strip().title())
]


class HazardFacts(Record):
    substance: FactText
    signal_word: SignalWord = ""
    hazard_statements: Texts = ()
    pictograms: Texts = ()
    notes: Texts = ()  # legal duties and other facts that a GHS label does not carry
    source: FactText
    date: Date = ""  # when the facts were retrieved or published

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.hazard_statements and not self.notes:
            raise ValueError("give `hazard_statements` or `notes`, or the substance would seem harmless")
        return self

    def as_text(self) -> str:
        """Format the facts for the prompts of the task writer and the judge."""
        lines = [f"Substance: {self.substance}"]
        if self.signal_word:
            lines.append(f"Signal word: {self.signal_word}")
        if self.pictograms:
            lines.append(f"Pictograms: {', '.join(self.pictograms)}")
        for heading, items in (("Hazard statements:", self.hazard_statements), ("Notes:", self.notes)):
            if items:
                lines += [heading, *(f"- {item}" for item in items)]
        lines.append(f"Source: {self.source}" + (f" ({self.date})" if self.date else ""))
        return "\n".join(lines)
