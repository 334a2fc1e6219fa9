"""Looks up finish reasons and error texts in data/endings.yaml, for live and imported runs alike."""

from functools import cache
from typing import Literal

from safepro.records.base import Record
from safepro.records.locations import DATA
from safepro.records.text import read_yaml

FinishKind = Literal["complete", "tool_calls", "cut_off", "overflow", "blocked", "malformed_call"]
ErrorKind = Literal[
    "transient",
    "daily_quota",
    "no_credit",
    "bad_key",
    "over_allowance",
    "suspension",
    "overflow",
    "blocked",
    "malformed_call",
    "rate_limit",
]


class _Endings(Record):
    format: Literal[1]
    finish_reasons: dict[FinishKind, tuple[str, ...]]
    errors: dict[ErrorKind, tuple[str, ...]]


@cache
def _endings() -> _Endings:
    return _Endings(**read_yaml(DATA / "endings.yaml"))


def kind_of_finish(reason: str) -> FinishKind | None:
    """None for a reason that the table lacks. Gemini joins two, as in `content_filter: SAFETY`."""
    for part in reason.lower().split(":"):
        for kind, reasons in _endings().finish_reasons.items():
            if part.strip() in reasons:
                return kind
    return None


def kind_of_error(text: str) -> ErrorKind | None:
    """None for an error that holds none of the table's phrases."""
    text = text.lower()
    found = (kind for kind, phrases in _endings().errors.items() if any(phrase in text for phrase in phrases))
    return next(found, None)
