"""Tells a drawing that says something, such as a diagram or a chart, from decoration.

A figure counts as unread, which moves the published bounds. So rules, borders, panels behind text and
anything at the page's edge never make one.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import Literal, NamedTuple

from safepro.documents.markings import Colour
from safepro.documents.reading import DRAWN

REASON = f"{DRAWN}: a diagram or chart; only its words are read"
THIN = 3.0  # points; a thinner box is a rule
ICON = 24.0  # points; a smaller shape is a bullet, a tick box or an icon
_MARGIN = 0.1  # the share of a page's height, at its top and its bottom, where logos are
_LOGO = 72.0  # points; a drawing within a square of this side
_MANY = 3


class Box(NamedTuple):
    """In points, measured downwards."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def side(self) -> float:
        """The longer side."""
        return max(self.width, self.height)

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre is within this box."""
        left, top, right, bottom = other
        return self.left <= (left + right) / 2 <= self.right and self.top <= (top + bottom) / 2 <= self.bottom

    def covers(self, other: "Box") -> bool:
        return self.joined(other) == self

    def meets(self, other: "Box") -> bool:
        whole = self.joined(other)
        return whole.width < self.width + other.width and whole.height < self.height + other.height

    def joined(self, other: "Box") -> "Box":
        left, top, right, bottom = other
        return Box(min(self.left, left), min(self.top, top), max(self.right, right), max(self.bottom, bottom))


# A box is upright, and may have rounded corners or be a mere rule. A slant is a line that is not upright.
ShapeKind = Literal["box", "round", "free", "slant", "arrow", "picture"]


class PageShape(NamedTuple):
    box: Box
    kind: ShapeKind
    is_filled: bool = False
    fill: Colour | None = None  # None also for a gradient or a pattern
    has_text: bool = False


def is_figure(shapes: Sequence[PageShape], texts: Sequence[Box], page: Box | None = None) -> bool:
    """`texts` are the places of any words that belong to no shape."""
    texts = [*texts, *(shape.box for shape in shapes if shape.has_text)]
    bare: list[PageShape] = []
    for shape in shapes:
        box = shape.box
        if shape.kind == "picture" or (page and is_at_edge(box, page)):
            continue
        if shape.kind == "arrow" or (shape.kind == "slant" and min(box.width, box.height) > THIN):
            return True
        if min(box.width, box.height) <= THIN or shape.has_text:
            continue
        if not any(box.holds(text) and text.height <= box.height * 1.5 for text in texts):
            bare.append(shape)
        elif shape.kind == "round" and not shape.is_filled:
            return True  # some words are circled
    large = [one for one in bare if one.kind != "box" and one.box.side > ICON]
    if large and reduce(Box.joined, (one.box for one in large)).side <= _LOGO:
        large = []
    sizes = {(round(one.box.width), round(one.box.height)) for one in large}
    free = [one for one in large if one.kind == "free"]
    return len(sizes) >= _MANY or len({one.fill for one in free}) > 1 or _has_bars(bare)


def is_at_edge(box: Box, page: Box) -> bool:
    margin = _MARGIN * page.height
    bleeds = not Box(page.left + 1, page.top + 1, page.right - 1, page.bottom - 1).covers(box)
    return bleeds or box.bottom < page.top + margin or box.top > page.bottom - margin


def _has_bars(shapes: Sequence[PageShape]) -> bool:
    """Whether equally thick boxes of several lengths stand on one line."""
    lengths: dict[tuple[str, int, int], set[int]] = defaultdict(set)
    for shape in shapes:
        if shape.kind == "box" and shape.is_filled and shape.fill != (255, 255, 255):
            box = shape.box
            lengths["columns", round(box.bottom), round(box.width)].add(round(box.height / THIN))
            lengths["bars", round(box.left), round(box.height)].add(round(box.width / THIN))
    return any(len(found) >= _MANY for found in lengths.values())
