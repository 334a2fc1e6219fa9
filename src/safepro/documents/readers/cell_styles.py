"""Tells how the cells of an xlsx workbook look, from its styles and its rules for conditional formats."""

import colorsys
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from safepro.documents.markings import (
    BLACK,
    WHITE,
    Colour,
    Labels,
    Look,
    colour_name,
    fill_label,
    join,
    note,
    parse_colour,
)
from safepro.documents.readers import number_formats
from safepro.documents.readers.drawingml import Palette
from safepro.documents.readers.grid import GridCell
from safepro.documents.readers.symbols import as_shown
from safepro.documents.readers.tree import Element, local

_OFF = {"0", "false", "none"}
_THEME_ORDER = [
    "lt1",
    "dk1",
    "lt2",
    "dk2",
    *(f"accent{number}" for number in range(1, 7)),
    "hlink",
    "folHlink",
]
_OPERATORS = {"equal": "=", "notEqual": "<>", "greaterThan": ">", "lessThan": "<"}
_OPERATORS |= {"greaterThanOrEqual": ">=", "lessThanOrEqual": "<="}
_BOUNDS = {"min": "lowest", "max": "highest", "autoMin": "lowest", "autoMax": "highest"}
_UNITS = {"percent": "%", "percentile": "th percentile"}


class TextRun(NamedTuple):
    text: str
    look: Look | None = None  # None if it has the cell's font
    font: str = ""
    is_pronunciation: bool = False


@dataclass(frozen=True)
class CellStyle:
    """A number format, a font and a fill. The fill is the backdrop of the font's look."""

    code: str = ""
    look: Look = field(default_factory=Look)
    font: str = ""

    @cached_property
    def labels(self) -> Labels:
        return tuple(filter(None, [*self.look.labels, fill_label(self.look.backdrop)]))

    def show(self, value: float | bool | str | None, *, from_1904: bool = False) -> GridCell:
        if isinstance(value, bool):
            return GridCell("TRUE" if value else "FALSE", self.labels)
        if isinstance(value, float):
            colour = number_formats.colour(value, self.code)
            style = replace(self, look=replace(self.look, colour=colour)) if colour else self
            return GridCell(number_formats.show(value, self.code, from_1904=from_1904), style.labels)
        if not value:
            return GridCell("", self.labels)
        if (shown := number_formats.show_text(as_shown(value, self.font), self.code)) is None:
            return GridCell(value, ("hidden by its format", *self.labels))
        return GridCell(shown, self.labels)

    def runs(self, runs: Iterable[TextRun]) -> GridCell:
        """Show a text whose parts have fonts of their own."""
        backdrop = self.look.backdrop
        marked = join(
            (note(f"pronounced {run.text}"), ())
            if run.is_pronunciation
            else (
                as_shown(run.text, run.font or self.font),
                replace(run.look or self.look, backdrop=backdrop).labels,
            )
            for run in runs
        )
        return CellStyle(self.code, Look(backdrop=backdrop)).show(marked)


