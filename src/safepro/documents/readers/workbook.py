"""Reads the cells of an Excel workbook as a stream, because a sheet may be too large for memory."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import IO, Any

from lxml import etree

from safepro.documents.readers import number_formats
from safepro.documents.readers.grid import Grid, column_name, with_formula, write_heading
from safepro.documents.readers.ooxml import Link, Package
from safepro.documents.readers.tree import SAFE_XML, Element, attribute, local
from safepro.documents.reading import Reading

_TRUE = {"1", "true"}


def read_sheets(root: Element, links: dict[str, Link], package: Package) -> None:
    out = package.out
    book = _Workbook(package, any(flags.get("date1904") in _TRUE for flags in root.iter("{*}workbookPr")))
    for link in links.values():
        if link.kind in {"sharedStrings", "styles"} and link.target in package.archive:
            with out.attempt(link.target):
                book.load(link)
    for sheet in root.iter("{*}sheet"):
        name = sheet.get("name", "")
        write_heading(name, sheet.get("state", "visible") != "visible", out)
        with out.attempt(f"sheet {name}"):
            link = links.pop(attribute(sheet, "id"))
            if link.target in package.archive:
                book.read_sheet(link.target, name)
            else:
                package.follow(link)
    if book.whole:
        for index, text in enumerate(book.strings):
            if index not in book.used:
                out.paragraphs(text, "text in no cell")


@dataclass
class _CountingStream:
    stream: IO[bytes]
    out: Reading

    def read(self, size: int) -> bytes:
        chunk = self.stream.read(size)
        self.out.unpack(len(chunk))
        return chunk


@dataclass
class _Workbook:
    package: Package
    from_1904: bool
    strings: list[str] = field(default_factory=list)
    used: set[int] = field(default_factory=set)
    formats: dict[str, str] = field(default_factory=dict)  # by style number
    shared_formulas: dict[str, Any] = field(default_factory=dict)
    whole: bool = True

    def load(self, link: Link) -> None:
        if link.kind == "sharedStrings":
            for _, item in self._stream(link.target, "{*}si"):
                self.strings.append(_string(item))
                _free(item)
            return
        styles = self.package.parse(link.target)
        codes = {str(number): code for number, code in number_formats.BUILT_IN.items()}
        codes |= {item.get("numFmtId"): item.get("formatCode") for item in styles.iterfind("{*}numFmts/*")}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            self.formats[str(index)] = codes.get(style.get("numFmtId")) or ""
        self.package.read_tree(styles, {}, "style")

    def read_sheet(self, part: str, name: str) -> None:
        out, links = self.package.out, self.package.links(part)
        grid, number, root = Grid(out), 0, etree.Element("worksheet")
        with out.attempt(f"sheet {name}"):
            was_whole, self.whole = self.whole, False
            elements = self._stream(part, "{*}row", "{*}col")
            for _, element in elements:
                hidden = element.get("hidden") in _TRUE
                if local(element.getparent().tag) == "sheetData":
                    number = int(element.get("r") or number + 1)
                    grid.row(number, self._cells(element, number), hidden)
                    _free(element)
                elif hidden:
                    grid.hidden_columns(int(element.get("min")), int(element.get("max")))
            root, self.whole = elements.root, was_whole
        self.package.read_tree(root, links, "")  # headers, validation prompts, comments, drawings

    def _stream(self, part: str, *tags: str) -> Any:
        source = _CountingStream(self.package.archive.stream(part), self.package.out)
        return etree.iterparse(source, tag=tags, **SAFE_XML)

    def _cells(self, row: Element, number: int) -> dict[int, str]:
        cells: dict[int, str] = {}
        column = 0
        for cell in row:
            address = cell.get("r")
            column = _column_number(address.rstrip("0123456789")) if address else column + 1
            value, formula = "", ""
            for child in cell:
                name = local(child.tag)
                if name == "v":
                    value += self._value(child.text or "", cell)
                elif name == "f":
                    formula = self._formula(child, f"{column_name(column)}{number}")
                else:
                    value += _string(child)
            text = with_formula(value, formula) if formula else value
            cells[column] = f"{cells[column]} {text}" if column in cells else text
        return cells

    def _value(self, stored: str, cell: Element) -> str:
        kind = cell.get("t", "n")
        if not stored:
            return ""
        if kind == "s":
            self.used.add(int(stored))
            return self.strings[int(stored)]
        if kind == "b":
            return "TRUE" if stored in _TRUE else "FALSE"
        try:
            code = self.formats.get(cell.get("s", "0"), "")
            return (
                number_formats.show(float(stored), code, from_1904=self.from_1904) if kind == "n" else stored
            )
        except ValueError:
            return stored

    def _formula(self, element: Element, address: str) -> str:
        """Return a cell's formula. One that was filled down is stored only in its first cell."""
        if element.get("t") != "shared":
            return element.text or ""
        from openpyxl.formula.translate import Translator

        if element.text:
            self.shared_formulas[element.get("si")] = Translator(f"={element.text}", address)
        return str(self.shared_formulas[element.get("si")].translate_formula(address))[1:]


def _string(item: Element) -> str:
    pieces = (
        f" ({text.text})" if local(text.getparent().tag) == "rPh" else text.text or ""
        for text in item.iter("{*}t")
    )
    return re.sub(r"_x([0-9A-F]{4})_", lambda escape: chr(int(escape[1], 16)), "".join(pieces))


def _free(element: Element) -> None:
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
