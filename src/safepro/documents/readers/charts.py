"""Reads a chart in any Office file: its kind, its axes and its data."""

import re
from collections.abc import Iterator

from safepro.documents import markings
from safepro.documents.readers import drawingml
from safepro.documents.readers.office_tree import OfficeReader
from safepro.documents.readers.tree import MOST_COLUMNS, Element, local, number

_AXES = {"valAx": "value axis", "catAx": "category axis", "dateAx": "date axis", "serAx": "series axis"}
_GROUPINGS = {"stacked": "stacked", "percentStacked": "100% stacked"}
_DATA = {"xVal": "x values", "yVal": "y values", "bubbleSize": "bubble sizes"}
_LABEL_PARTS = {"showVal": "values", "showPercent": "percentages"}


class ChartReader(OfficeReader):
    def aside_label(self, element: Element, name: str) -> str | None:
        if name.startswith("filtered"):
            return "filtered out"
        return _DATA.get(name) or super().aside_label(element, name)

    def arrange(self, element: Element, name: str) -> None:
        if remark := ", ".join(filter(None, self._describe(element, name))):
            self.end_line()
            self.write(markings.note(remark), self.label)
        if name in {"numRef", "strRef", "multiLvlStrRef"} and element.find(".//{*}pt") is None:
            self.note("cells", element.findtext("{*}f") or "")  # openpyxl stores only where the data are
        super().arrange(element, name)

    def read_cell(self, element: Element, name: str, columns: float = 1, merged_above: bool = False) -> None:
        gap = int(number(element.get("idx"))) - (self._cells_seen or 0)  # an empty point is not stored
        for _ in range(min(gap, MOST_COLUMNS)):
            self.next_cell()
        super().read_cell(element, name)

    def run_look(self, run: Element) -> markings.Look:
        look = super().run_look(run)  # a title's weight and colour are the chart's design
        return markings.Look(struck=look.struck, shift=look.shift, points=look.points)

    def _describe(self, element: Element, name: str) -> Iterator[str]:
        if name.endswith("Chart") and element.find("{*}ser") is not None:
            kind = "column" if _value(element, "barDir") == "col" else re.sub("(3D)?Chart", "", name)
            yield f"{_GROUPINGS.get(_value(element, 'grouping'), '')} {kind} chart"
            yield from _labels(element)
            if element.getprevious() is not None and _axes(element.getprevious()) not in ([], _axes(element)):
                yield "on its own axes"
        elif name == "series":  # the newer kinds, such as a waterfall
            yield f"{re.sub(r'[^a-zA-Z]', '', element.get('layoutId', ''))[:20]} chart"
        elif name == "ser":
            if details := [*filter(None, self._series(element))]:
                yield from ["next series", *details]
        elif name in _AXES:
            details = [*filter(None, _axis(element))]
            if details or element.find("{*}title") is not None:
                yield from [_AXES[name], *details]
        elif name == "valScaling":
            yield from (
                f"value axis {end} {number(element.get(end)):g}"
                for end in ("min", "max")
                if element.get(end, "auto") != "auto"
            )

    def _series(self, series: Element) -> Iterator[str]:
        yield self._colour(series)
        for point in series.iterfind("{*}dPt"):
            if colour := self._colour(point):
                yield f"point {number(_value(point, 'idx')) + 1:g} {colour}"
        yield from _labels(series)
        for trend in series.iterfind("{*}trendline"):
            yield f"{_value(trend, 'trendlineType')} trend line"
        if series.find("{*}errBars") is not None:
            yield "error bars"

    def _colour(self, element: Element) -> str:
        """Name a colour that was chosen. The theme's own only tell the series apart."""
        fill, line = (self.palette.paint(element.find(path)) for path in ("{*}spPr", "{*}spPr/{*}ln"))
        is_line = local(element.getparent().tag) == "lineChart"
        paint = line if is_line else fill
        if paint and not paint.is_filled:
            return "no line" if is_line else "not drawn"
        if paint and paint.colour and element.find("{*}spPr//{*}srgbClr") is not None:
            return markings.colour_name(paint.colour)
        return ""


def _axis(axis: Element) -> Iterator[str]:
    for key, words in {"min": "from", "max": "to", "logBase": "logarithmic in base"}.items():
        if value := _value(axis, f"scaling/{{*}}{key}"):
            yield f"{words} {number(value):.12g}"
    if _value(axis, "scaling/{*}orientation") == "maxMin":
        yield "reversed"
    if _value(axis, "delete") in drawingml.TRUE or _value(axis, "tickLblPos") == "none":
        yield "not labelled"
    if value := _value(axis, "crossesAt"):
        yield f"crosses the other axis at {number(value):.12g}"
    if unit := _value(axis, "dispUnits/*"):
        yield f"in {unit}"
    yield _format(axis)


def _labels(element: Element) -> Iterator[str]:
    for labels in element.iterfind("{*}dLbls"):
        if shown := [words for key, words in _LABEL_PARTS.items() if _value(labels, key) in drawingml.TRUE]:
            yield f"labelled with {' and '.join(shown)} {_format(labels)}".strip()


def _format(element: Element) -> str:
    found = element.find("{*}numFmt")
    if found is None or found.get("sourceLinked") in drawingml.TRUE:
        return ""
    # Only the signs of a format are kept, since the file's own words must not enter a note of ours.
    code = re.sub(r"[^\d#%$€£¥.,;()+\-/ymdKMB]", "", found.get("formatCode", "").replace("General", ""))[:30]
    return f"as {code}" if code else ""


def _axes(element: Element) -> list[str]:
    return [axis.get("val") for axis in element.iterfind("{*}axId")]


def _value(element: Element, path: str) -> str:
    """Return a setting. It is one word, which keeps the file's own sentences out of our notes."""
    found = element.find(f"{{*}}{path}")
    value = "" if found is None else str(found.get("val", "1"))
    return value if re.fullmatch(r"[\w.+-]{1,24}", value) else ""
