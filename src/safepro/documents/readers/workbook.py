"""Reads the cells of an Excel workbook as a stream, because a sheet may be too large for memory."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from textwrap import shorten
from typing import IO, Any, NamedTuple

from lxml import etree

from safepro.documents.markings import fill_label
from safepro.documents.readers.calculation import (
    TOO_HARD,
    Calculation,
    CellResults,
    ErrorValue,
    Formula,
    Uncalculated,
    Value,
    agree,
    in_child_process,
)
from safepro.documents.readers.cell_styles import CellStyle, Styles, TextRun, font_name, validations
from safepro.documents.readers.grid import (
    NO_RESULT,
    Grid,
    GridCell,
    column_name,
    column_number,
    ranges,
    with_formula,
    write_heading,
)
from safepro.documents.readers.ooxml import OfficeFile
from safepro.documents.readers.package import Link
from safepro.documents.readers.references import VOLATILE, Area, DefinedNames, ExcelTable, Place
from safepro.documents.readers.tree import SAFE_XML, Element, attribute, local
from safepro.documents.reading import Reading, one_line

_TRUE = {"1", "true"}
_PLAIN = CellStyle()
_NARROWEST_COLUMN = 0.8  # characters
_LOWEST_ROW = 3  # points


def read_sheets(root: Element, links: dict[str, Link], package: OfficeFile) -> None:
    out = package.out
    book = _Workbook(package, root, dict(links))
    for link in sorted(links.values(), key=lambda link: link.kind != "theme"):  # colours refer to the theme
        if link.kind in {"theme", "styles"} and link.target in package.archive:
            with out.attempt(link.target):
                book.load_styles(link)
    for link in links.values():
        if link.kind == "sharedStrings" and link.target in package.archive:
            with out.attempt(link.target):
                book.load_strings(link)
    for index, sheet in enumerate(root.iter("{*}sheet")):
        name = sheet.get("name", "")
        write_heading(name, sheet.get("state", "visible") != "visible", out)
        with out.attempt(f"sheet {name}"):
            link = links.pop(attribute(sheet, "id"))
            if link.target in package.archive:
                book.read_sheet(link.target, index, name)
            else:
                package.follow(link)
    if book.whole:
        for index, runs in enumerate(book.strings):
            if index not in book.used:
                out.paragraphs("".join(run.text for run in runs), "text in no cell")


@dataclass
class _CountingStream:
    stream: IO[bytes]
    out: Reading

    def read(self, size: int) -> bytes:
        chunk = self.stream.read(size)
        self.out.unpack(len(chunk))
        return chunk


class _StoredCell(NamedTuple):
    style: CellStyle
    value: Value | None = None
    runs: tuple[TextRun, ...] = ()
    formula: Formula | None = None


@dataclass
class _Workbook:
    package: OfficeFile
    root: Element
    links: dict[str, Link]
    styles: Styles = field(default_factory=Styles)
    strings: list[tuple[TextRun, ...]] = field(default_factory=list)
    used: set[int] = field(default_factory=set)
    shared_formulas: dict[str, Any] = field(default_factory=dict)
    whole: bool = True

    def __post_init__(self) -> None:
        self.from_1904 = any(flags.get("date1904") in _TRUE for flags in self.root.iter("{*}workbookPr"))
        self.recalculates = any(flags.get("fullCalcOnLoad") in _TRUE for flags in self.root.iter("{*}calcPr"))

    def load_styles(self, link: Link) -> None:
        root = self.package.parse(link.target)
        self.package.read_tree(root, self.package.links(link.target), link.kind.removesuffix("s"))
        (self.styles.load_theme if link.kind == "theme" else self.styles.load)(root)

    def load_strings(self, link: Link) -> None:
        for _, item in self._stream(link.target, "{*}si"):
            self.strings.append(self._runs(item))
            _free(item)

    def read_sheet(self, part: str, index: int, name: str) -> None:
        out, links = self.package.out, self.package.links(part)
        sheet = _SheetWriter(self, index, Grid(out), self._tables(links, index))
        number, root = 0, etree.Element("worksheet")
        with out.attempt(f"sheet {name}"):
            was_whole, self.whole = self.whole, False
            elements = self._stream(part, "{*}row", "{*}col")
            for _, element in elements:
                if local(element.getparent().tag) == "sheetData":
                    number = int(element.get("r") or number + 1)
                    hidden = _is_hidden(element, "ht", _LOWEST_ROW)
                    sheet.row(number, dict(self._cells(element, index, number)), hidden)
                    _free(element)
                elif _is_hidden(element, "width", _NARROWEST_COLUMN):
                    sheet.grid.hidden_columns(int(element.get("min")), int(element.get("max")))
            root, self.whole = elements.root, was_whole
            sheet.finish(root)
        if sheet.uncalculated:
            out.unread(f"{NO_RESULT}: {shorten(ranges(sheet.uncalculated), 200)}", f"sheet {name}")
        self.package.read_tree(root, links, "")  # headers, validation prompts, comments, drawings

    @cached_property
    def results(self) -> CellResults | None:
        """The calculation reads every sheet once more, so it starts only when a formula is met."""
        out = self.package.out
        with out.counting_children():  # all workbooks within one file share the time
            return in_child_process(self._calculate, out.limits.cpu_seconds // 3 - int(out.child_seconds))

    def _calculate(self) -> CellResults:
        self.package.out.emit = lambda _: None  # this process is a copy, and only the original writes
        sheets = [*self.root.iter("{*}sheet")]
        names = DefinedNames([sheet.get("name", "") for sheet in sheets], from_1904=self.from_1904)
        for name in self.root.iter("{*}definedName"):
            scope = int(name.get("localSheetId")) if name.get("localSheetId") else None
            names.defined[scope, name.get("name", "").lower()] = name.text or ""
        calculation = Calculation(names)
        for index, sheet in enumerate(sheets):
            link = self.links.get(attribute(sheet, "id"))
            if link is None or link.kind != "worksheet":
                continue
            names.tables |= self._tables(self.package.links(link.target), index)
            number, in_arrays = 0, set[Place]()
            content = io.BytesIO(self.package.archive.peek(link.target))
            for _, row in etree.iterparse(content, tag="{*}row", **SAFE_XML):
                if local(row.getparent().tag) != "sheetData":
                    continue
                number = int(row.get("r") or number + 1)
                if row.get("hidden") in _TRUE:
                    calculation.hide_row(index, number)
                for column, cell in self._cells(row, index, number):
                    place = Place(index, number, column)
                    if cell.formula:
                        calculation.formulas[place] = cell.formula
                        in_arrays.update(cell.formula.array.places() if cell.formula.array else ())
                    elif cell.value is None:
                        continue
                    elif place not in in_arrays:
                        calculation.set_value(place, cell.value)
                    names.last_row = max(names.last_row, number)
                _free(row)
        return calculation.results()

    def _tables(self, links: dict[str, Link], sheet: int) -> dict[str, ExcelTable]:
        tables = {}
        for link in links.values():
            if link.kind == "table":
                with suppress(
                    Exception
                ):  # the part is read again with the sheet's text, which reports a fault
                    table = etree.fromstring(
                        self.package.archive.peek(link.target), etree.XMLParser(**SAFE_XML)
                    )
                    columns = [
                        _unescaped(column.get("name")).lower() for column in table.iter("{*}tableColumn")
                    ]
                    rows = int(table.get("headerRowCount", 1)), int(table.get("totalsRowCount", 0))
                    area = Area.of(sheet, table.get("ref"))
                    tables[table.get("displayName", "").lower()] = ExcelTable(area, columns, *rows)
        return tables

    def _stream(self, part: str, *tags: str) -> Any:
        source = _CountingStream(self.package.archive.stream(part), self.package.out)
        return etree.iterparse(source, tag=tags, **SAFE_XML)

    def _cells(self, row: Element, sheet: int, number: int) -> Iterator[tuple[int, _StoredCell]]:
        seen: dict[int, _StoredCell] = {}
        column = 0
        for element in row:
            address = element.get("r")
            column = column_number(address.rstrip("0123456789")) if address else column + 1
            cell = self._cell(element, Place(sheet, number, column))
            if (first := seen.get(column)) and first.value is not None:  # a file may store a cell twice
                cell = cell._replace(value=f"{first.value} {cell.value or ''}", runs=())
            seen[column] = cell
            yield column, cell

    def _cell(self, element: Element, place: Place) -> _StoredCell:
        kind, style = element.get("t", "n"), self.styles.cells.get(element.get("s", "0"), _PLAIN)
        value: Value | None = None
        runs: tuple[TextRun, ...] = ()
        source = None
        for child in element:
            name = local(child.tag)
            if name == "f":
                source = child
            elif name != "v":
                runs += self._runs(child)
            elif child.text and kind == "s":
                self.used.add(int(child.text))
                runs += self.strings[int(child.text)]
            elif child.text or kind == "str":
                value = self._value(child.text or "", kind)
        if runs:
            runs = runs if value is None else (TextRun(str(value)), *runs)
            value = "".join(run.text for run in runs if not run.is_pronunciation)
        elif kind == "d" and not style.code:
            style = replace(style, code="yyyy-mm-dd h:mm")
        if source is None or not (text := self._formula(source, place)):
            return _StoredCell(style, value, runs)
        if self.recalculates and not value and value is not False:  # XlsxWriter and pandas store 0
            value = None
        array = Area.of(place.sheet, source.get("ref")) if source.get("t") == "array" else None
        return _StoredCell(style, value, (), Formula(text, value, array, bool(array and element.get("cm"))))

    def _value(self, stored: str, kind: str) -> Value:
        try:
            if kind == "n":
                return float(stored)
            if kind == "d":
                epoch = datetime(1904, 1, 1) if self.from_1904 else datetime(1899, 12, 30)
                return (datetime.fromisoformat(stored).replace(tzinfo=None) - epoch) / timedelta(days=1)
        except ValueError:
            return stored
        return stored in _TRUE if kind == "b" else ErrorValue(stored) if kind == "e" else _unescaped(stored)

    def _formula(self, element: Element, place: Place) -> str:
        """Return a cell's formula. One that was filled down is stored only in its first cell."""
        if element.get("t") != "shared":
            return element.text or ""
        from openpyxl.formula.translate import Translator

        address = f"{column_name(place.column)}{place.row}"
        if element.text:
            self.shared_formulas[element.get("si")] = Translator(f"={element.text}", address)
        return str(self.shared_formulas[element.get("si")].translate_formula(address))[1:]

    def _runs(self, item: Element) -> tuple[TextRun, ...]:
        runs = []
        for text in item.iter("{*}t"):
            parent, words = text.getparent(), _unescaped(text.text or "")
            if parent is item or (font := parent.find("{*}rPr")) is None:
                runs.append(TextRun(words, is_pronunciation=local(parent.tag) == "rPh"))
            else:
                runs.append(TextRun(words, self.styles.look(font), font_name(font)))
        return tuple(runs)


