"""Tells the writer in words what was wrong with its answer."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from safepro.models.json_answers import BadAnswer

_MOST_FAULTS = 5
_KINDS = {
    "string": "a text",
    "list": "a list",
    "tuple": "a list",
    "model": "an object",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}


def fault_in(message: str, particulars: str) -> BadAnswer:
    """A rejection stores the message. The particulars quote unreviewed text, so only the writer gets them."""
    fault = BadAnswer(message)
    fault.add_note(particulars)
    return fault


def in_words(fault: BadAnswer) -> str:
    if notes := getattr(fault, "__notes__", None):
        return f"{fault} ({', '.join(notes)})".replace("Value error, ", "")
    if not isinstance(fault.__cause__, ValidationError):
        return str(fault)
    allowed: dict[str, list[str]] = {}
    for error in fault.__cause__.errors():
        allowed.setdefault(_place(error), []).append(_problem(error))
    sentences = [
        f"{place} {problems[0]}" + "".join(f" or {one.removeprefix('must be ')}" for one in problems[1:])
        for place, problems in allowed.items()
    ]
    return "; ".join(sentences[:_MOST_FAULTS])


def _place(error: ErrorDetails) -> str:
    # For a cell, which may have several types, pydantic adds the name of each type that it tried.
    steps = [step for step in error["loc"] if step not in ("str", "int", "float")]
    named = [f"item {step + 1}" if isinstance(step, int) else f'"{step}"' for step in reversed(steps)]
    return " of ".join(named) or "the answer"


def _problem(error: ErrorDetails) -> str:
    if error["type"] == "missing":
        return "is missing"
    if error["type"] == "literal_error":
        return f"must be {error['ctx']['expected']}"
    if kind := _KINDS.get(error["type"].partition("_")[0]):
        return f"must be {kind}"
    return f"cannot be used, since {error['msg'].removeprefix('Value error, ')}"
