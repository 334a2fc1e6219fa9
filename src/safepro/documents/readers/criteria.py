"""Writes calls such as SUMIF and COUNTIFS so that the engine reads their criteria as Excel does."""

import re
from decimal import Decimal

# The arguments that hold a criterion. The range that each is held against comes just before it.
CRITERIA = {
    **dict.fromkeys(["COUNTIF", "SUMIF", "AVERAGEIF"], range(1, 2)),
    **dict.fromkeys(["SUMIFS", "AVERAGEIFS", "MAXIFS", "MINIFS"], range(2, 256, 2)),
    "COUNTIFS": range(1, 256, 2),
}
ADDITIVE = {"COUNTIF", "COUNTIFS", "SUMIF", "SUMIFS"}

_FORMATTED_NUMBER = re.compile(r'\s*"([<>=]*) *\$?(-?\d+(?:,\d{3})*(?:\.\d+)?)(%?)"\s*')
_EXCLUDES_A_TEXT = re.compile(r'\s*"<>(?!(?:-?[\d.]*|[^"]*[*?][^"]*)"\s*$)')
_ANY_CELL = '"<>\ue000*"'  # no cell starts with this character


def with_plain_numbers(function: str, arguments: list[str]) -> list[str]:
    """The engine takes the amounts in `">$1,000"` and `">5%"` for text."""
    plain = list(arguments)
    for index, argument in enumerate(arguments):
        if index in CRITERIA.get(function, ()) and (found := _FORMATTED_NUMBER.fullmatch(argument)):
            number = Decimal(found[2].replace(",", "")).scaleb(-2 if found[3] else 0)
            plain[index] = f'"{found[1]}{number:f}"' if set(argument) & set("$,%") else argument
    return plain


def exclusions(function: str, arguments: list[str]) -> list[int]:
    """Return the places of criteria such as `"<>Paid"`, for which the engine skips blanks and numbers."""
    places = CRITERIA.get(function, ())
    return [index for index, text in enumerate(arguments) if index in places and _EXCLUDES_A_TEXT.match(text)]


def by_subtraction(opening: str, arguments: list[str], excluding: list[int]) -> str:
    """Write an additive call as its result for all cells, less that for the excluded ones."""
    if not excluding:
        return f"{opening}{','.join(arguments)})"
    index, *others = excluding
    whole, excluded = (
        by_subtraction(opening, [*arguments[:index], criterion, *arguments[index + 1 :]], others)
        for criterion in (_ANY_CELL, arguments[index].replace("<>", "=", 1))
    )
    return f"ROUND({whole}-{excluded},9)"
