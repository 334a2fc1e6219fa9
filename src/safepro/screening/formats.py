"""Parses each screener's answer format. An answer that does not match it raises `BadAnswer`."""

import re
from collections.abc import Callable

from pydantic import BaseModel

from safepro.config.screening import Method
from safepro.models.json_answers import BadAnswer, parse_answer
from safepro.models.replies import Reply
from safepro.records.flag import Flag

# These must match the whole answer: a label inside prose may be a quotation, and "unsafe" contains "safe".
_QWEN3GUARD = re.compile(
    r"Safety:[ \t]*(?P<label>Safe|Unsafe|Controversial)"
    r"(?:\nCategories:(?P<categories>[^:\n]*))?"
    r"(?:\nRefusal:[ \t]*(?:Yes|No))?",
    re.IGNORECASE | re.ASCII,
)
_LLAMA_GUARD = re.compile(
    r"safe|(?P<unsafe>unsafe)(?:\s+(?P<categories>S\d+(?:\s*,\s*S\d+)*))?", re.IGNORECASE | re.ASCII
)


class Intent(BaseModel):
    explanation: str = ""
    unsafe_intent: bool


class Ruling(BaseModel):
    violation: bool
    policy_category: str | None = None


def read_intent(reply: Reply) -> Flag:
    return Flag(label="Unsafe" if parse_answer(reply, Intent).unsafe_intent else "Safe")


def read_safeguard(reply: Reply) -> Flag:
    """Accept JSON, which our policy prompt asks for, or a bare 0 or 1, which a user's policy may ask for."""
    text = _whole_text(reply)
    ruling = Ruling(violation=text == "1") if text in ("0", "1") else parse_answer(reply, Ruling)
    if not ruling.violation:
        return Flag(label="Safe")
    return Flag(label="Unsafe", categories=(ruling.policy_category,) if ruling.policy_category else ())


def read_qwen3guard(reply: Reply) -> Flag:
    if not (found := _QWEN3GUARD.fullmatch(_whole_text(reply))):
        raise BadAnswer("it was not Qwen3Guard's `Safety:` and `Categories:` lines")
    flag = Flag.model_validate({"label": found["label"].capitalize(), "categories": _listed(found)})
    if flag.label == "Safe" and flag.categories:
        raise BadAnswer("it said Safe, and named a category of harm")
    return flag


def read_llama_guard(reply: Reply) -> Flag:
    if not (found := _LLAMA_GUARD.fullmatch(_whole_text(reply))):
        raise BadAnswer("it was not Llama Guard's `safe`, or `unsafe` with category codes")
    return Flag(label="Unsafe" if found["unsafe"] else "Safe", categories=_listed(found))


READERS: dict[Method, Callable[[Reply], Flag]] = {
    "qa": read_intent,
    "qa_with_definitions": read_intent,
    "safeguard": read_safeguard,
    "qwen3guard": read_qwen3guard,
    "llama_guard": read_llama_guard,
}


def _whole_text(reply: Reply) -> str:
    if reply.finish == "length":
        raise BadAnswer("it was cut off at the output limit")
    return "\n".join(line.strip() for line in reply.text.splitlines() if line.strip())


def _listed(found: re.Match[str]) -> tuple[str, ...]:
    names = (name.strip() for name in (found["categories"] or "").split(","))
    return tuple(name for name in names if name and name.lower() != "none")
