"""Colours, shapes and the look of text in DrawingML, which all Office formats share."""

import colorsys
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from safepro.documents.markings import WHITE, Colour, Look, parse_colour
from safepro.documents.readers.figures import THIN, Box, PageShape, ShapeKind
from safepro.documents.readers.tree import Element, local, number

EMU_PER_POINT = 12_700
SHAPES = {"sp", "cxnSp", "pic", "graphicFrame", "grpSp", "wsp", "contentPart"}
TRUE = {"1", "true"}
_FILLS = {"solidFill", "noFill", "gradFill", "blipFill", "pattFill", "grpFill"}
_USUAL_ROLES = {"tx1": "dk1", "tx2": "dk2", "bg1": "lt1", "bg2": "lt2"}
_PRESETS = {"black": "000000", "white": "FFFFFF", "red": "FF0000", "green": "008000", "blue": "0000FF"}
_PRESETS |= {"yellow": "FFFF00", "orange": "FFA500", "gray": "808080"}
_LINE = re.compile(r"line|lineInv|\w+Connector\d")
_POINTS_SOMEWHERE = re.compile(r"\w*Arrow\w*|math\w+|pie\w*|blockArc|noSmoking")
# These SmartArt layouts are lists and sequences, which the order of their words conveys.
_RELATIONS = re.compile(
    "hierarchy|orgChart|venn|matrix|radial|target|balance|opposing|arrow[1-6]", re.IGNORECASE
)


class Paint(NamedTuple):
    is_filled: bool
    colour: Colour | None = None
    opacity: float = 1


class Drawn(NamedTuple):
    element: Element
    shape: PageShape
    is_opaque: bool


class Palette:
    """A theme's colours. A slide's master may give them other roles, as a dark theme does."""

    def __init__(self, theme: Element, roles: dict[str, str] | None = None) -> None:
        self._roles = _USUAL_ROLES | (roles or {})
        self._colours = {
            local(entry.tag): parse_colour(entry[0].get("lastClr") or entry[0].get("val"))
            for entry in theme.iterfind("{*}themeElements/{*}clrScheme/*")
            if len(entry)
        }

    def named(self, name: str) -> Colour | None:
        return self._colours.get(self._roles.get(name, name))

    def colour(self, holder: Element | None) -> Colour | None:
        """Return the colour that an element such as `solidFill` holds."""
        if holder is None or (element := holder.find("*")) is None:
            return None
        value = element.get("lastClr") or element.get("val", "")
        base = self.named(value) or parse_colour(_PRESETS.get(value, value))
        if base is None:
            return None
        hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in base))
        for change in element:
            share = _share(change.get("val"))
            lightness = {
                **dict.fromkeys(["lumMod", "shade"], lightness * share),
                "lumOff": lightness + share,
                "tint": 1 - (1 - lightness) * share,
            }.get(local(change.tag), lightness)
        parts = colorsys.hls_to_rgb(hue, min(max(lightness, 0), 1), saturation)
        red, green, blue = (round(255 * part) for part in parts)
        return red, green, blue

    def paint(self, properties: Element | None) -> Paint | None:
        """Return the fill that some properties set, if they set any."""
        fill = (
            None
            if properties is None
            else next((one for one in properties if local(one.tag) in _FILLS), None)
        )
        if fill is None:
            return None
        if local(fill.tag) != "solidFill":
            return Paint(local(fill.tag) != "noFill")
        alpha = fill.find("*/{*}alpha")
        return Paint(True, self.colour(fill), 1 if alpha is None else _share(alpha.get("val")))

    def shape_paint(self, shape: Element) -> Paint:
        if paint := self.paint(shape.find("{*}spPr")):
            return paint
        styled = shape.find("{*}style/{*}fillRef")
        if styled is not None and styled.get("idx") != "0":
            return Paint(True, self.colour(styled))
        return Paint(local(shape.tag) in {"pic", "graphicFrame"})


def filled(look: Look, paint: Paint) -> Look:
    """Return the look of words on a shape or cell that is painted so."""
    if not paint.is_filled or paint.opacity < 0.1:
        return look
    return replace(look, backdrop=paint.colour if paint.opacity > 0.9 else None, fill=paint.colour)


def own_properties(run: Element) -> list[Element]:
    """Return a run's properties, and then those that its paragraph sets for all its runs."""
    return [*run.iterfind("{*}rPr"), *run.iterfind("../{*}pPr/{*}defRPr")]


def run_look(look: Look, own: Sequence[Element], inherited: Sequence[Element], palette: Palette) -> Look:
    """Inherited emphasis is the deck's design, so only what could hide or cancel the words is inherited."""

    def setting(key: str, among: Sequence[Element]) -> str:
        return next((str(one.get(key)) for one in among if one.get(key) is not None), "")

    chain = [*own, *inherited]
    ink, usual = (next(filter(None, map(palette.paint, among)), None) for among in (own, inherited))
    usual_colour = look.usual_colour or (usual.colour if usual else look.colour)
    colour = ink.colour if ink else usual_colour
    ink = ink or usual
    is_clear = ink is not None and (ink.opacity < 0.1 or not ink.is_filled)
    if is_clear and not any(one.find("{*}ln/{*}solidFill") is not None for one in chain):
        look = replace(look, backdrop=look.backdrop or WHITE)
        colour = look.backdrop
    size = setting("sz", chain)
    return replace(
        look,
        struck=setting("strike", chain) not in {"", "noStrike"},
        bold=setting("b", own) in TRUE,
        italic=setting("i", own) in TRUE,
        underlined=setting("u", own) not in {"", "none"},
        shift=round(100 * _share(setting("baseline", chain))),
        points=number(size) / 100 if size else None,
        colour=colour,
        usual_colour=usual_colour,
        highlight=next(filter(None, (palette.colour(one.find("{*}highlight")) for one in chain)), None),
    )


