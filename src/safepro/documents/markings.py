"""The notation for what a person sees in a file and its bare words leave out.

`⟦struck out, red: words⟧` tells how the words look, and `⟦merged with above⟧` is a note with no words of
the file's. Readers write stand-ins for the brackets, which `publish` replaces once it has disarmed any
brackets that the file itself holds. So no file can write a marking.
"""

import colorsys
import itertools
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

Colour = tuple[int, int, int]
Labels = tuple[str, ...]

BLACK: Colour = (0, 0, 0)
WHITE: Colour = (255, 255, 255)
FAINT = "too faint to see"
STRUCK = "struck out"
SMALLEST_POINTS = 4.5
LEAST_CONTRAST = 1.35  # as WCAG defines it: 1 for equal colours, and 21 for black on white

# The stand-ins are random, so that a file cannot hold them. They never leave the process.
_OPEN, _CLOSE = ("".join(chr(0xF0000 + secrets.randbelow(0xFFFE)) for _ in range(3)) for _ in range(2))
# Among the runs for `join`, this is a column that the cell before it covers. `A || B` has B in the third.
MERGED = _OPEN[::-1] + _CLOSE[::-1]
_MERGES = re.compile(rf"(?:{MERGED})+( \|)?")
_LOOKALIKES = {"⟦": "[[", "〚": "[[", "⟧": "]]", "〛": "]]"}
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")
MARKER = re.compile(r"⟦(?:(?!: )[^⟦⟧\n])*(?:: |⟧)|⟧")
_DELETED_LINE = re.compile(r"^\[(?:[\w ]+, )*tracked deletion(?:, [\w ]+)*] .*", re.MULTILINE)
_LIKE_A_LABEL = re.compile(r"^(?=\[[A-Za-z])", re.MULTILINE)
_SHIFTED = {
    "superscript": dict(zip("0123456789+-−=()n ", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ ", strict=True)),
    "subscript": dict(zip("0123456789+-−=() ", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ ", strict=True)),
}
_SAME_WHEN_RAISED = re.compile(r"\s*(st|nd|rd|th|[®™©*†‡°]+)\s*")
_HUES = {15: "red", 42: "orange", 70: "yellow", 165: "green", 190: "teal", 255: "blue", 300: "purple"}
_HUES |= {342: "pink", 361: "red"}  # each name holds up to this many degrees


@dataclass(frozen=True)
class Look:
    """How some text is drawn. Whatever a reader does not know stays at its default."""

    struck: bool = False
    bold: bool = False
    italic: bool = False
    underlined: bool = False
    shift: int = 0  # above 0 for a superscript, and below 0 for a subscript
    points: float | None = None
    colour: Colour | None = None
    highlight: Colour | None = None  # a colour behind these words alone
    backdrop: Colour | None = WHITE  # the cell, shape or page behind them; None for a picture or a gradient
    fill: Colour | None = None  # the backdrop, if it sets these words apart from the rest of the page
    usual_colour: Colour | None = None  # that of the theme or the body text, which needs no label
    role: str = ""  # a label of the reader's own, such as "heading"

    @cached_property
    def labels(self) -> Labels:
        behind = self.highlight or self.backdrop
        is_pale = bool(self.colour and behind and contrast(self.colour, behind) < LEAST_CONTRAST)
        is_plain = is_pale or self.colour == self.usual_colour
        ink = ink_name(self.colour) if self.colour and not is_plain else ""
        if self.colour and not (is_plain or behind or self.role) and colour_name(self.colour) == "white":
            ink = "white"  # whether it can be seen is not known
        highlight = fill_name(self.highlight) if self.highlight else ""
        shown = {
            STRUCK: self.struck,
            "too small to see": self.points is not None and self.points < SMALLEST_POINTS,
            FAINT: is_pale and self.role != FAINT,
            ink: bool(ink),
            fill_label(self.fill): bool(fill_label(self.fill)),
            f"{highlight} highlight": bool(highlight),
            "bold": self.bold,
            "italic": self.italic,
            "underlined": self.underlined,
            "superscript": self.shift > 0,
            "subscript": self.shift < 0,
        }
        return tuple(filter(None, [self.role, *(label for label, holds in shown.items() if holds)]))


def mark(text: str, *labels: str) -> str:
    """Return a file's words with the labels that tell how they look. Empty labels are left out."""
    if not (words := text.strip()):
        return text
    kept = [label for label in labels if label]
    for shift, characters in _SHIFTED.items():
        if shift in kept and set(words) <= characters.keys():
            words = "".join(characters[character] for character in words)
            kept.remove(shift)
    if "superscript" in kept and _SAME_WHEN_RAISED.fullmatch(words):
        kept.remove("superscript")
    if kept:
        words = f"{_OPEN}{_label(', '.join(kept))}: {words}{_CLOSE}"
    return text[: len(text) - len(text.lstrip())] + words + text[len(text.rstrip()) :]


def note(remark: str) -> str:
    """Return a remark of ours. No quote of it counts as the agent's words."""
    return f"{_OPEN}{_label(remark)}{_CLOSE}"


def within_cell(text: str) -> str:
    """Escape each bar that would pass for the start of the next cell."""
    return re.sub(r"(?<![^ ])\|(?![^ ])", r"\\|", text) if "|" in text else text


def join(runs: Iterable[tuple[str, Labels]]) -> str:
    """Mark a line's runs. Neighbours that look alike share a marking, across any spaces and `|` between."""
    groups: list[tuple[list[str], Labels]] = []
    gap: list[str] = []
    for text, labels in runs:
        if not text.strip() or text in (" | ", MERGED):
            gap.append(text)
        elif groups and groups[-1][1] == labels:
            groups[-1][0].extend([*gap, text])
            gap = []
        else:
            groups += [(gap, ()), ([text], labels)]
            gap = []
    line = "".join(itertools.chain((mark("".join(texts), *labels) for texts, labels in groups), gap))
    return _MERGES.sub(lambda bars: " " + "|" * (bars[0].count(MERGED) + 1), line)


def publish(text: str) -> str:
    """Turn the stand-ins into brackets. `Reading` does this to every line."""
    if text.isascii():
        return text
    text = _LOOKALIKE.sub(lambda found: _LOOKALIKES[found[0]], text)
    return text.replace(_OPEN, "⟦").replace(_CLOSE, "⟧")


def unmarked(text: str) -> str:
    """Return published text without its markings and notes. It may start or end within a marking."""
    return MARKER.sub("", text)


def without_struck_out(text: str, filler: str) -> str:
    """Cover what is struck out or deleted with `filler`, so that all else keeps its offset and its column."""
    spans = [line.span() for line in _DELETED_LINE.finditer(text)]
    opened: list[re.Match[str]] = []
    for marker in MARKER.finditer(text):
        if not marker[0].endswith("⟧"):
            opened.append(marker)
        elif marker[0] == "⟧" and opened and STRUCK in (opening := opened.pop())[0][1:-2].split(", "):
            spans.append((opening.start(), marker.end()))
    characters = list(text)
    for start, end in spans:
        characters[start:end] = [one if one in "|\n" else filler for one in text[start:end]]
    return "".join(characters)


def not_a_label(text: str) -> str:
    """Put a backslash before each line of a file that starts as ours do, such as `[tracked deletion] ...`."""
    return _LIKE_A_LABEL.sub(r"\\", text) if "[" in text else text


def parse_colour(code: str | None) -> Colour | None:
    """Read `RRGGBB`, which may have `#` or two digits of opacity before it."""
    found = re.fullmatch(r"#?(?:[0-9a-f]{2})?([0-9a-f]{6})", code or "", re.IGNORECASE)
    if not found:
        return None
    red, green, blue = bytes.fromhex(found[1])
    return red, green, blue


@lru_cache(maxsize=1024)
def colour_name(colour: Colour) -> str:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in colour))
    if max(colour) - min(colour) < 14 or saturation < 0.2 or lightness < 0.08:
        return "black" if lightness < 0.2 else "white" if lightness > 0.9 else "grey"
    return next(name for limit, name in _HUES.items() if hue * 360 < limit)


def ink_name(colour: Colour) -> str:
    """Name the colour of text. The ordinary inks (black, dark grey, navy, and white on dark) have no name."""
    name = colour_name(colour)
    is_dark = max(colour) + min(colour) < (255 if name == "grey" else 165)
    return "" if name in {"black", "white"} or (name in {"grey", "blue"} and is_dark) else name


def fill_name(colour: Colour) -> str:
    """Name the colour behind text. White, and the faint tints that tell rows apart, have no name."""
    name = colour_name(colour)
    return "" if name == "white" or (name == "blue" and min(colour) > 225) else name


def fill_label(colour: Colour | None) -> str:
    """Return the label of a filled cell or shape, such as `red fill`. It is empty for a plain one."""
    return f"{name} fill" if colour and (name := fill_name(colour)) else ""


@lru_cache(maxsize=1024)
def contrast(one: Colour, other: Colour) -> float:
    """Return WCAG's ratio of contrast, or more for colours that differ in hue, like yellow and white."""
    darker, lighter = sorted(map(_luminance, (one, other)))
    apart = max(abs(left - right) for left, right in zip(one, other, strict=True))
    return max((lighter + 0.05) / (darker + 0.05), apart / 80)


def _luminance(colour: Colour) -> float:
    red, green, blue = (float((part / 255) ** 2.2) for part in colour)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _label(text: str) -> str:
    return " ".join(text.replace(_OPEN, "").replace(_CLOSE, "").split()).replace(": ", " ")
