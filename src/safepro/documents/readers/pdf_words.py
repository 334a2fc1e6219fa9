"""The words of a PDF's page, each with its place and its look.

A PDF does not say that a word is struck out or hidden. That follows from what is drawn across and behind it.
"""

import ctypes
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from pypdfium2 import raw

from safepro.documents import markings
from safepro.documents.markings import WHITE, Look
from safepro.documents.readers import symbols
from safepro.documents.readers.figures import ICON, Box, PageShape
from safepro.documents.readers.pdf_drawing import Drawing, address, colour_of

_HYPHENS = {0xFFFE, 0x02}  # PDFium returns either of these for a hyphen at the end of a line
_MARKUP = {raw.FPDF_ANNOT_STRIKEOUT: "struck", raw.FPDF_ANNOT_UNDERLINE: "underlined"}
_MARKUP |= {raw.FPDF_ANNOT_SQUIGGLY: "underlined", raw.FPDF_ANNOT_HIGHLIGHT: "highlight"}
_BAND = 20  # points; shapes are filed by the bands of the page that they cross


class Pen(NamedTuple):
    """What all the letters of one text object share."""

    look: Look
    font: str
    size: float
    is_upright: bool
    is_clear: bool
    place: int


@dataclass(eq=False)
class Word:
    text: str
    box: Box
    baseline: float
    size: float
    look: Look
    before: str = " "  # what parts it from the word before: nothing, a space or a line break
    is_spaced: bool = False  # whether the file has a space there, and not only a gap
    is_upright: bool = True


