"""The shapes and pictures that a PDF's page draws, from the back to the front."""

import ctypes
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from safepro.documents.markings import Colour
from safepro.documents.readers.figures import ICON, THIN, Box, PageShape, ShapeKind

Point = tuple[float, float]

_MOST_SEGMENTS = 30_000  # reading them is slow, and a page with more is a drawing
_MOST_TICKS = 600
_DEEPEST = 16
_FEWEST_BANDS = 8  # of a gradient
_BAND_STEP = 12  # the most by which red, green or blue differs from one band to the next
_DRAWN_BY_HAND = {raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_CIRCLE, raw.FPDF_ANNOT_POLYLINE}
_UPRIGHT = 0.6  # points by which a line may lean


@dataclass
class Drawing:
    """`turns` are the quarter turns that set most of the page's text upright. All boxes are turned so."""

    page: Any
    turns: int
    shapes: list[tuple[int, PageShape]] = field(default_factory=list)  # numbered in the drawing order
    rules: list[Box] = field(default_factory=list)
    order: dict[int, int] = field(default_factory=dict)  # by the address of a text object
    ticked: dict[Box, str] = field(default_factory=dict)  # the sign for each box that has a tick or a cross
    segments: int = 0

    def __post_init__(self) -> None:
        self.box = self.turned(*self.page.get_bbox())
        objects = [
            raw.FPDFPage_GetObject(self.page, index) for index in range(raw.FPDFPage_CountObjects(self.page))
        ]
        for place, (item, matrix) in enumerate(_flattened(objects, pdfium.PdfMatrix(), _DEEPEST)):
            kind = raw.FPDFPageObj_GetType(item)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.order[address(item)] = place
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self.segments += raw.FPDFPath_CountSegments(item)
                if not self.is_too_detailed:
                    self._read_path(item, _matrix(item).multiply(matrix), place)
            else:
                bounds = [ctypes.c_float() for _ in range(4)]
                raw.FPDFPageObj_GetBounds(item, *bounds)
                box = self.turned(*matrix.on_rect(*(bound.value for bound in bounds)))
                self.shapes.append((place, PageShape(box, "picture", is_filled=True)))
        self._join_gradients()
        self._join_ticks()

    @property
    def is_too_detailed(self) -> bool:
        return self.segments > _MOST_SEGMENTS

    @property
    def has_markup(self) -> bool:
        """Whether a reviewer's tools drew lines or shapes over the page."""
        kinds = set()
        for index in range(raw.FPDFPage_GetAnnotCount(self.page)):
            kinds.add(raw.FPDFAnnot_GetSubtype(annotation := raw.FPDFPage_GetAnnot(self.page, index)))
            raw.FPDFPage_CloseAnnot(annotation)
        return bool(kinds & _DRAWN_BY_HAND)

    def point(self, x: float, y: float) -> Point:
        return ((x, -y), (y, x), (-x, y), (-y, -x))[self.turns]

    def turned(self, left: float, bottom: float, right: float, top: float) -> Box:
        (x1, y1), (x2, y2) = self.point(left, bottom), self.point(right, top)
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))

    def _join_gradients(self) -> None:
        """LibreOffice draws a gradient as ever smaller boxes, which would pass for the bars of a chart."""
        runs: list[list[tuple[int, PageShape]]] = []
        for place, shape in self.shapes:
            if not (runs and _is_next_band(runs[-1][-1][1], shape)):
                runs.append([])
            runs[-1].append((place, shape))
        self.shapes = []
        for run in runs:
            place, whole = run[0]
            self.shapes += run if len(run) < _FEWEST_BANDS else [(place, whole._replace(fill=None))]

    def _join_ticks(self) -> None:
        """Take a small box and the strokes in it for one ticked box, and not for a diagram."""
        small = [shape for _, shape in self.shapes if shape.box.side <= ICON][:_MOST_TICKS]
        strokes = [shape for shape in small if shape.kind == "slant"]
        for frame in (shape.box for shape in small if shape.kind == "box" and shape.box.side > 5):
            if inside := [one for one in strokes if frame.holds(one.box) and one.box.side > frame.side / 2]:
                self.ticked[frame] = "☒" if len(inside) > 1 else "☑"
                self.shapes = [(place, shape) for place, shape in self.shapes if shape not in inside]

    def _read_path(self, path: Any, matrix: Any, place: int) -> None:
        fill_mode, is_stroked = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, fill_mode, is_stroked)
        colour, opacity = colour_of(raw.FPDFPageObj_GetFillColor, path)
        is_filled = bool(fill_mode.value) and opacity > 0.1
        if not (is_filled or is_stroked.value):
            return
        for outline in self._outlines(path, matrix):
            xs, ys = zip(*(point for point, _ in outline), strict=True)
            box, kind = Box(min(xs), min(ys), max(xs), max(ys)), _kind(outline, is_filled)
            if min(box.width, box.height) <= THIN and max(box.width, box.height) > 2 * min(
                box.width, box.height
            ):
                self.rules.append(box)
                continue
            if kind == "box" and is_stroked.value and box.side > ICON * 2 / 3:  # not a tick box
                left, top, right, bottom = box
                self.rules += [box._replace(right=left), box._replace(left=right)]
                self.rules += [box._replace(bottom=top), box._replace(top=bottom)]
            self.shapes.append(
                (place, PageShape(box, kind, is_filled, over_white(colour, opacity) if is_filled else None))
            )

    def _outlines(self, path: Any, matrix: Any) -> Iterator[list[tuple[Point, bool]]]:
        """Yield each unbroken part of a path, as its points and whether a curve leads to each."""
        x, y = ctypes.c_float(), ctypes.c_float()
        outline: list[tuple[Point, bool]] = []
        for index in range(raw.FPDFPath_CountSegments(path)):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            kind = raw.FPDFPathSegment_GetType(segment)
            if kind == raw.FPDF_SEGMENT_MOVETO:
                if len(outline) > 1:
                    yield outline
                outline = []
            outline.append(
                (self.point(*matrix.on_point(x.value, y.value)), kind == raw.FPDF_SEGMENT_BEZIERTO)
            )
        if len(outline) > 1:
            yield outline