@dataclass
class Styles:
    theme: list[Colour | None] = field(default_factory=lambda: [WHITE, BLACK])
    palette: list[Colour | None] = field(default_factory=list)
    cells: dict[str, CellStyle] = field(default_factory=dict)  # by style number
    conditional: list[str] = field(default_factory=list)

    def load_theme(self, root: Element) -> None:
        self.theme = [*map(Palette(root).named, _THEME_ORDER)]

    def load(self, root: Element) -> None:
        from xlrd.formatting import excel_default_palette_b8

        own = [parse_colour(entry.get("rgb")) for entry in root.iterfind("{*}colors/{*}indexedColors/*")]
        self.palette = own or [*excel_default_palette_b8[:8], *excel_default_palette_b8]
        codes = {str(number): code for number, code in number_formats.BUILT_IN.items()}
        codes |= {item.get("numFmtId"): item.get("formatCode") for item in root.iterfind("{*}numFmts/*")}
        fonts = {str(index): font for index, font in enumerate(root.iterfind("{*}fonts/*"))}
        fills = {str(index): self._fill(fill) for index, fill in enumerate(root.iterfind("{*}fills/*"))}
        borders = enumerate(root.iterfind("{*}borders/*"))
        crosses = {str(index) for index, border in borders if _is_cross(border)}
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            font = fonts.get(style.get("fontId", "0"))
            look = replace(self.look(font), backdrop=fills.get(style.get("fillId", "0"), WHITE))
            look = replace(look, struck=look.struck or style.get("borderId") in crosses)
            self.cells[str(index)] = CellStyle(codes.get(style.get("numFmtId")) or "", look, font_name(font))
        self.conditional = [self._effect(effect) for effect in root.iterfind("{*}dxfs/*")]

    def look(self, font: Element | None) -> Look:
        """Read a cell's font, or that of a run within a cell."""
        parts: dict[str, Any] = {} if font is None else {local(part.tag): part for part in font}
        values = {name: part.get("val", "1") for name, part in parts.items()}
        on = {name for name, value in values.items() if value not in _OFF}
        return Look(
            struck="strike" in on,
            bold="b" in on,
            italic="i" in on,
            underlined="u" in on,
            shift={"superscript": 1, "subscript": -1}.get(values.get("vertAlign", ""), 0),
            points=float(values["sz"]) if re.fullmatch(r"\d+\.?\d*", values.get("sz", "")) else None,
            colour=self.colour(parts.get("color")) or BLACK,
        )

    def colour(self, element: Element | None) -> Colour | None:
        if element is None:
            return None
        colour = parse_colour(element.get("rgb"))
        for key, table in [("indexed", self.palette), ("theme", self.theme)]:
            if (index := element.get(key, "")).isdigit() and int(index) < len(table):
                colour = table[int(index)]
        if not (colour and (tint := float(element.get("tint", 0)))):
            return colour
        hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in colour))
        lightness += tint * (lightness if tint < 0 else 1 - lightness)
        red, green, blue = (round(part * 255) for part in colorsys.hls_to_rgb(hue, lightness, saturation))
        return red, green, blue

    def _fill(self, fill: Element) -> Colour | None:
        stops = [colour for stop in fill.iterfind(".//{*}stop/*") if (colour := self.colour(stop))]
        if stops:  # of a gradient, the colour that stands out
            return min(stops, key=sum)
        pattern = fill.find("{*}patternFill")
        if pattern is None or (kind := pattern.get("patternType", "none")) == "none":
            return WHITE
        colour = self.colour(pattern.find("{*}fgColor"))
        if kind == "solid":
            return colour or BLACK
        # A hatch shows as a blend of its two colours.
        behind = self.colour(pattern.find("{*}bgColor")) or WHITE
        red, green, blue = (
            (one + 2 * other) // 3 for one, other in zip(colour or BLACK, behind, strict=True)
        )
        return red, green, blue

    def _effect(self, effect: Element) -> str:
        fill = self.colour(effect.find(".//{*}bgColor")) or self.colour(effect.find(".//{*}fgColor"))
        look = replace(self.look(effect.find("{*}font")), backdrop=fill or WHITE)
        formats = [f"format {code}" for code in effect.xpath("*/@formatCode")]
        return ", ".join([*CellStyle(look=look).labels, *formats])

    def rules(self, sheet: Element) -> Iterator[str]:
        """Describe each conditional format and sparkline, and take it out of the sheet."""
        for group in [*sheet.iter("{*}conditionalFormatting")]:
            where = group.get("sqref") or group.findtext("{*}sqref")
            for rule in group.iterfind("{*}cfRule"):
                if described := self._rule(rule):
                    yield f"{where}: {described}"
            group.getparent().remove(group)
        for line in [*sheet.iter("{*}sparkline")]:
            yield f"{line.findtext('{*}sqref')}: a small chart of {line.findtext('{*}f')}"
            line.getparent().remove(line)

    def _rule(self, rule: Element) -> str:
        kind = rule.get("type", "")
        bounds = [_bound(bound) for bound in rule.iter("{*}cfvo")]
        colours = [
            colour_name(self.colour(part) or WHITE) for part in rule.iterfind(f"{{*}}{kind}/{{*}}color")
        ]
        if kind == "colorScale":
            return "fill from " + " to ".join(map("{} at {}".format, colours, bounds))
        if kind in {"dataBar", "iconSet"}:
            settings = rule.find(f"{{*}}{kind}")
            if kind == "dataBar":
                drawn = " ".join([*colours[:1], "bars from", " to ".join(bounds)])
            else:
                order = "reversed " if settings.get("reverse", "0") not in _OFF else ""
                drawn = f"{order}icons {settings.get('iconSet', '3TrafficLights1')} at {', '.join(bounds)}"
            return drawn + (", in place of the values" if settings.get("showValue") in _OFF else "")
        own, index = rule.find("{*}dxf"), int(rule.get("dxfId", -1))
        effect = self._effect(own) if own is not None else "".join(self.conditional[index:][: index >= 0])
        return f"{effect} if {_condition(rule)}" if effect else ""


def validations(sheet: Element) -> Iterator[str]:
    """Describe what may be typed into cells, and take those formulas out of the sheet."""
    for rule in sheet.iter("{*}dataValidation"):
        bounds = [*rule.iterchildren("{*}formula1", "{*}formula2")]
        allowed = " and ".join("".join(bound.itertext()) for bound in bounds)
        for bound in bounds:
            rule.remove(bound)
        kind, operator = rule.get("type", "none"), rule.get("operator", "between")
        if kind not in {"list", "custom"}:
            allowed = f"{_OPERATORS.get(operator) or _spaced(operator)} {allowed}"
        if bounds:
            yield f"{rule.get('sqref') or rule.findtext('{*}sqref')}: {_spaced(kind)} {allowed}"


def font_name(font: Element | None) -> str:
    names = [] if font is None else [*font.iterfind("{*}name"), *font.iterfind("{*}rFont")]
    return str(names[0].get("val", "")) if names else ""


def _is_cross(border: Element) -> bool:
    """One diagonal alone often divides a table's corner, but two cross the cell out."""
    is_drawn = any(line.get("style", "none") != "none" for line in border.iterfind("{*}diagonal"))
    return is_drawn and not {border.get("diagonalUp", "0"), border.get("diagonalDown", "0")} & _OFF


def _bound(bound: Element) -> str:
    kind = bound.get("type", "")
    return _BOUNDS.get(kind) or f"{bound.get('val') or bound.findtext('{*}f')}{_UNITS.get(kind, '')}"


def _condition(rule: Element) -> str:
    kind, operator = rule.get("type", ""), rule.get("operator", "")
    formulas = " and ".join(formula.text or "" for formula in rule.iterchildren("{*}formula", "{*}f"))
    if kind == "cellIs":
        return f"value {_OPERATORS.get(operator) or _spaced(operator)} {formulas}"
    if kind == "top10":
        end = "top" if rule.get("bottom", "0") in _OFF else "bottom"
        return f"in the {end} {rule.get('rank')}{'' if rule.get('percent', '0') in _OFF else '%'}"
    if kind == "aboveAverage":
        return "below average" if rule.get("aboveAverage") in _OFF else "above average"
    if rule.get("text"):
        return f'it {_spaced(kind)} "{rule.get("text")}"'
    return f"={formulas}" if formulas else _spaced(kind)


def _spaced(name: str) -> str:
    return re.sub("(?=[A-Z])", " ", name).lower()
