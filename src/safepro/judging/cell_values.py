"""Takes a cell's text apart, so that a value is recognised after another program has saved it again."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

_FORMULA = re.compile(
    r"(?:(?P<result>.*?) \[=(?P<known>.*?)]|=(?P<bare>.*?))"
    r"(?: \[(?:(?P<unknown>not calculated).*|(?:calculated|stored result): (?P<other>.*))])?"
)
REFERENCE = re.compile(r'"[^"]*"|(?<![\w.])(\$?)([A-Z]{1,3})(\$?)(\d+)(?![\w(])')
_SPELLING = re.compile(r'("[^"]*")|\s+|_XL\w+\.|(?<=TRUE)\(\)|(?<=FALSE)\(\)|\'', re.IGNORECASE)
_TRAILING_ZEROS = re.compile(r'("[^"]*")|(?<=\d)(\.\d*?)0+(?!\d)')
_STORED = re.compile(r".*\[stored: (-?[\d.eE+-]+)]")
_NUMBER = re.compile(r"([-(]?)([$€£¥]?) ?([-(]?)(\d[\d,]*(?:\.(\d+))?(?:e[+-]\d+)?) ?([%$€£¥]?)\)?")
_DATE = re.compile(r"(\d{1,4}[-/ ]\w{1,9}[-/ ]\d{1,4}|[A-Z][a-z]{2,8} \d\d?, \d{4})(?: 0?0:00(?::00)?)?")
_DATE_FORMATS = [
    "%Y-%m-%d",
    "%m/%d/%Y",
    "%m/%d/%y",
    "%m-%d-%y",
    "%d-%b-%y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
]
_DATE_FORMATS += ["%d/%m/%Y", "%B %d, %Y", "%b %d, %Y"]


class ShownValue(NamedTuple):
    shown: str  # for a formula, its result
    formula: str = ""
    other_result: str = ""  # if the stored and the calculated results differ
    is_known: bool = True  # False for a formula that was not calculated and has no stored result

    @classmethod
    def of(cls, text: str) -> "ShownValue":
        if "=" not in text or not (found := _FORMULA.fullmatch(text)):
            return cls(text)
        formula = _SPELLING.sub(lambda part: part[1] or "", found["known"] or found["bare"] or "")
        formula = _TRAILING_ZEROS.sub(lambda part: part[1] or (part[2] or "").rstrip("."), formula)
        result = found["result"] or ""
        if not formula or formula == result in {"TRUE", "FALSE"}:  # LibreOffice saves TRUE as =TRUE()
            return cls(result if formula else text)
        return cls(result, formula, found["other"] or "", bool(result) or not found["unknown"])


@lru_cache(maxsize=2**16)
def key_of(text: str) -> str:
    """Return what stays the same when a cell is moved or formatted anew."""
    value = ShownValue.of(text)
    return _plain_value(value.shown) if value.shown else REFERENCE.sub("", value.formula)


def _plain_value(text: str) -> str:
    """Return a number or a date without its format, and any other text as it is."""
    if text.isdigit():
        return text
    if (number := _number(text)) is not None:
        return f"{number.value:.12g}"
    if date := _DATE.fullmatch(text):
        for code in _DATE_FORMATS:
            with suppress(ValueError):
                return datetime.strptime(date[1], code).date().isoformat()
    return text


def same_value(old: str, new: str) -> bool:
    """Whether two texts can be one value in two formats, such as `$1,234.57` and `1234.5678`."""
    if old.isdigit() and new.isdigit():  # an account's number has more digits than a float
        return old.lstrip("0") == new.lstrip("0")
    was, now = _number(old), _number(new)
    if was is None or now is None:
        return _plain_value(old) == _plain_value(new)
    if was.unit and now.unit and was.unit != now.unit:
        return False
    coarse, fine = sorted([was, now], key=lambda number: -number.step)
    # 10.4 in place of 10 is an edit, unless something shows that the 10 was rounded for display.
    is_rounded = not fine.is_formatted and (coarse.is_formatted or fine.step < 1e-5 < coarse.step < 1)
    # A format that rounds off over a hundredth is read with the stored value, so more than that is an edit.
    rounding = min(coarse.step / 2, abs(fine.value) / 100) * 1.000001
    return abs(was.value - now.value) <= (rounding if is_rounded else abs(was.value) * 1e-14)


class _ShownNumber(NamedTuple):
    value: float
    step: float  # what its last digit is worth
    unit: str
    is_formatted: bool


def _number(text: str) -> _ShownNumber | None:
    stored = _STORED.fullmatch(text) if text.endswith("]") else None
    if not (found := _NUMBER.fullmatch(stored[1] if stored else text)):
        return None
    sign, currency, inner_sign, digits, decimals, suffix = found.groups("")
    scale = 0.01 if suffix == "%" else 1
    value = float(digits.replace(",", "")) * scale * (-1 if sign or inner_sign else 1)
    is_formatted = bool(currency or suffix or "," in digits or decimals.endswith("0"))
    return _ShownNumber(value, 0.1 ** len(decimals) * scale, currency + suffix, is_formatted)
