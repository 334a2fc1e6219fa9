"""Makes a file from plain data that a language model can write. The same data gives the same bytes."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Self
from xml.sax.saxutils import escape

from pydantic import AfterValidator, Field, StrictFloat, StrictInt, model_validator

from safepro.utils.base import Record

MAX_CHARACTERS = 200_000
_SHEET_NAME_CHARS = 29  # Excel allows 31, and a name that is used twice gets a number
_EPOCH = datetime(2000, 1, 1)
_FORMULA = re.compile(r"\s*([=@]|[+-]([A-Za-z=@+(]|.*[|!]|.*[A-Za-z]\())")  # -5 and +1 (555) 0100 are safe


def _printable(text: str) -> str:
    if found := re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", text):
        raise ValueError(f"remove the control character U+{ord(found[0]):04X}")
    return re.sub("\r\n?", "\n", text)


FileText = Annotated[str, Field(max_length=10_000), AfterValidator(_printable)]
CellValue = FileText | StrictInt | Annotated[StrictFloat, Field(allow_inf_nan=False)] | None
TableRow = Annotated[tuple[CellValue, ...], Field(max_length=20)]


class FilePart(Record):
    """A section of a document, or a sheet of a workbook. The table's first row is its heading."""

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


class FileSpec(FilePart):
    """A file's content: its own title, paragraphs and table, and then its sections."""

    name: str = Field(pattern=r"^\w[\w .()&,-]*\.(xlsx|docx|pdf|csv)$", max_length=60)
    sections: tuple[FilePart, ...] = Field(default=(), max_length=40)

    @property
    def parts(self) -> list[FilePart]:
        return [self, *self.sections]

    @property
    def text(self) -> str:
        return "\n".join(line for part in self.parts for line in [*part.prose, *map(" ".join, part.cells)])

    @model_validator(mode="after")
    def _can_be_rendered(self) -> Self:
        if not self.text.strip():
            raise ValueError("the file is empty: give it paragraphs or a table")
        if len(self.text) > MAX_CHARACTERS:
            raise ValueError(f"the file has over {MAX_CHARACTERS:,} characters: shorten it")
        if self.name.endswith(".pdf") and (lost := _lost_in_pdf(self.text)):
            raise ValueError(f"the PDF font cannot show {lost[:10]!r}: make this file a .docx")
        if self.name.endswith(".csv") and (self.prose or self.sections):
            raise ValueError("a CSV file holds one table and no other text: make this file a .docx or .xlsx")
        return self


def render(spec: FileSpec) -> bytes:
    return {"xlsx": _xlsx, "docx": _docx, "pdf": _pdf, "csv": _csv}[spec.name.rpartition(".")[2]](spec)


def _csv(spec: FileSpec) -> bytes:
    file = io.StringIO()
    for row in spec.cells:
        csv.writer(file).writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in row)
    return file.getvalue().encode()


def _xlsx(spec: FileSpec) -> bytes:
    """Each table gets a sheet, and all the prose goes on a last one."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book = Workbook()
    book.remove(book.active)
    _add_sheet(book, "Data", spec.table)
    for section in spec.sections:
        name = " ".join(re.sub(r"[][*?:/\\']", " ", section.title).split())[:_SHEET_NAME_CHARS]
        if sheet := _add_sheet(book, name or "Data", section.table):
            sheet.freeze_panes = "A2"
            for heading, texts in zip(sheet[1], zip(*section.cells, strict=True), strict=False):
                heading.font = Font(bold=True)
                sheet.column_dimensions[heading.column_letter].width = min(max(map(len, texts)) + 2, 60)
    with_prose = [spec, *(part for part in spec.sections if part.paragraphs or not part.table)]
    _add_sheet(book, "Notes", [(text,) for part in with_prose for text in part.prose])
    return workbook_bytes(book)


def _add_sheet(book: Any, name: str, rows: Sequence[TableRow]) -> Any:
    if not any(rows):
        return None
    sheet = book.create_sheet(name)
    for row_number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            cell = sheet.cell(row_number, column)
            would_be_rounded = isinstance(value, int) and abs(value) >= 10**15
            if isinstance(value, str) or would_be_rounded:
                set_text(cell, str(value))
            else:
                cell.value = value
    return sheet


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
    for part in spec.parts:
        if part.title:
            document.add_heading(part.title, level=1 if part is spec else 2)
        for text in part.paragraphs:
            document.add_paragraph(text)
        if rows := part.cells:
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
    from reportlab.platypus import Paragraph, SimpleDocTemplate, Spacer, Table

    def paragraph(text: str, size: int, space: int = 0) -> Any:
        style = ParagraphStyle(
            "text", fontName=_font().fontName, fontSize=size, leading=1.3 * size, spaceAfter=space
        )
        return Paragraph(escape(text).replace("\n", "<br/>"), style)

    file = io.BytesIO()
    is_wide = any(len(row) > 5 for part in spec.parts for row in part.table)
    size = landscape(letter) if is_wide else letter
    document = SimpleDocTemplate(file, pagesize=size, leftMargin=40, rightMargin=40, invariant=True)
    story = []
    for part in spec.parts:
        story += (
            [paragraph(part.title, 16, 12)] if part is spec else [Spacer(0, 8), paragraph(part.title, 12, 6)]
        )
        story += [paragraph(text, 10, 8) for text in part.paragraphs]
        if rows := part.cells:
            columns = len(rows[0])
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