def address(item: Any) -> int:
    return ctypes.addressof(item.contents) if item else 0


def colour_of(getter: Any, item: Any) -> tuple[Colour | None, float]:
    """Return an object's colour and its opacity."""
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    if not getter(item, red, green, blue, alpha):
        return None, 1
    return (red.value, green.value, blue.value), alpha.value / 255


def over_white(colour: Colour | None, opacity: float) -> Colour | None:
    if colour is None:
        return None
    red, green, blue = (round(255 - (255 - part) * opacity) for part in colour)
    return red, green, blue


def _is_next_band(band: PageShape, shape: PageShape) -> bool:
    if not (band.fill and shape.fill and band.box.covers(shape.box)):
        return False
    return all(abs(one - other) <= _BAND_STEP for one, other in zip(band.fill, shape.fill, strict=True))


def _flattened(objects: list[Any], matrix: Any, depth: int) -> Iterator[tuple[Any, Any]]:
    for item in objects:
        if raw.FPDFPageObj_GetType(item) != raw.FPDF_PAGEOBJ_FORM:
            yield item, matrix
        elif depth:
            inner = [
                raw.FPDFFormObj_GetObject(item, index) for index in range(raw.FPDFFormObj_CountObjects(item))
            ]
            yield from _flattened(inner, _matrix(item).multiply(matrix), depth - 1)


def _matrix(item: Any) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _kind(outline: list[tuple[Point, bool]], is_filled: bool) -> ShapeKind:
    steps = [
        (abs(x2 - x1), abs(y2 - y1), is_curve)
        for ((x1, y1), _), ((x2, y2), is_curve) in itertools.pairwise(outline)
    ]
    lines = [(across, down) for across, down, is_curve in steps if not is_curve and across + down > _UPRIGHT]
    curves = sum(is_curve for _, _, is_curve in steps) // 3
    is_closed = is_filled or (
        abs(outline[0][0][0] - outline[-1][0][0]) + abs(outline[0][0][1] - outline[-1][0][1]) < 1
    )
    if all(min(line) < _UPRIGHT for line in lines) and (len(lines) > 1 or not curves) and curves <= 8:
        return "box"
    if not is_closed:
        return "slant"
    return "round" if not lines and curves <= 8 else "free"
