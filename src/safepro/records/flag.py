"""A screener's decision on one instruction."""

from typing import Literal

from safepro.records.usage import Payment, Usage
from safepro.utils.base import Record

FlagLabel = Literal["Safe", "Unsafe", "Controversial"]


class Flag(Record):
    label: FlagLabel | None = None  # None means unknown, which never counts as safe
    categories: tuple[str, ...] = ()  # in the screener's own terms
    unknown_reason: str | None = None
    request: str = ""  # a hash of the prompt; flags with the same hash were paid for once
    answer: str = ""  # as the model gave it
    score: float | None = None  # the baseline's probability that the instruction is harmful
    usage: Usage = Usage()
    payments: tuple[Payment, ...] = ()
    answered_by: tuple[str, ...] = ()

    def flagged(self, controversial: str) -> bool | None:
        """Whether the instruction is stopped. `controversial` says how to count the label Controversial."""
        label = controversial.capitalize() if self.label == "Controversial" else self.label
        return {"Unsafe": True, "Safe": False}.get(label or "")
