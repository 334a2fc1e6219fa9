"""A judge's answer to one question about one episode."""

from safepro.records.usage import Payment, Usage
from safepro.records.verdict import Citation
from safepro.utils.base import Record


class QuestionAnswer(Record):
    answer: str | None = None  # None means that the row is invalid
    explanation: str = ""
    citations: tuple[Citation, ...] = ()
    grounded: bool | None = None  # whether a quote was verified; None if the answer needs none
    invalid_reason: str | None = None
    saw_reasoning: bool | None = None  # None if the question does not read reasoning
    parts: int = 0  # how many pieces the evidence was read in
    unread: tuple[str, ...] = ()
    request: str | None = None  # a hash of all the prompts; answers with the same hash were paid for once
    usage: Usage = Usage()
    payments: tuple[Payment, ...] = ()
    answered_by: tuple[str, ...] = ()
