"""Reads Word, Excel and PowerPoint files. A part is read where it is referred to, or else at the end."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple
from urllib.parse import unquote

from lxml import etree

from safepro.documents.readers import properties
from safepro.documents.readers.text import is_prose
from safepro.documents.readers.tree import Element, TreeReader, attribute, local, parse_xml
from safepro.documents.readers.zip_archive import Archive

_LABELS = {  # by a part's root element; a part not listed here is labelled with its own name
    **dict.fromkeys(["document", "workbook", "presentation", "sld", "wsDr", "xml", "chartsheet"], ""),
    **dict.fromkeys(["comments", "cmLst", "ThreadedComments"], "comment"),
    **dict.fromkeys(["sldLayout", "sldMaster", "notesMaster", "handoutMaster"], "template"),
    "hdr": "header",
    "ftr": "footer",
    "footnotes": "footnote",
    "endnotes": "endnote",
    "notes": "notes",
    "chartSpace": "chart",
    "dataModel": "SmartArt",
    "drawing": "SmartArt",
}
_EMITTED_ONCE = {"template", "SmartArt"}  # a file stores several copies of these
_NO_CONTENT = re.compile(
    r"\[Content_Types\]\.xml|docProps/thumbnail\.\w+|.*/printerSettings\d*\.bin|.*\.(odttf|fntdata)"
)
_DIAGRAM_DESIGNS = {"layoutDef", "styleDef", "colorsDef"}
# These parts are often most of a file, so they are only walked if a quick search finds words in them.
_FORMATTING = {"styles", "theme", "numbering", "fonts"}
_PAGE_FIELD = re.compile(
    r"\s*(PAGE|NUMPAGES|PAGEREF|TOC|SEQ|FORMTEXT)( (\\\S|MERGEFORMAT|ARABIC|_Toc\d+|\"\d-\d\"))*"
)


class Link(NamedTuple):
    kind: str
    target: str
    external: bool


@dataclass
class Package:
    archive: Archive
    read_sheets: "SheetReader"
    emitted: set[str] = field(default_factory=set)
    slides: int = 0

    def __post_init__(self) -> None:
        self.out = self.archive.out
        self._spelling = {name.lower(): name for name in self.archive.left()}

    def links(self, part: str) -> dict[str, Link]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = {}
        if listing in self.archive:
            with self.out.attempt(listing):
                for link in self.parse(listing).iter("{*}Relationship"):
                    target, external = link.get("Target", ""), link.get("TargetMode") == "External"
                    if not external:
                        target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
                        target = self._spelling.get(unquote(target).lower(), target)
                    links[link.get("Id")] = Link(link.get("Type", "").rpartition("/")[2], target, external)
        return links

    def parse(self, part: str) -> Element:
        return parse_xml(self.archive.take(part), self.out, part)

    def follow(self, link: Link) -> None:
        if link.external:
            self.out.line(link.target, "link")
        elif link.target in self.archive:
            self.read_part(link.target)
        elif link.target.lower() not in self._spelling:
            if link.kind in {"officeDocument", "worksheet", "slide"}:
                self.out.unread("missing from the file", link.target)
        elif link.kind == "image":
            self.out.line(f"[picture: {self.out.locate(link.target)}, again]")

    def read_part(self, part: str) -> None:
        if part not in self.archive:
            return
        if _NO_CONTENT.fullmatch(part):
            self.archive.discard(part)
            return
        with self.out.attempt(part):
            if part.lower().endswith((".xml", ".vml")):
                self._read_xml(part)
            else:
                self.out.embedded(self.archive.take(part), part)

    def _read_xml(self, part: str) -> None:
        content = self.archive.take(part)
        if part.endswith(".vml"):
            content = content.replace(b"<br>", b"<br/>")  # Excel leaves these open
        root = parse_xml(content, self.out, part)
        kind, links = local(root.tag), self.links(part)
        if kind == "workbook":
            self.read_sheets(root, links, self)
        elif kind == "sld":
            self.slides += 1
            self.out.line(f"[{'hidden ' if root.get('show') in {'0', 'false'} else ''}slide {self.slides}]")
        if part.startswith("docProps/"):
            properties.read(root, self.out)
        elif kind not in _DIAGRAM_DESIGNS:
            self.read_tree(root, links, _LABELS.get(kind, kind))

    def read_tree(self, root: Element, links: dict[str, Link], label: str) -> None:
        reader = OfficeReader(self, links, label)
        if local(root.tag) not in _FORMATTING or _has_words(root):
            reader.read(root)
        for key, link in links.items():
            if key not in reader.followed and not link.kind.startswith("slide"):
                self.follow(link)


SheetReader = Callable[[Element, dict[str, Link], Package], None]


def read(archive: Archive, read_sheets: SheetReader) -> None:
    package = Package(archive, read_sheets)
    for link in sorted(package.links("").values(), key=lambda link: link.kind != "officeDocument"):
        package.follow(link)
    for part in archive.left():
        if not part.endswith(".rels"):
            package.read_part(part)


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

    def aside_label(self, element: Element, name: str) -> str | None:
        if name == "r":
            vanish = element.find("{*}rPr/{*}vanish")
            if vanish is not None and attribute(vanish, "val") not in {"0", "false", "off"}:
                return "hidden text"
            if element.find("{*}instrText") is not None and element.find("{*}t") is None:
                return "field"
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
        super().arrange(element, name)

    def read_text(self, text: str, parent: str) -> None:
        if parent in self._running_text or parent.endswith("nstrText"):
            self.add(text)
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


def _has_words(root: Element) -> bool:
    if etree.tostring(root, method="text", encoding="utf-8").strip() or [*root.iter(etree.Comment)]:
        return True
    return any(map(is_prose, set(root.xpath("//@*", smart_strings=False))))


def _words(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter("{*}t", "{*}delText"))
