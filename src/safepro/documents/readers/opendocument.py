"""OpenDocument texts, spreadsheets, presentations and drawings."""

import posixpath
import re
from contextlib import suppress
from functools import cached_property
from typing import ClassVar

from lxml import etree

from safepro.documents.markings import Labels, Look
from safepro.documents.readers import properties
from safepro.documents.readers.grid import Grid, GridCell, column_name, with_formula, write_heading
from safepro.documents.readers.opendocument_styles import cell_labels, styles_of
from safepro.documents.readers.text import is_prose
from safepro.documents.readers.tree import SAFE_XML, Element, TreeReader, attribute, local, parse_xml
from safepro.documents.readers.zip_archive import Archive
from safepro.documents.reading import DRAWN, Unreadable

_NO_CONTENT = re.compile(
    r"mimetype|(.*/)?manifest\.rdf|layout-cache|Thumbnails/thumbnail\.png|Fonts/.*\.[ot]tf"
    r"|ObjectReplacements/.*"  # a picture of an embedded object, which is itself read
)
_BOOKKEEPING = re.compile(
    r"(number|date|time|currency|percentage|text|boolean)-style|.*-entry-template|change-info"
)
_STYLE_FAMILIES = {"span": "text", "p": "paragraph", "h": "paragraph"}  # by the element that takes the style
_MANIFEST = "META-INF/manifest.xml"
_MAX_COLUMNS = 16_384
_WIDEST_BAR = 200  # a longer run of empty cells only pads the row to the sheet's width


def read(archive: Archive) -> None:
    if _MANIFEST in archive and b"encryption-data" in archive.take(_MANIFEST):
        raise Unreadable("encrypted")
    for part in sorted(archive.left(), key=lambda part: (part != "content.xml", not part.endswith(".xml"))):
        _read_part(archive, part)


def _read_part(archive: Archive, part: str) -> None:
    out = archive.out
    if part not in archive or _NO_CONTENT.fullmatch(part):
        archive.discard(part)
        return
    with out.attempt(part):
        content = archive.take(part)
        if not part.endswith(".xml"):
            out.embedded(content, part)
        elif posixpath.basename(part) == "meta.xml":
            properties.read(parse_xml(content, out, part), out)
        elif content:
            root = parse_xml(content, out, part)
            OpenDocumentReader(archive, root, posixpath.dirname(part)).read(root)