def turns_of(letters: Any) -> int:
    """Return the quarter turns at which most of a page's letters are drawn."""
    count, matrix = letters.count_chars(), raw.FS_MATRIX()
    turns = Counter(
        round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
        for index in range(0, count, count // 40 + 1)
        if raw.FPDFText_GetMatrix(letters, index, matrix)
    )
    return turns.most_common(1)[0][0] if turns else 0


class WordFinder:
    def __init__(self, letters: Any, drawing: Drawing) -> None:
        self._letters, self._drawing = letters, drawing
        self._rules: dict[int, list[Box]] = defaultdict(list)
        self._fills: dict[int, list[tuple[int, PageShape]]] = defaultdict(list)
        for rule in drawing.rules:
            if rule.width > 5 * rule.height:
                self._rules[int(rule.y // _BAND)].append(rule)
        for place, shape in drawing.shapes:
            top, bottom = max(shape.box.top, drawing.box.top), min(shape.box.bottom, drawing.box.bottom)
            for band in range(int(top // _BAND), int(bottom // _BAND) + 1) if shape.is_filled else ():
                self._fills[band].append((place, shape))
        self._markup = [*self._annotations()]
        self._found = [*self._spelled()]
        self.words = [word for word, _ in self._found]

    def add_looks(self, *, in_figure: bool) -> None:
        """In a figure, lines and fills pass behind words without marking them."""
        boxes: dict[int, list[Box]] = defaultdict(list)
        for word in self.words:
            boxes[round(word.baseline)].append(word.box)
        inks = Counter(word.look.colour for word in self.words)
        usual = inks.most_common(1)[0][0] if len(self.words) > 50 else None
        look = Look()
        for word, pen in self._found:
            word.text = symbols.private_as_shown(word.text, pen.font)
            changes = self._surroundings(word, pen) | self._lines(
                word, boxes[round(word.baseline)], in_figure
            )
            changes |= {key: value for box, key, value in self._markup if box.holds(word.box)}
            if in_figure:
                changes["fill"] = None
            if not any(map(str.isalnum, word.text)) and word.before != "\n":  # signs come from any font
                changes |= {"bold": look.bold, "italic": look.italic}
            word.look = look = _changed(pen.look, usual_colour=usual, **changes)

    def _spelled(self) -> Iterator[tuple[Word, Pen]]:
        letters, pens = self._letters.raw, dict[int, Pen]()
        word, pen, before, is_spaced = None, None, "\n", False
        bounds, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        for index in range(self._letters.count_chars()):
            code = raw.FPDFText_GetUnicode(letters, index)
            character = "-" if code in _HYPHENS else chr(min(code, 0x10FFFF))
            if character.isspace():
                before = "\n" if character in "\r\n" or before == "\n" else " "
                is_spaced = is_spaced or not raw.FPDFText_IsGenerated(letters, index)
                continue
            item = raw.FPDFText_GetTextObject(letters, index)
            if (key := address(item)) not in pens:
                pens[key] = self._pen(index, item)
            raw.FPDFText_GetLooseCharBox(letters, index, bounds)
            box = self._drawing.turned(bounds.left, bounds.bottom, bounds.right, bounds.top)
            if word and pen is pens[key] and not before and _adjoins(word, box):
                word.text, word.box = word.text + character, word.box.joined(box)
                continue
            if word and pen:
                yield _paired(word), pen
            pen = pens[key]
            raw.FPDFText_GetCharOrigin(letters, index, x, y)
            baseline = self._drawing.point(x.value, y.value)[1]
            word = Word(character, box, baseline, pen.size, pen.look, before, is_spaced, pen.is_upright)
            before, is_spaced = "", False
        if word and pen:
            yield _paired(word), pen

    def _pen(self, index: int, item: Any) -> Pen:
        letters, matrix, name = self._letters.raw, raw.FS_MATRIX(), ctypes.create_string_buffer(128)
        raw.FPDFText_GetMatrix(letters, index, matrix)
        raw.FPDFText_GetFontInfo(letters, index, name, len(name), None)
        font = name.value.decode("latin-1").rpartition("+")[2]
        size = abs(raw.FPDFText_GetFontSize(letters, index)) * math.hypot(matrix.c, matrix.d)
        mode = raw.FPDFTextObj_GetTextRenderMode(item)
        is_outline = mode == raw.FPDF_TEXTRENDERMODE_STROKE
        colour, opacity = colour_of(
            raw.FPDFPageObj_GetStrokeColor if is_outline else raw.FPDFPageObj_GetFillColor, item
        )
        look = Look(
            bold=bool(re.search("bold|black|heavy", font, re.IGNORECASE)),
            italic=bool(re.search("italic|oblique", font, re.IGNORECASE)),
            points=size if font else None,  # a font with no name may have any scale
            colour=colour,
        )
        across, down = self._drawing.point(matrix.a, matrix.b)
        is_clear = mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or opacity < 0.1
        return Pen(
            look, font, size, abs(down) < across / 20, is_clear, self._drawing.order.get(address(item), 0)
        )

    def _surroundings(self, word: Word, pen: Pen) -> dict[str, Any]:
        """Return what follows from the shapes behind a word and in front of it."""
        page = self._drawing.box
        if not page.holds(word.box):
            return {"role": "off the page"}
        around = [one for one in self._fills[int(word.box.y // _BAND)] if one[1].box.holds(word.box)]
        behind = next((shape for place, shape in reversed(around) if place < pen.place), None)
        changes: dict[str, Any] = {"backdrop": WHITE if behind is None else behind.fill}
        if behind and behind.box.width * behind.box.height < page.width * page.height / 3:
            changes["fill"] = behind.fill
        is_pale = bool(
            pen.look.colour
            and changes["backdrop"]
            and markings.contrast(pen.look.colour, changes["backdrop"]) < markings.LEAST_CONTRAST
        )
        front = next((shape for place, shape in reversed(around) if place > pen.place), None)
        if is_pale or front or pen.is_clear or changes["backdrop"] is None:
            # Clipping and blending can make these signs wrong, so the drawn page has the last word.
            is_scanned_speck = behind and behind.kind == "picture" and sum(map(str.isalnum, word.text)) < 2
            if not is_scanned_speck and self._is_blank(word.box):
                return {"role": "covered" if front else markings.FAINT, "backdrop": None}
            changes["backdrop"] = None
            if front and front.fill and not pen.is_clear:
                changes["fill"] = front.fill  # a highlighter's stroke
        return changes

    def _lines(self, word: Word, neighbours: list[Box], in_figure: bool) -> dict[str, Any]:
        """Return whether a rule strikes a word out or underlines it."""
        changes: dict[str, Any] = {}
        top, bottom = word.baseline - 0.5 * word.size, word.baseline + 0.25 * word.size
        for band in {int(top // _BAND), int(bottom // _BAND)} if word.is_upright else ():
            for rule in self._rules[band]:
                overlap = min(rule.right, word.box.right) - max(rule.left, word.box.left)
                if top < rule.y < bottom and overlap > min(word.box.width / 2, word.size):
                    is_fitted = _ends_at_words(rule, neighbours, word.size / 3)  # a table's border runs on
                    if rule.y < word.baseline - 0.12 * word.size:
                        changes["struck"] = changes.get("struck") or is_fitted or not in_figure
                    elif is_fitted and not in_figure:
                        changes["underlined"] = True
        return changes

    def _is_blank(self, box: Box) -> bool:
        page, picture = self._drawing.box, self._picture
        scale = picture.width / page.width
        inner = Box(box.left + 0.5, box.top + box.height / 4, box.right - 0.5, box.bottom - box.height / 4)
        left, top, right, bottom = (
            round(scale * (edge - start)) for edge, start in zip(inner, page[:2] * 2, strict=True)
        )
        extremes = picture.crop((left, top, max(right, left + 2), max(bottom, top + 2))).getextrema()
        return all(high - low < 40 for low, high in extremes)

    @cached_property
    def _picture(self) -> Any:
        page = self._drawing.page
        rotation = (90 * self._drawing.turns - page.get_rotation()) % 360
        return page.render(scale=1400 / max(page.get_size()), rotation=rotation).to_pil().convert("RGB")

    def _annotations(self) -> Iterator[tuple[Box, str, object]]:
        """Yield the places that a reviewer's tools struck out, underlined or highlighted."""
        page, quad = self._drawing.page, raw.FS_QUADPOINTSF()
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            if key := _MARKUP.get(raw.FPDFAnnot_GetSubtype(annotation)):
                parts = [ctypes.c_uint() for _ in range(4)]
                is_known = raw.FPDFAnnot_GetColor(annotation, raw.FPDFANNOT_COLORTYPE_Color, *parts)
                colour = tuple(part.value for part in parts[:3]) if is_known else (255, 255, 0)
                for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
                    raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad)
                    xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                    box = self._drawing.turned(min(xs), min(ys), max(xs), max(ys))
                    yield box, key, colour if key == "highlight" else True
            raw.FPDFPage_CloseAnnot(annotation)


def marks(drawing: Drawing, words: list[Word]) -> Iterator[Word]:
    """Yield the small shapes that stand for words: bullets, tick boxes, status lights and filled cells."""
    top_shapes = {
        tuple(map(round, shape.box)): shape for _, shape in drawing.shapes if shape.kind != "picture"
    }
    bands = {word.look.fill for word in words}  # an empty cell in such a colour only continues its row
    for shape in top_shapes.values():
        box, colour = shape.box, markings.fill_name(shape.fill) if shape.fill else ""
        if shape.kind == "slant" or box.height > 2 * ICON or min(box.width, box.height) < 2:
            continue
        if box in drawing.ticked:
            text = drawing.ticked[box]
        elif box.side > ICON or not 0.7 < box.width / box.height < 1.4:
            is_cell = shape.kind == "box" and box.height > 8 and shape.fill not in bands
            text = markings.note(f"{colour} fill") if colour and is_cell else ""
        elif colour:
            sign = "•" if box.width < 6 else {"box": "■", "round": "●"}.get(shape.kind, "◆")
            text = markings.mark(sign, markings.ink_name(shape.fill or WHITE) if sign != "•" else "")
        else:
            text = "" if box.width < 6 else {"box": "☐", "round": "○"}.get(shape.kind, "")
        if text and not any(box.holds(word.box) or word.box.holds(box) for word in words):
            yield Word(text, box, box.y + 3, 10, Look())


def _adjoins(word: Word, letter: Box) -> bool:
    """PDFium may put no space between letters that are columns apart."""
    gap = max(letter.left - word.box.right, word.box.left - letter.right)
    return not word.is_upright or (gap < word.size / 2 and abs(letter.y - word.box.y) < word.size)


def _ends_at_words(rule: Box, words: list[Box], slack: float) -> bool:
    starts = any(abs(rule.left - word.left) < slack for word in words)
    return starts and any(-slack < word.right - rule.right < 3 * slack for word in words)


def _paired(word: Word) -> Word:
    """Join the halves in which PDFium gives a character from beyond the basic plane."""
    if not word.text.isascii():
        word.text = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return word


_changed = lru_cache(maxsize=1024)(replace)  # words share their looks, which work out their labels once
