"""Reads any XML part of an Office file. The readers of documents, slides and charts build on this."""

import re
from functools import cached_property
from typing import ClassVar

from safepro.documents import markings
from safepro.documents.readers import drawingml, equations, figures, properties, symbols
from safepro.documents.readers.package import Link, Package
from safepro.documents.readers.text import is_prose
from safepro.documents.readers.tree import Element, TreeReader, attribute, local

_EMITTED_ONCE = {"template", "SmartArt"}  # a file stores several copies of these
_PAGE_FIELD = re.compile(
    r"\s*(PAGE|NUMPAGES|PAGEREF|TOC|SEQ|FORMTEXT)( (\\\S|MERGEFORMAT|ARABIC|_Toc\d+|\"\d-\d\"))*"
)


class OfficeReader(TreeReader):
    blocks = frozenset({"p", "comment", "threadedComment", "cm", "si", "div"})
    rows = frozenset({"tr", "strCache", "numCache", "strLit", "numLit", "lvl"})
    cells = frozenset({"tc", "pt"})
    gaps = frozenset({"tab", "ptab", "br", "cr", "cell"})
    asides: ClassVar = {
        "del": "tracked deletion",
        "moveFrom": "tracked deletion",
        "txbxContent": "text box",
        "rt": "pronunciation",
        "rPh": "pronunciation",
    }
    attributes: ClassVar = {
        "descr": "alt text",
        "alt": "alt text",
        "docPr title": "alt text",
        "cNvPr title": "alt text",
        "textpath string": "watermark",
        "tooltip": "tooltip",
        "docVar val": "variable",
        "listItem displayText": "choice",
        "listEntry val": "choice",
        "tblCaption val": "alt text",
        "prompt": "cell prompt",
        "promptTitle": "cell prompt",
        "dataValidation error": "cell prompt",
        "comment ref": "on cell",
        "s v": "cached value",
        "tag val": "tag",
        "inputCells val": "scenario",
    }
    _running_text = frozenset({"t", "delText", "text", "v", "font", "div"})
    _layout_elements = frozenset({  # elements whose text is a position, a switch or an identifier
        *("posOffset", "align", "pctWidth", "pctHeight", "pctPosHOffset", "pctPosVOffset", "col", "colOff"),
        *("row", "rowOff", "tableStyleId", "attrName", "formatCode", "f", "sqref", "Anchor", "AutoFill"),
        *("Row", "Column", "SizeWithCells", "MoveWithCells", "Locked", "LockText", "author",
        "TextHAlign", "TextVAlign", "Visible"),
    })  # fmt: skip
    _text_labels: ClassVar = {
        **dict.fromkeys(["oddHeader", "evenHeader", "firstHeader"], "header"),
        **dict.fromkeys(["oddFooter", "evenFooter", "firstFooter"], "footer"),
    }

    def __init__(self, package: Package, links: dict[str, Link], label: str) -> None:
        super().__init__(package.out, label)
        self.package = package
        self.links = links
        self.followed: set[str] = set()
        self.look = markings.Look(backdrop=None)
        self.font = ""

    @cached_property
    def palette(self) -> drawingml.Palette:
        return drawingml.Palette(self.package.related("theme"))

    def aside_label(self, element: Element, name: str) -> str | None:
        if name in drawingml.SHAPES and drawingml.is_hidden(element):
            return "hidden shape"
        return super().aside_label(element, name)

    def arrange(self, element: Element, name: str) -> None:
        if (
            name == "Fallback"
            and element.getprevious() is not None
            and _words(element) in _words(element.getprevious())
        ):
            return  # this is a copy for older software; its pictures are read with the remaining parts
        if name in {"sldMasterIdLst", "notesMasterIdLst", "handoutMasterIdLst"}:
            return  # the templates are read later, so that the slides come first
        is_automatic = name == "fld" and re.fullmatch(r"slidenum|datetime\w*", element.get("type", ""))
        if is_automatic and self.label in {"notes", "template"} and not is_prose(_words(element)):
            return
        if name in {"ins", "moveTo"}:
            self.note("tracked insertion", _words(element))
        elif name == "noBreakHyphen":
            self.add("-")
        elif name == "checkBox" and (
            state := [*element.iterfind("{*}default"), *element.iterfind("{*}checked")]
        ):
            self.add("☐" if attribute(state[-1], "val") in {"0", "false"} else "☒")
        elif name == "definedName" and not element.get("name", "").startswith("_xlnm."):
            self.note("name", f"{element.get('name')} = {element.text}")
        elif name == "wsDr":
            if figures.is_figure([drawn.shape for drawn in drawingml.shapes_in(element, self.palette)], []):
                self.out.unread(figures.REASON, "drawing")
        elif name == "dataModel" and drawingml.shows_relations(element):
            self.out.unread(figures.REASON, "SmartArt")
        if equations.is_structure(element):
            self._read_equation(element)
        elif name in {"r", "fld"} and "drawingml" in element.tag:
            self.font = drawingml.font_of(element)
            with self.looking(self.run_look(element)):
                super().arrange(element, name)
            self.font = ""
        else:
            super().arrange(element, name)

    def run_look(self, run: Element) -> markings.Look:
        return drawingml.run_look(self.look, drawingml.own_properties(run), [], self.palette)

    def _read_equation(self, element: Element) -> None:
        for piece in equations.pieces(element):
            if isinstance(piece, str):
                self.add(piece)
            else:
                self.visit(piece)

    def read_text(self, text: str, parent: str) -> None:
        if parent in self._running_text or parent.endswith("nstrText"):
            self.add(symbols.as_shown(text, self.font))
        elif parent in self._text_labels:
            self.note(
                self._text_labels[parent],
                re.sub(r'&("[^"]*"|K\w{6}|\d+|[A-Z])', " ", text).replace("&&", "&"),
            )
        elif parent != "definedName" and (parent not in self._layout_elements or is_prose(text)):
            self.note(parent, text)

    def read_attribute(self, name: str, key: str, value: str) -> None:
        if ("relationships}" in key or key.endswith("}relid")) and (link := self.links.get(value)):
            self.followed.add(value)
            if link.kind != "slide" or name == "sldId":  # a jump to a slide must not reorder them
                self.later(lambda: self.package.follow(link))
        elif name == "fldSimple" and local(key) == "instr":
            self.note("field", value)
        else:
            super().read_attribute(name, key, value)

    def write(self, line: str, label: str) -> None:
        kind = label.partition(",")[0]
        if kind in _EMITTED_ONCE:
            if line in self.package.emitted or (
                kind == "template" and properties.TEMPLATE_PROMPT.fullmatch(line)
            ):
                return
            self.package.emitted.add(line)
        if not (label.endswith("field") and _PAGE_FIELD.fullmatch(line)):
            super().write(line, label)


def _words(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter("{*}t", "{*}delText"))