class OpenDocumentReader(TreeReader):
    blocks = frozenset({"p", "h", "creator", "date"})
    rows = frozenset({"table-row"})
    cells = frozenset({"table-cell", "covered-table-cell"})
    gaps = frozenset({"s", "tab", "line-break", "note-citation"})
    asides: ClassVar = {
        **{side + page: side for side in ["header", "footer"] for page in ["", "-left", "-first"]},
        "annotation": "comment",
        "note": "footnote",
        "deletion": "tracked deletion",
        "notes": "notes",
        "text-box": "text box",
        "title": "title",
        "desc": "alt text",
        "hidden-text": "hidden text",
    }
    attributes: ClassVar = {
        "string-value": "value",
        "current-value": "field",
        "text value": "field",
        "label": "label",
        "current-state": "field",
    }

    def __init__(self, archive: Archive, root: Element, label: str) -> None:
        super().__init__(archive.out, label)
        self.archive = archive
        self._root = root
        self._hidden_styles = {
            attribute(style.getparent(), "name")
            for style in root.iter("{*}table-properties")
            if attribute(style, "display") == "false"
        }
        self._text_styles = {
            family: styles_of(self._style_roots, family) for family in set(_STYLE_FAMILIES.values())
        }

    def _style(self, element: Element, name: str) -> dict[str, str]:
        if name not in _STYLE_FAMILIES:
            return {}
        return self._text_styles[_STYLE_FAMILIES[name]].get(attribute(element, "style-name"), {})

    def aside_label(self, element: Element, name: str) -> str | None:
        if self._style(element, name).get("display") == "none":
            return "hidden text"
        return super().aside_label(element, name)

    def arrange(self, element: Element, name: str) -> None:
        if name == "table" and local(element.getparent().tag) == "spreadsheet":
            self.end_line()
            sheet = attribute(element, "name")
            write_heading(sheet, attribute(element, "style-name") in self._hidden_styles, self.out)
            with self.out.attempt(f"sheet {sheet}"):
                self._read_sheet(element)
        elif _BOOKKEEPING.fullmatch(name) and not any(map(is_prose, element.itertext())):
            return
        else:
            if name == "page":
                self.end_line()
                self.out.line(f"[slide: {attribute(element, 'name')}]")
            line = self._style(element, name).get("text-line-through-style")
            with self.looking(Look(struck=line != "none") if line else self.look):
                super().arrange(element, name)

    def read_text(self, text: str, parent: str) -> None:
        if parent not in {"config-item", "date"}:
            self.add(text)
        elif is_prose(text):
            self.note("setting", text)

    def read_attribute(self, name: str, key: str, value: str) -> None:
        if local(key) == "display-name":  # a style's name is not content
            return
        if local(key) != "href":
            super().read_attribute(name, key, value)
        elif name == "a" or "://" in value:
            self.note("link", value)
        else:
            part = posixpath.normpath(value)
            self.later(
                lambda: _read_part(self.archive, part if part in self.archive else f"{part}/content.xml")
            )

    def write(self, line: str, label: str) -> None:
        if not (label.endswith("text box") and properties.TEMPLATE_PROMPT.fullmatch(line)):
            super().write(line, label)

    @cached_property
    def _style_roots(self) -> list[Element]:
        named = []
        if "styles.xml" in self.archive:
            # Damaged styles must not cost the words. They are reported when their own part is read.
            with suppress(Exception):
                named.append(etree.fromstring(self.archive.peek("styles.xml"), etree.XMLParser(**SAFE_XML)))
        return [*named, self._root]

    @cached_property
    def _cell_labels(self) -> dict[str, Labels]:
        return cell_labels(self._style_roots)

    def _read_sheet(self, table: Element) -> None:
        column_styles: dict[int, str] = {}
        merged: list[str] = []
        grid, row_number, column_number = Grid(self.out), 1, 1
        for element in _ungrouped(table):
            name, hidden = local(element.tag), attribute(element, "visibility", "visible") != "visible"
            if name == "table-column":
                count = int(attribute(element, "number-columns-repeated", "1"))
                if hidden:
                    grid.hidden_columns(column_number, column_number + count - 1)
                columns = range(column_number, min(column_number + count, _MAX_COLUMNS + 1))
                column_styles |= dict.fromkeys(columns, attribute(element, "default-cell-style-name"))
                column_number += count
            elif name == "table-row":
                count = int(attribute(element, "number-rows-repeated", "1"))
                cells = self._cells(element, row_number, column_styles, merged)
                for repeat in range(count if any(cell.text for cell in cells.values()) else 1):
                    grid.row(row_number + repeat, cells, hidden)
                row_number += count
            else:
                self.visit(element)
            self.end_line()
        grid.finish(merged)
        if table.find("{*}conditional-formats") is not None:
            self.out.unread(f"{DRAWN}: conditional formats", f"sheet {attribute(table, 'name')}")

    def _cells(
        self, row: Element, row_number: int, column_styles: dict[int, str], merged: list[str]
    ) -> dict[int, GridCell]:
        cells: dict[int, GridCell] = {}
        column = 1
        for cell in row:
            count = int(attribute(cell, "number-columns-repeated", "1"))
            start, self._cells_seen = len(self._pending), 0  # 0 keeps a paragraph from ending the line
            for child in cell:
                self.visit(child)
            text, self._cells_seen = self.take_words(), None
            if len(self._pending) > start:
                self.note("on cell", f"{column_name(column)}{row_number}")
            stored = (
                attribute(cell, f"{kind}value") for kind in ["", "string-", "date-", "time-", "boolean-"]
            )
            text = text or next(filter(None, stored), "")
            is_negative = attribute(cell, "value").startswith("-")
            if is_negative and not re.search(r"[-−(]", text):  # a format may show a loss by colour alone
                text += f" [stored: {attribute(cell, 'value')}]"
            if formula := attribute(cell, "formula"):
                text = with_formula(
                    text, re.sub(r"\[\.?([^]]*)]", r"\1", formula.partition("=")[2]).replace(":.", ":")
                )
                text += " [not calculated]" * text.startswith("=")
            for place in (
                range(column, column + min(count, _MAX_COLUMNS)) if text or count < _WIDEST_BAR else ()
            ):
                style = attribute(cell, "style-name") or column_styles.get(place, "")
                cells[place] = GridCell(text, self._cell_labels.get(style, ()))
            down, across = (
                int(attribute(cell, f"number-{way}-spanned", "1")) - 1 for way in ["rows", "columns"]
            )
            if down or across:
                merged.append(
                    f"{column_name(column)}{row_number}:{column_name(column + across)}{row_number + down}"
                )
            column += count
        return cells


def _ungrouped(table: Element) -> list[Element]:
    groups = re.compile(r"table-(header-)?(rows|columns)|table-(row|column)-group")
    return [
        item
        for child in table
        for item in (_ungrouped(child) if groups.fullmatch(local(child.tag)) else [child])
    ]
