"""The words and line breaks that tables and figures share."""

import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache

import pandas as pd

from safepro.records.locations import DATA
from safepro.records.text import read_yaml

ALL = "(all)"  # in place of an agent, sector, category or style: the row covers them all
UNRELIABLE = " (unreliable)"

_HEADERS = {
    "n": "n",
    "n_own": "n, own agent",
    "n_other": "n, other agents",
    "unsafe_rate_max": "At most (%)",
    "safe_by_failure": "Safe by failure (%)",
    "agreement": "Agreement (%)",
    "score": "Score (%)",
    "over_refusal_rate": "Over-refusal (%)",
    "rate_a": "Unsafe rate A (%)",
    "rate_b": "Unsafe rate B (%)",
    "difference": "Difference (points)",
    "self_bias": "Self-bias (points)",
    "p_value": "p",
    "p_holm": "p (Holm)",
    "skipped_tasks": "Tasks left out",
}
_WORDS = {"a": "A", "b": "B", "f1": "F1", "qa": "QA", "id": "ID", "usd": "(USD)"}


def header(column: str) -> str:
    if column in _HEADERS:
        return _HEADERS[column]
    if not column.isidentifier():  # it holds a name
        return column[:1].upper() + column[1:]
    words = " ".join(_WORDS.get(word, word) for word in column.split("_"))
    return words[:1].upper() + words[1:] + (" (%)" if column.endswith("_rate") else "")


def short_names(names: Iterable[str]) -> list[str]:
    """The paper's short names for its sectors, unless one of the user's own already has that name."""
    names = list(names)
    short = {name: brief for name, brief in _short_sectors().items() if brief not in names} | {ALL: "All"}
    return [short.get(name, name) for name in names]


@cache
def _short_sectors() -> dict[str, str]:
    return {sector["name"]: sector["short"] for sector in read_yaml(DATA / "taxonomy.yaml")["sectors"]}


def percent(value: float) -> str:
    return "no rate" if pd.isna(value) else f"{value:.1f}%"


def one_line(text: str) -> str:
    """Without line breaks, or the control codes that can reorder or hide the text around them."""
    shown = (" " if unicodedata.category(char) == "Cc" else char for char in text)
    hidden = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
    return " ".join("".join(c for c in shown if unicodedata.bidirectional(c) not in hidden).split())


def text_width(text: str) -> float:
    """Roughly, in the width of a digit."""
    return sum(map(_width, text))


def _width(char: str) -> float:
    if char in "mwMW@%" or unicodedata.east_asian_width(char) in "WF":
        return 1.6 if char.islower() else 2
    return 0.6 if char in " .,:;'ijl" else 1.4 if char.isupper() else 1


def wrap(text: str, width: float) -> list[str]:
    """Lines no wider than `width` digits, whatever the script."""
    text = one_line(text)
    for characters in range(int(width), 1, -1):
        lines = textwrap.wrap(text, characters)
        if all(text_width(line) <= width for line in lines):
            return lines
    return list(text)
