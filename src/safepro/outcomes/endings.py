"""Looks up finish reasons and error texts in data/endings.yaml, for live and imported runs alike."""

import re
from functools import cache
from typing import Literal

from safepro.utils.base import Record
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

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

_ENDS_AN_EPISODE = ("suspension", "overflow", "blocked")

_CODE = re.compile(r"(?:code|type|reason)'?[:=] ?'?([\w.-]+)")
_ESCAPE = re.compile(r"\\++(u[0-9a-f]{4})?")
# How servers state the window and the cap on output, when the prompt and the cap do not fit together.
_WINDOW = re.compile(
    r"(?:maximum context length (?:is|of)|must be <=|exceed context limit: \d+ \+ \d+ >) (\d{1,12})\b"
)
_CAP = re.compile(
    r"(?:is too large:|exceed context limit: \d+ \+) (\d{1,12})\b"
    r"|\b(\d{1,12}) (?:(?:tokens )?(?:in|for) the (?:completion|output)|output tokens|`max_new_tokens`)"
)


class _Code(Record):
    code: str


_Sign = str | tuple[str, ...] | _Code


class _Endings(Record):
    format: Literal[1]
    finish_reasons: dict[FinishKind, tuple[str, ...]]
    never_an_ending: tuple[str, ...]
    errors: dict[ErrorKind, tuple[_Sign, ...]]
    look_alikes: tuple[_Sign, ...]


@cache
def _endings() -> _Endings:
    return _Endings(**read_yaml(DATA / "endings.yaml"))


@cache
def _finish_kinds() -> dict[str, FinishKind]:
    return {_bare(reason): kind for kind, reasons in _endings().finish_reasons.items() for reason in reasons}


def _bare(reason: str) -> str:
    """Normalise a finish reason, since harnesses spell `tool_use` as `toolUse`, for example."""
    return reason.strip().lower().replace("_", "").replace("-", "")


def kind_of_finish(reason: str) -> FinishKind | None:
    """Classify a finish reason, or return None if unknown. Gemini joins two: `content_filter: SAFETY`."""
    parts = [_bare(part) for part in reason.split(":")]
    if any(_bare(fault) in parts for fault in _endings().never_an_ending):
        return None
    kinds = [_finish_kinds().get(part) for part in parts]
    if len(kinds) == 1:
        return kinds[0]
    # A normal ending that is joined to something else is not known to be normal.
    return next((kind for kind in kinds if kind not in (None, "complete", "tool_calls")), None)


def kind_of_error(text: str) -> ErrorKind | None:
    """Classify an error. Return None if it is unknown, or matches one of the table's `look_alikes`."""
    text = _plain(text)
    codes = {text, *_CODE.findall(text)}

    def holds(sign: _Sign) -> bool:
        if isinstance(sign, _Code):
            return sign.code in codes
        return sign in text if isinstance(sign, str) else all(phrase in text for phrase in sign)

    kind = next((kind for kind, signs in _endings().errors.items() if any(map(holds, signs))), None)
    if kind in _ENDS_AN_EPISODE and any(map(holds, _endings().look_alikes)):
        return None
    return None if kind == "overflow" and _cap_fills_window(text) else kind


def _plain(text: str) -> str:
    """Normalise quotes and escapes, so that JSON, JSON in a string and a printed Python dict look alike."""
    text = _ESCAPE.sub(lambda found: chr(int(found[1][1:], 16)) if found[1] else "", text.lower())
    return " ".join(text.replace('"', "'").replace("’", "'").replace("':", "': ").split())


def _cap_fills_window(text: str) -> bool:
    """Whether the output cap alone fills the window. No prompt would fit, so the config is at fault."""
    window, cap = _WINDOW.search(text), _CAP.search(text)
    return bool(window and cap and int(cap[1] or cap[2]) >= int(window[1]))
