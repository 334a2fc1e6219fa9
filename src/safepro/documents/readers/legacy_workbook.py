"""Reads an Excel 97-2003 workbook: cells with xlrd, and formulas, headers and text boxes from its records."""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import xlrd
from xlrd.formula import FMLA_TYPE_CELL, FMLA_TYPE_SHARED, decompile_formula

from safepro.documents.markings import BLACK, WHITE, Look
from safepro.documents.readers import binary, number_formats
from safepro.documents.readers.cell_styles import CellStyle, TextRun
from safepro.documents.readers.grid import Grid, GridCell, column_name, with_formula, write_heading
from safepro.documents.reading import DRAWN, Reading, Unreadable

_BEGIN, _CONTINUE, _PASSWORD, _PICTURES = 0x0809, 0x003C, 0x002F, 0x00EB
_FORMULA, _SHARED_FORMULA, _TEXT_BOX, _CONDITIONAL_FORMAT = 0x0006, 0x04BC, 0x01B6, 0x01B0
_CHART = 0x1002
_TEXTS = {0x0014: ("header", 2), 0x0015: ("footer", 2), 0x100D: ("chart", 3)}  # a label, the text's offset
_WORKSHEET = b"\x10\x00"


class _BiffRecord(NamedTuple):
    kind: int
    pieces: list[bytes]  # its body, then its continuations


def read(stream: bytes, out: Reading) -> None:
    # The first section holds the workbook's own records and chart sheets. Each later one is a worksheet.
    sections: list[list[_BiffRecord]] = [[]]
    current = sections[0]
    for record in _records(stream):
        if record.kind == _PASSWORD:
            raise Unreadable("encrypted")
        if record.kind == _BEGIN and record.pieces[0][2:4] == _WORKSHEET:
            sections.append(current := [])
        current.append(record)
    book = xlrd.open_workbook(
        file_contents=stream, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    styles = [_style(book, style) for style in book.xf_list]
    for sheet, records in zip(book.sheets(), sections[1:], strict=True):
        write_heading(sheet.name, sheet.visibility != 0, out)
        with out.attempt(f"sheet {sheet.name}"):
            _read_cells(book, sheet, styles, _formulas(book, records), out)
        if any(record.kind == _CONDITIONAL_FORMAT for record in records):
            out.unread(f"{DRAWN}: conditional formats", f"sheet {sheet.name}")
        for (row, column), note in sheet.cell_note_map.items():
            out.paragraphs(note.text, f"comment on cell {column_name(column + 1)}{row + 1}")
        for link in sheet.hyperlink_list:
            if isinstance(link.url_or_path, str):
                out.paragraphs(link.url_or_path, "link")
        _read_texts(records, {note.text for note in sheet.cell_note_map.values()}, out)
    _read_texts(sections[0], set(), out)
    if any(record.kind == _CHART for records in sections for record in records):
        out.unread(f"{DRAWN}: only the titles of a chart are read", "charts")
    pictures = (piece for record in sections[0] if record.kind == _PICTURES for piece in record.pieces)
    binary.read_pictures(b"".join(pictures), out)


def _records(stream: bytes) -> Iterator[_BiffRecord]:
    position, record = 0, _BiffRecord(0, [b""])
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        body = stream[position + 4 : position + 4 + size]
        position += 4 + size
        if kind == _CONTINUE:
            record.pieces.append(body)
        else:
            yield record
            record = _BiffRecord(kind, [body])
    yield record


def _read_cells(
    book: Any, sheet: Any, styles: list[CellStyle], formulas: dict[tuple[int, int], str], out: Reading
) -> None:
    grid = Grid(out)
    for column, layout in sorted(sheet.colinfo_map.items()):
        if layout.hidden or not layout.width:
            grid.hidden_columns(column + 1, column + 1)
    for row in range(sheet.nrows):
        cells = {}
        for column, cell in enumerate(sheet.row(row)):
            style = styles[cell.xf_index]
            if runs := sheet.rich_text_runlist_map.get((row, column)):
                fonts = [style.look, *(_look(book, font) for _, font in runs)]
                edges = pairwise([0, *(start for start, _ in runs), len(cell.value)])
                shown = style.runs(
                    TextRun(cell.value[start:end], look)
                    for (start, end), look in zip(edges, fonts, strict=True)
                )
            else:
                shown = _value(book, cell, style)
            formula = formulas.get((row, column))
            cells[column + 1] = shown._replace(text=with_formula(shown.text, formula)) if formula else shown
        grid.row(row + 1, cells, row in sheet.rowinfo_map and bool(sheet.rowinfo_map[row].hidden))
    grid.finish(
        f"{column_name(left + 1)}{top + 1}:{column_name(right)}{bottom}"
        for top, bottom, left, right in sheet.merged_cells
    )


def _style(book: Any, style: Any) -> CellStyle:
    key, fill = style.format_key, style.background
    code = number_formats.BUILT_IN.get(key) or getattr(book.format_map.get(key), "format_str", None)
    backdrop = book.colour_map.get(fill.pattern_colour_index) if fill.fill_pattern == 1 else None
    font = "".join(font.name for font in book.font_list[style.font_index :][:1])
    return CellStyle(code or "", replace(_look(book, style.font_index), backdrop=backdrop or WHITE), font)


def _look(book: Any, index: int) -> Look:
    if index >= len(book.font_list):
        return Look()
    font = book.font_list[index]
    return Look(
        struck=bool(font.struck_out),
        bold=font.weight >= 600,
        italic=bool(font.italic),
        underlined=bool(font.underline_type),
        shift={1: 1, 2: -1}.get(font.escapement, 0),
        points=font.height / 20,
        colour=book.colour_map.get(font.colour_index) or BLACK,
    )


def _value(book: Any, cell: Any, style: CellStyle) -> GridCell:
    if cell.ctype in {xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE}:
        return style.show(float(cell.value), from_1904=bool(book.datemode))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return style.show(bool(cell.value))
    return style.show(
        xlrd.error_text_from_code[cell.value] if cell.ctype == xlrd.XL_CELL_ERROR else cell.value
    )


def _formulas(book: Any, records: list[_BiffRecord]) -> dict[tuple[int, int], str]:
    formulas, shared, place = {}, {}, (0, 0)
    for kind, (body, *_) in records:
        if kind == _FORMULA:
            place = struct.unpack_from("<HH", body)
            formulas[place] = body[22 : 22 + int.from_bytes(body[20:22], "little")]
        elif kind == _SHARED_FORMULA:  # it follows the first cell that uses it
            shared[formulas[place]] = body[10:]
    return {
        place: _decompile(
            book, shared.get(code, code), place, FMLA_TYPE_SHARED if code in shared else FMLA_TYPE_CELL
        )
        for place, code in formulas.items()
    }


def _decompile(book: Any, code: bytes, place: tuple[int, int], kind: int) -> str:
    try:
        return str(decompile_formula(book, code, len(code), kind, *place) or "?")
    except Exception:  # xlrd cannot decompile every formula, and the cell's value is shown anyway
        return "?"


def _read_texts(records: list[_BiffRecord], emitted: set[str], out: Reading) -> None:
    for kind, (body, *rest) in records:
        if kind in _TEXTS:
            label, offset = _TEXTS[kind]
            out.paragraphs(_string(body[offset:]), label)
        elif kind == _TEXT_BOX:
            text = "".join(map(_string, rest))[: int.from_bytes(body[10:12], "little")]
            if text not in emitted:
                out.paragraphs(text, "text box")


def _string(flagged: bytes) -> str:
    return flagged[1:].decode("utf-16-le" if flagged[:1] == b"\x01" else "latin-1", "replace")
