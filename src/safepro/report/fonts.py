"""Chooses fonts for any script. Matplotlib's own covers Latin, Greek, Cyrillic, Arabic and Hebrew."""

from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

DEFAULT = "DejaVu Sans"


def drawable(text: str) -> str:
    """Replace each character that no installed font has with its code point, to keep labels distinct."""
    return "".join(char if char.isspace() or _family_with(char) else f"\\u{ord(char):04x}" for char in text)


def choose_fonts(figure: Figure) -> None:
    for text in figure.findobj(Text):
        families = {_family_with(char) for char in text.get_text() if not char.isspace()}
        if others := sorted(family for family in families if family and family != DEFAULT):
            text.set_fontfamily([DEFAULT, *others])


@cache
def _family_with(char: str) -> str | None:
    if char.isascii():
        return DEFAULT
    return next((family for family in _families() if ord(char) in _characters(family)), None)


@cache
def _families() -> list[str]:
    """List the usable fonts. Matplotlib's other bundled fonts are for mathematics or draw only boxes."""
    installed = {
        font.name
        for font in fontManager.ttflist
        if "mpl-data" not in font.fname and font.weight == 400 and font.style == font.stretch == "normal"
    }
    return [DEFAULT, *sorted(installed)]


@cache
def _characters(family: str) -> frozenset[int]:
    try:
        return frozenset(get_font(findfont(FontProperties(family=[family]))).get_charmap())
    except (OSError, RuntimeError):  # The font is damaged, or was removed after matplotlib listed it.
        return frozenset()