@dataclass
class _SheetWriter:
    """Shows each stored cell as a person would see it, with the results of the formulas."""

    book: _Workbook
    index: int
    grid: Grid
    tables: dict[str, ExcelTable]
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    _placeholders: set[Place] = field(default_factory=set)  # the cells of arrays with no stored results
    # The results of array formulas, by row and column. The file need not have a cell for them.
    _spilled: dict[int, dict[int, Value]] | None = None

    def row(self, number: int, cells: dict[int, _StoredCell], hidden: bool) -> None:
        if self._spilled is None and any(cell.formula and cell.formula.array for cell in cells.values()):
            self._spilled = defaultdict(dict)
            for place, result in sorted((self.book.results or {}).items()):
                if place.sheet == self.index and place.row >= number and not isinstance(result, Uncalculated):
                    self._spilled[place.row][place.column] = result
        for column, cell in cells.items():
            if cell.formula and cell.formula.array and cell.formula.stored is None:
                self._placeholders.update(cell.formula.array.places())
            elif cell.value == 0 and (self.index, number, column) in self._placeholders:
                cells[column] = _StoredCell(cell.style)
        if self._spilled:
            self._write_spilled_rows(before=number)
            for column, value in self._spilled.pop(number, {}).items():
                cell = cells.get(column, _StoredCell(_PLAIN))
                if not cell.formula and (cell.value is None or self.book.recalculates):
                    cells[column] = _StoredCell(cell.style, value)
            cells = dict(sorted(cells.items()))
        shown = {
            column: self._show(Place(self.index, number, column), cell) for column, cell in cells.items()
        }
        self.grid.row(number, shown, hidden)

    def finish(self, root: Element) -> None:
        self._write_spilled_rows(before=2**20 + 1)
        self.grid.finish(merged.get("ref", "") for merged in root.iter("{*}mergeCell"))
        for rule in dict.fromkeys(self.book.styles.rules(root)):
            self.grid.out.line(one_line(rule), "conditional format")
        for rule in [*validations(root)]:
            self.grid.out.line(one_line(rule), "allowed values")

    def _write_spilled_rows(self, before: int) -> None:
        while self._spilled and (number := next(iter(self._spilled))) < before:
            values = self._spilled.pop(number)
            self.grid.row(number, {column: self._format(value, _PLAIN) for column, value in values.items()})

    def _show(self, place: Place, cell: _StoredCell) -> GridCell:
        style = cell.style
        for table in self.tables.values():  # a table's own style fills its header
            if (
                place.row == table.area.top
                and table.area.holds(place)
                and not fill_label(style.look.backdrop)
            ):
                style = replace(style, look=replace(style.look, backdrop=None))
        if cell.formula:
            return self._show_formula(place, cell.formula, style)
        if any(run.look or run.is_pronunciation for run in cell.runs):
            return style.runs(cell.runs)
        return self._format(cell.value, style)

    def _show_formula(self, place: Place, formula: Formula, style: CellStyle) -> GridCell:
        results, stored = self.book.results, formula.stored
        result = Uncalculated(TOO_HARD) if results is None else results.get(place, Uncalculated(""))
        shown, remark = stored, ""
        if isinstance(result, Uncalculated):
            remark = " [not calculated]" if stored is not None else f" [not calculated: {result.reason}]"
            if stored is None and result.reason != VOLATILE:
                self.uncalculated.append((place.row, place.column))
        elif stored is None:
            shown = result
        elif not agree(stored, result):  # a person sees the first of the two
            shown, other = (result, stored) if self.book.recalculates else (stored, result)
            text = self._format(other, style).text
            if text == self._format(shown, style).text:
                text = self._format(other, _PLAIN).text
            remark = f" [{'stored result' if self.book.recalculates else 'calculated'}: {text or 'empty'}]"
        text, labels = self._format(shown, style)
        return GridCell(with_formula(text, formula.text) + remark, labels)

    def _format(self, value: Value | None, style: CellStyle) -> GridCell:
        return style.show(value, from_1904=self.book.from_1904)


def _is_hidden(line: Element, size: str, smallest: float) -> bool:
    return line.get("hidden") in _TRUE or float(line.get(size) or smallest) < smallest


def _unescaped(text: str) -> str:
    return (
        re.sub(r"_x([0-9A-Fa-f]{4})_", lambda escape: chr(int(escape[1], 16)), text) if "_x" in text else text
    )


def _free(element: Element) -> None:
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]
