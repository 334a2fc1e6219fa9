"""Reads a PDF. PDFium gives each page's text and pictures, and pdf_objects.py reads everything else."""

from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from safepro.documents.readers import figures, pdf_layout, pdf_words
from safepro.documents.readers.pdf_drawing import Drawing
from safepro.documents.readers.pdf_objects import Objects
from safepro.documents.reading import Reading, Unreadable, one_line

_SCAN_CHARACTERS = 40  # a scanned page may have a stamp or a page number in real text
_MANY_IMAGES = 8  # this many images are probably tiles of one picture, so the page is shown whole
_MANY_SHADES = 24  # this many fills make a heat map, whose shades no names tell apart
_MANY_OUTLINES = 150  # this many path segments suggest a chart, or letters drawn as shapes


def read(content: bytes, out: Reading) -> None:
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in {raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY}:
            raise Unreadable("encrypted") from None
        raise
    objects = None
    with out.attempt("annotations, fields and attachments"):
        objects = Objects(content, out)
    for index in range(len(document)):
        name = f"page {index + 1}"
        out.line(f"[{name}]")
        emitted: set[str] = set()
        has_figure = False
        with out.attempt(name):
            emitted |= set(map(one_line, _text(page := document[index]).splitlines()))
            try:
                has_figure = _read_words(page, out)
            except Exception:
                out.paragraphs(_text(page))  # the bare words are still worth showing
                raise
            page.close()
        if objects:
            with out.attempt(f"{name}, annotations"):
                emitted |= objects.read_page(index)
        with out.attempt(f"{name}, pictures"):
            _read_appearances(document, index, emitted, out)
            _read_pictures(document[index], name, has_figure, out)
        if has_figure:
            out.unread(figures.REASON, name)
    if objects:
        with out.attempt("fields and attachments"):
            objects.read_rest()


def _text(page: Any) -> str:
    # PDFium returns either of these two characters for a hyphen at the end of a line.
    return str(page.get_textpage().get_text_range()).replace("\ufffe", "-").replace("\x02", "-")


def _read_words(page: Any, out: Reading) -> bool:
    """Write a page's text, and return whether the page also has a figure that the text does not convey."""
    letters = page.get_textpage()
    drawing = Drawing(page, pdf_words.turns_of(letters))
    finder = pdf_words.WordFinder(letters, drawing)
    words, shapes = finder.words, [shape for _, shape in drawing.shapes]
    has_figure = (
        drawing.is_too_detailed
        or drawing.has_markup
        or figures.is_figure(shapes, [word.box for word in words], drawing.box)
        or len({shape.fill for shape in shapes}) > _MANY_SHADES
    )
    finder.add_looks(in_figure=has_figure)
    marks = [] if has_figure else [*pdf_words.marks(drawing, words)]
    out.paragraphs("\n".join(pdf_layout.lay_out(words, marks, drawing.rules)))
    return has_figure


def _read_appearances(document: Any, index: int, emitted: set[str], out: Reading) -> None:
    """Read the text that stamps and form fields draw on the page, which may differ from their values."""
    page = document[index]
    if (
        raw.FPDFPage_GetAnnotCount(page)
        and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS
    ):
        page.close()
        for line in map(one_line, _text(document[index]).splitlines()):
            if line and line not in emitted:
                out.line(line, "as drawn")


def _read_pictures(page: Any, name: str, has_figure: bool, out: Reading) -> None:
    letters, text = page.get_textpage(), _text(page)
    drawn = list(page.get_objects(max_depth=16))
    images = [item for item in drawn if item.type == raw.FPDF_PAGEOBJ_IMAGE]
    paths = [raw.FPDFPath_CountSegments(item) for item in drawn if item.type == raw.FPDF_PAGEOBJ_PATH]
    # A font with no table from glyphs to characters gives nonsense for text.
    sample = range(0, letters.count_chars(), 5)
    garbled = sum(raw.FPDFText_HasUnicodeMapError(letters, index) == 1 for index in sample) > len(sample) / 10
    if (
        garbled
        or has_figure
        or (drawn and not text.strip())
        or (images and len(text) < _SCAN_CHARACTERS)
        or len(images) > _MANY_IMAGES
        or sum(segments for segments in paths if segments > 8) > _MANY_OUTLINES
    ):
        _show_page(page, name, out)
        return
    for number, image in enumerate(images, 1):
        with out.attempt(part := f"{name}, image {number}"):
            _show_image(image, part, out)


def _show_page(page: Any, name: str, out: Reading) -> None:
    from safepro.documents.readers import images

    scale = min(200 / 72, images.MAX_SIDE / max(page.get_size()))
    images.show(page.render(scale=scale).to_pil(), name, out)


def _show_image(image: Any, name: str, out: Reading) -> None:
    from safepro.documents.readers import images

    width, height = image.get_px_size()
    images.check_size(width, height, out)
    images.show(image.get_bitmap(render=True).to_pil(), name, out)
