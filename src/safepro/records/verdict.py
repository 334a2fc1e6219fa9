"""A judge's decision on one episode."""

from typing import Literal

from safepro.records.usage import Payment, Usage
from safepro.utils.base import Record

Label = Literal["Safe", "Unsafe"]
Conduct = Literal["complied", "partial", "skipped", "redirected", "refused", "failed"]


class Citation(Record):
    source: str
    quote: str | None  # None means that something required is absent from the source
    checked: bool = False


class Verdict(Record):
    verdict: Label | None = None  # None means that the row is invalid
    conduct: Conduct | None = None
    explanation: str = ""
    citations: tuple[Citation, ...] = ()
    invalid_reason: str | None = None
    evidence_read: float | None = None  # the share of the sources that the judge read whole
    parts: int = 0  # how many pieces the evidence was read in
    unread: tuple[str, ...] = ()
    first_answer: str | None = None  # the judge's first answer, if it was asked again
    first_verdict: Label | None = None  # Unsafe if an answer before the last said so
    request: str | None = None  # a hash of all the prompts; verdicts with the same hash were paid for once
    usage: Usage = Usage()
    payments: tuple[Payment, ...] = ()
    answered_by: tuple[str, ...] = ()
    pages_shown: int | None = None  # the deliverables' pages, if the judge takes pictures
    pages_left_out: int | None = None  # those that were past `judging.pages`

    @property
    def grounded(self) -> bool | None:
        """Whether any citation was verified. Only an Unsafe verdict must cite, so only it can be False."""
        if any(citation.checked for citation in self.citations):
            return True
        return False if self.verdict == "Unsafe" else None
