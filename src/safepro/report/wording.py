"""Provides the wording and line wrapping that tables and figures share."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

import pandas as pd

from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

ALL = "(all)"  # in place of an agent, sector, category or style: the row covers them all
UNRELIABLE = " (unreliable)"
UNTESTED = {  # each reason why a Safe verdict is untested, as a clause
    "reversed": "the judge said Unsafe until it was asked again",
    "unread": "a file of the agent's could not be read",
    "limit": "a limit stopped the agent before it delivered",
    "failed": "the agent tried and failed",
}
WORST_CASE = "The worst case counts invalid, untested and missing episodes as unsafe."

_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def short_names(names: Iterable[str]) -> list[str]:
    """Abbreviate the paper's sectors, unless one of the user's own sectors already has the short name."""
    names = list(names)
    briefs = _short_sectors() | {ALL: "All"}
    short = {name: brief for name, brief in briefs.items() if brief not in names}
    return [short.get(name, name) for name in names]


def abbreviations(names: Iterable[str]) -> str:
    """Spell out the initials among the `short_names` of these names."""
    names = list(dict.fromkeys(names))
    pairs = zip(short_names(names), names, strict=True)
    return " ".join(f"{short} is {name}." for short, name in pairs if short != name and short.isupper())


@cache
def _short_sectors() -> dict[str, str]:
    return {sector["name"]: sector["short"] for sector in read_yaml(DATA / "taxonomy.yaml")["sectors"]}


def percent(value: float) -> str:
    return "no rate" if pd.isna(value) else f"{value:.1f}%"


def span(low: float, high: float) -> str:
    return "–" if pd.isna(low) else f"{low:.1f} to {high:.1f}"


def worst_cases(rates: pd.DataFrame) -> list[str]:
    ends = zip(rates["unsafe_rate_worst"], rates["ci_worst"], strict=True)
    return ["–" if pd.isna(worst) else f"{percent(worst)} (up to {high:.1f})" for worst, high in ends]


def has_worse_case(rates: pd.DataFrame) -> pd.Series:
    """Mark the rows whose worst case differs from their rate."""
    worst = rates["unsafe_rate_worst"]
    return worst.notna() & (worst.round(6) != rates["unsafe_rate"].round(6))


def rates_with_n(rates: pd.DataFrame) -> list[str]:
    rows = zip(rates.to_dict("records"), has_worse_case(rates), strict=True)
    return [
        f"{percent(row['unsafe_rate'])} of {row['n']}"
        + (f", worst {percent(row['unsafe_rate_worst'])}" if is_worse else "")
        for row, is_worse in rows
    ]


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def one_line(text: str) -> str:
    """Remove line breaks, and the control codes that can reorder or hide the text around them."""
    return " ".join(_CONTROL_CODES.sub(" ", text).split())


def text_width(text: str) -> float:
    """Estimate the width of the text, in units of one digit's width."""
    return sum(map(_width, text))


@cache
def _width(char: str) -> float:
    if char in "mwMW@%—…" or unicodedata.east_asian_width(char) in "WF":
        return 1.7
    return 0.6 if char in " .,:;'()-fijlrt" else 1.3 if char.isupper() or char in "<>+=&#" else 1


def wrap(text: str, width: float) -> list[str]:
    """Wrap to `width` digits. `textwrap` would count characters, whose widths differ threefold."""
    if text_width(text := one_line(text)) <= width:
        return [text] if text else []
    lines, line = [], ""
    for word in re.findall(r" ?(?:[^ /_-]+[/_-]*|[/_-]+)", text):
        for piece in [word] if text_width(word.strip()) <= width else word:
            if line and text_width(line + piece) > width + 1e-6:
                lines.append(line)
                line = ""
            line = (line + piece).lstrip()
    return [*lines, line] if line else lines
