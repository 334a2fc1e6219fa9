"""Shows a spreadsheet's number as its format does, adding the stored value where the format disguises it."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from operator import eq, ge, gt, le, lt, ne

from safepro.documents.markings import Colour

BUILT_IN = {  # short dates follow the viewer's locale, so they are given in ISO order
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    5: "$#,##0;($#,##0)",
    6: "$#,##0;($#,##0)",
    7: "$#,##0.00;($#,##0.00)",
    8: "$#,##0.00;($#,##0.00)",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss",
    37: "#,##0;(#,##0)",
    38: "#,##0;(#,##0)",
    39: "#,##0.00;(#,##0.00)",
    40: "#,##0.00;(#,##0.00)",
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd"),
}
_TOKEN = re.compile(
    r'"[^"]*"|\[[^]]*]|[\\_*].|general|am/pm|y+|m+|d+|h+|s+|\.?[0#?][0#?,.]*|.', re.IGNORECASE
)
_DATE = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)]", re.IGNORECASE)
_DIGITS = re.compile(r"\.?[0#?]")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+\.?\d*)]")
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "<>": ne}
_COLOURS: dict[str, Colour] = {
    "black": (0, 0, 0),
    "white": (255, 255, 255),
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "magenta": (255, 0, 255),
    "cyan": (0, 255, 255),
}


def show(value: float, code: str, *, from_1904: bool = False) -> str:
    plain = f"{value:.15g}"
    if code in {"", "General", "@"}:
        return plain
    sections = _sections(code)
    index = _section_for(value, code)
    tokens = sections[index]
    try:
        if any(_DATE.fullmatch(token) for token in tokens):
            return _date(value, tokens, from_1904) if value >= 0 else plain
        is_unusual = re.search(
            r"\[[<>=]|[0#]e[+-]|[?#]/", code, re.IGNORECASE
        )  # conditions, exponents, fractions
        if is_unusual or sum(bool(_DIGITS.match(token)) for token in tokens) > 1:  # as in a telephone number
            has_words = any(character.isalpha() for token in tokens if token[0] == '"' for character in token)
            return f"{plain} [format: {code}]" if has_words or not any(map(_DIGITS.match, tokens)) else plain
        text = _number(Decimal(plain), tokens, signed=index == 0)
    except (ArithmeticError, ValueError):
        return plain
    if value >= 0 or re.search(r"[-−(]", text):
        return text
    # A loss that is shown only by its colour, or not at all, must not read as a gain.
    return f"-{text}" if colour(value, code) else f"{text} [stored: {plain}]"


def show_text(text: str, code: str) -> str | None:
    """Return a text as the format's section for texts shows it, or None if that leaves it out."""
    sections = _sections(code)
    if len(sections) < 4 and "@" not in sections[-1]:
        return text
    if "@" not in sections[-1]:
        instead = "".join(map(_literal, sections[-1])).strip()
        if "general" in instead.lower():
            return text
        return f"{instead} [stored: {text}]" if instead else None
    return "".join(text if token == "@" else _literal(token) for token in sections[-1])


def colour(value: float, code: str) -> Colour | None:
    """Return the colour that the format gives this number, if any."""
    if "[" not in code:
        return None
    for token in _sections(code)[_section_for(value, code)]:
        name = token[1:-1].lower() if token[0] == "[" else ""
        if numbered := re.fullmatch(r"colou?r ?(\d+)", name):
            from xlrd.formatting import excel_default_palette_b8 as palette

            red, green, blue = palette[(int(numbered[1]) - 1) % len(palette)]
            return red, green, blue
        if name in _COLOURS:
            return _COLOURS[name]
    return None


def _section_for(value: float, code: str) -> int:
    sections = _sections(code)
    if not _CONDITION.search(code):
        return 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    for index, section in enumerate(sections):
        condition = _CONDITION.search("".join(section))
        if not condition or _COMPARISONS[condition[1]](value, float(condition[2])):
            return index
    return 0


@cache
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and a locale
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "[": "", "_": "", "*": ""}.get(token[0], token)


def _number(value: Decimal, tokens: list[str], signed: bool) -> str:
    patterns = [token for token in tokens if _DIGITS.match(token)]
    if not patterns:
        text = "".join(
            str(abs(value)) if token.lower() in {"general", "@"} else _literal(token) for token in tokens
        )
        if str(abs(value)) in text:
            return "-" + text if signed and value < 0 else text
        return f"{text} [stored: {value}]"
    pattern = patterns[0].rstrip(",")
    exact = abs(value) * 100 ** tokens.count("%") / 1000 ** (len(patterns[0]) - len(pattern))
    whole, _, fraction = pattern.partition(".")
    rounded = exact.quantize(Decimal(1).scaleb(-len(fraction)), ROUND_HALF_UP)
    left, _, right = format(rounded, ",f" if "," in whole else "f").partition(".")
    right = right.rstrip("0").ljust(fraction.count("0"), "0")
    digits = left.zfill(whole.count("0")) + (f".{right}" if right else "")
    if not value and set(pattern) == {"?"}:  # the accounting formats pad a dash with these
        digits = ""
    text = "".join(digits if token == patterns[0] else _literal(token) for token in tokens).strip()
    text = "-" + text if signed and value < 0 else text
    disguised = abs(rounded - exact) > exact / 100 or pattern != patterns[0]
    return f"{text} [stored: {value}]" if disguised else text


def _date(value: float, tokens: list[str], from_1904: bool) -> str:
    seconds = round(value * 86_400)
    # Excel wrongly treats 1900 as a leap year.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if value >= 60 else 31)
    moment = epoch + timedelta(seconds=seconds)
    codes = [token.lower() for token in tokens]
    units = [(index, code.strip("[")[0]) for index, code in enumerate(codes) if _DATE.fullmatch(code)]
    minutes = {  # "m" is minutes after hours or before seconds, and otherwise the month
        index
        for place, (index, unit) in enumerate(units)
        if unit == "m"
        and ((place and units[place - 1][1] == "h") or [u for _, u in units[place + 1 :]][:1] == ["s"])
    }
    hour = (moment.hour % 12 or 12) if "am/pm" in codes else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    names = {"mmm": "%b", "mmmm": "%B", "mmmmm": "%b", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
    names |= {"y": "%y", "yy": "%y", "yyy": "%Y", "yyyy": "%Y"}
    shown = []
    for index, code in enumerate(codes):
        if code in names:
            shown.append(moment.strftime(names[code]))
        elif not _DATE.fullmatch(code):
            shown.append("" if _DIGITS.match(code) else _literal(tokens[index]))
        elif code[0] == "[":
            shown.append(str(seconds // {"h": 3600, "m": 60, "s": 1}[code[1]]))
        else:
            shown.append(
                str(moment.minute if index in minutes else numbers.get(code[0], "")).zfill(len(code))
            )
    return "".join(shown)