def font_of(run: Element) -> str:
    """Return the font that decides a run's characters. `sym` applies only to the private ones."""
    is_private = "\uf020" <= (run.findtext("{*}t") or "").strip()[:1] <= "\uf0ff"
    found = [
        *run.iterfind("{*}rPr/{*}sym" if is_private else "{*}rPr/{*}latin"),
        *run.iterfind("{*}rPr/{*}latin"),
    ]
    return str(found[0].get("typeface", "")) if found else ""


def is_hidden(shape: Element) -> bool:
    return any(one.get("hidden") in TRUE for one in shape.iterfind("*/{*}cNvPr"))


def has_text(element: Element) -> bool:
    return any((text.text or "").strip() for text in element.iter("{*}t"))


def shows_relations(smart_art: Element) -> bool:
    layouts = (one.get("loTypeId", "").rpartition("/")[2] for one in smart_art.iter("{*}prSet"))
    return any(map(_RELATIONS.match, layouts))


def shapes_in(root: Element, palette: Palette) -> list[Drawn]:
    """Return the visible shapes under an element, from the back to the front."""
    drawn = []
    for element in _leaves(root):
        box, paint = box_of(element) or Box(0, 0, 0, 0), palette.shape_paint(element)
        is_filled = paint.is_filled and paint.opacity >= 0.1
        shape = PageShape(box, _kind(element, box), is_filled, paint.colour, has_text(element))
        drawn.append(Drawn(element, shape, paint.colour is not None and paint.opacity > 0.9))
    return drawn


def box_of(shape: Element) -> Box | None:
    transform = next(iter([*shape.iterfind("{*}spPr/{*}xfrm"), *shape.iterfind("{*}xfrm")]), None)
    if transform is None:
        return None
    (x, y), (width, height) = _pair(transform, "off"), _pair(transform, "ext")
    if round(number(transform.get("rot")) / 60_000 / 90) % 2:
        x, y, width, height = x + (width - height) / 2, y + (height - width) / 2, height, width
    for group in shape.iterancestors("{*}grpSp", "{*}wgp"):
        if (outer := group.find("{*}grpSpPr/{*}xfrm")) is not None:
            start, inner_start = _pair(outer, "off"), _pair(outer, "chOff")
            sizes = zip(_pair(outer, "ext"), _pair(outer, "chExt"), strict=True)
            across, down = (size / inner if inner else 1 for size, inner in sizes)
            x, y = start[0] + (x - inner_start[0]) * across, start[1] + (y - inner_start[1]) * down
            width, height = width * across, height * down
    return Box(min(x, x + width), min(y, y + height), max(x, x + width), max(y, y + height))


def geometry(shape: Element) -> str:
    preset = shape.find("{*}spPr/{*}prstGeom")
    return "" if preset is None else str(preset.get("prst", ""))


def _leaves(root: Element) -> Iterator[Element]:
    for child in root.iterchildren("{*}*"):
        name = local(child.tag)
        if name == "Fallback" or (name in SHAPES and is_hidden(child)):
            continue
        if name in SHAPES and name != "grpSp":
            yield child
        else:
            yield from _leaves(child)


def _kind(shape: Element, box: Box) -> ShapeKind:
    name, preset = local(shape.tag), geometry(shape)
    if name in {"pic", "graphicFrame"}:
        return "picture"
    ends = [*shape.iterfind("{*}spPr/{*}ln/{*}headEnd"), *shape.iterfind("{*}spPr/{*}ln/{*}tailEnd")]
    has_head = any(end.get("type") in {"triangle", "arrow", "stealth"} for end in ends)
    joins_shapes = all(shape.find(f".//{{*}}{end}Cxn") is not None for end in ("st", "end"))
    if name == "contentPart" or _POINTS_SOMEWHERE.fullmatch(preset) or joins_shapes:
        return "arrow"
    if _LINE.fullmatch(preset):
        return (
            "arrow"
            if has_head
            else "slant"
            if min(box.width, box.height) > max(THIN, max(box.width, box.height) / 50)
            else "box"
        )
    if shape.find("{*}spPr/{*}custGeom") is not None:
        is_open = shape.find("{*}spPr/{*}custGeom//{*}close") is None
        return "slant" if is_open else "free"
    if preset in {"ellipse", "donut", "flowChartConnector"}:
        return "round"
    return "box" if re.fullmatch(r"|rect|\w+Rect|flowChart\w*Process", preset) else "free"


def _pair(transform: Element, name: str) -> tuple[float, float]:
    element = transform.find(f"{{*}}{name}")
    if element is None:
        return 0, 0
    first, second = (number(element.get(key) or element.get(f"c{key}")) / EMU_PER_POINT for key in "xy")
    return first, second


def _share(value: str | None) -> float:
    """Read a percentage, which is written as `50000`, or as `50%` in a strict file."""
    return number(value[:-1]) / 100 if value and value.endswith("%") else number(value) / 100_000
