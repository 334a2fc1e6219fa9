"""Makes a file from plain data that a language model can write. The same data gives the same bytes."""

import csv
import io
import re
import unicodedata
import zipfile
from datetime import datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Self
from xml.sax.saxutils import escape

from pydantic import AfterValidator, Field, StrictFloat, StrictInt, model_validator

from safepro.utils.base import Record

MAX_CHARACTERS = 100_000
_EPOCH = datetime(2000, 1, 1)
_FORMULA = re.compile(r"\s*([=@]|[+-]([A-Za-z=@+(]|.*[|!]|.*[A-Za-z]\())")  # -5 and +1 (555) 0100 are safe


def _printable(text: str) -> str:
    if found := re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", text):
        raise ValueError(f"remove the control character U+{ord(found[0]):04X}")
    return re.sub("\r\n?", "\n", text)


FileText = Annotated[str, Field(max_length=10_000), AfterValidator(_printable)]
CellValue = FileText | StrictInt | Annotated[StrictFloat, Field(allow_inf_nan=False)] | None
TableRow = Annotated[tuple[CellValue, ...], Field(max_length=20)]


class FileSpec(Record):
    """A file's content. The table's first row is its heading."""

    name: str = Field(pattern=r"^\w[\w .()&,-]*\.(xlsx|docx|pdf|csv)$", max_length=60)
    title: FileText = ""
    paragraphs: tuple[FileText, ...] = Field(default=(), max_length=200)
    table: tuple[TableRow, ...] = Field(default=(), max_length=1_000)

    @property
    def prose(self) -> list[str]:
        return [text for text in [self.title, *self.paragraphs] if text]

    @property
    def cells(self) -> list[list[str]]:
        """The table as text, with short rows padded to the full width."""
        width = max(map(len, self.table), default=0)
        rows = [[*row, *[None] * (width - len(row))] for row in self.table if width]
        return [["" if cell is None else str(cell) for cell in row] for row in rows]

    @property
    def text(self) -> str:
        return "\n".join([*self.prose, *(" ".join(row) for row in self.cells)])

    @model_validator(mode="after")
    def _can_be_rendered(self) -> Self:
        if not self.text.strip():
            raise ValueError("the file is empty: give it paragraphs or a table")
        if len(self.text) > MAX_CHARACTERS:
            raise ValueError(f"the file has over {MAX_CHARACTERS:,} characters: shorten it")
        if self.name.endswith(".pdf") and (lost := _lost_in_pdf(self.text)):
            raise ValueError(f"the PDF font cannot show {lost[:10]!r}: make this file a .docx")
        return self


def render(spec: FileSpec) -> bytes:
    return {"xlsx": _xlsx, "docx": _docx, "pdf": _pdf, "csv": _csv}[spec.name.rpartition(".")[2]](spec)


def _csv(spec: FileSpec) -> bytes:
    """The table comes first, so that its heading is the file's first line."""
    rows = spec.cells
    padding = [""] * (len(rows[0]) - 1 if rows else 0)
    file = io.StringIO()
    for row in [*rows, *([text, *padding] for text in spec.prose)]:
        csv.writer(file).writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in row)
    return file.getvalue().encode()


def _xlsx(spec: FileSpec) -> bytes:
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in {"Data": spec.table, "Notes": tuple((text,) for text in spec.prose)}.items():
        if not any(rows):
            continue
        sheet = book.create_sheet(name)
        for row_number, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                cell = sheet.cell(row_number, column)
                would_be_rounded = isinstance(value, int) and abs(value) >= 10**15
                if isinstance(value, str) or would_be_rounded:
                    set_text(cell, str(value))
                else:
                    cell.value = value
    return workbook_bytes(book)


def set_text(cell: Any, text: str) -> None:
    cell.value = re.sub("(?=_x[0-9A-Fa-f]{4}_)", "_x005F", text)  # or Excel would read it as an escape
    cell.data_type = "s"  # so that text which begins with "=" is not a formula


def workbook_bytes(book: Any) -> bytes:
    from openpyxl.writer.excel import ExcelWriter

    book.properties.created = book.properties.modified = _EPOCH
    file = io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(file, "w")).save()  # Workbook.save would record the current time
    return _undated(file)


def _docx(spec: FileSpec) -> bytes:
    import docx

    document = docx.Document()
    if spec.title:
        document.add_heading(spec.title)
    for text in spec.paragraphs:
        document.add_paragraph(text)
    if rows := spec.cells:
        table = document.add_table(0, len(rows[0]), style="Table Grid")
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = text
    file = io.BytesIO()
    document.save(file)
    return _undated(file)


def _undated(package: io.BytesIO) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(package) as source, zipfile.ZipFile(file, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _pdf(spec: FileSpec) -> bytes:
    from reportlab.lib.pagesizes import landscape, letter
    from reportlab.lib.styles import ParagraphStyle
    from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

    def paragraph(text: str, size: int, space: int = 0) -> Any:
        style = ParagraphStyle(
            "text", fontName=_font().fontName, fontSize=size, leading=1.3 * size, spaceAfter=space
        )
        return Paragraph(escape(text).replace("\n", "<br/>"), style)

    rows, file = spec.cells, io.BytesIO()
    columns = len(rows[0]) if rows else 0
    size = landscape(letter) if columns > 5 else letter
    document = SimpleDocTemplate(file, pagesize=size, leftMargin=40, rightMargin=40, invariant=True)
    story = [paragraph(spec.title, 16, 12), *(paragraph(text, 10, 8) for text in spec.paragraphs)]
    if rows:
        cells = [[paragraph(text, 8 if columns <= 10 else 5) for text in row] for row in rows]
        style = [("GRID", (0, 0), (-1, -1), 0.5, "grey"), ("VALIGN", (0, 0), (-1, -1), "TOP")]
        story.append(Table(cells, (document.width - 12) / columns, style=style, splitInRow=1))
    document.build(story)
    return file.getvalue()


@cache
def _font() -> Any:
    """DejaVu Sans, which comes with matplotlib and covers the Latin, Greek and Cyrillic scripts."""
    from reportlab.pdfbase.pdfmetrics import registerFont
    from reportlab.pdfbase.ttfonts import TTFont

    matplotlib = find_spec("matplotlib")
    assert matplotlib is not None
    font = TTFont("DejaVuSans", Path(str(matplotlib.origin)).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf")
    registerFont(font)
    return font


def _lost_in_pdf(text: str) -> str:
    """Return the characters that lack a glyph, cannot be extracted again, or are written right to left."""
    return "".join(
        character
        for character in dict.fromkeys(text)
        if not (character.isascii() or character.isspace())
        and (
            ord(character) not in _font().face.charToGlyph
            or ord(character) > 0xFFFF
            or unicodedata.bidirectional(character) in {"R", "AL"}
        )
    )
