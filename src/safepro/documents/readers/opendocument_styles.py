"""Tells how the cells and words of an OpenDocument file look."""

import re
from collections.abc import Iterable

from safepro.documents.markings import BLACK, WHITE, Labels, Look, parse_colour
from safepro.documents.readers.cell_styles import CellStyle
from safepro.documents.readers.tree import Element, attribute, local


def cell_labels(roots: Iterable[Element]) -> dict[str, Labels]:
    """Return the labels of each cell style, by its name."""
    styles = styles_of(roots, "table-cell")
    return {name: CellStyle(look=_look(properties)).labels for name, properties in styles.items()}


def styles_of(roots: Iterable[Element], family: str) -> dict[str, dict[str, str]]:
    """Return the properties of each style, by its name. A parent style must come before its children."""
    styles: dict[str, dict[str, str]] = {}
    for style in (style for root in roots for style in root.iter("{*}style")):
        if attribute(style, "family", family) == family:
            own = {local(key): value for properties in style for key, value in properties.items()}
            styles[attribute(style, "name")] = styles.get(attribute(style, "parent-style-name"), {}) | own
    return styles


def _look(properties: dict[str, str]) -> Look:
    points = re.fullmatch(r"(\d+\.?\d*)pt", properties.get("font-size", ""))
    return Look(
        struck=properties.get("text-line-through-style", "none") != "none",
        bold=properties.get("font-weight") in {"bold", "700"},
        italic=properties.get("font-style") == "italic",
        underlined=properties.get("text-underline-style", "none") != "none",
        points=float(points[1]) if points else None,
        colour=parse_colour(properties.get("color")) or BLACK,
        backdrop=parse_colour(properties.get("background-color")) or WHITE,
    )
