"""Reads Word, Excel and PowerPoint files. A part is read where it is referred to, or else at the end."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from safepro.documents.readers import properties
from safepro.documents.readers.charts import ChartReader
from safepro.documents.readers.office_tree import OfficeReader
from safepro.documents.readers.slides import SlideReader
from safepro.documents.readers.text import is_prose
from safepro.documents.readers.tree import SAFE_XML, Element, local, parse_xml
from safepro.documents.readers.word import WordReader
from safepro.documents.readers.word_styles import WordStyles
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
_READERS: dict[str, type[OfficeReader]] = {
    **dict.fromkeys(["document", "hdr", "ftr", "footnotes", "endnotes", "glossaryDocument"], WordReader),
    "sld": SlideReader,
    "chartSpace": ChartReader,
}
_NO_CONTENT = re.compile(
    r"\[Content_Types\]\.xml|docProps/thumbnail\.\w+|.*/printerSettings\d*\.bin|.*\.(odttf|fntdata)"
)
_DIAGRAM_DESIGNS = {"layoutDef", "styleDef", "colorsDef"}
# These parts are often most of a file, so they are only walked if a quick search finds words in them.
_FORMATTING = {"styles", "theme", "numbering", "fonts"}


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
    note_numbers: dict[str, dict[str, int]] = field(default_factory=dict)  # by kind of note, then by id

    def __post_init__(self) -> None:
        self.out = self.archive.out
        self._spelling = {name.lower(): name for name in self.archive.left()}
        self._links: dict[str, dict[str, Link]] = {}
        self._consulted: dict[str, Element] = {}

    @cached_property
    def word_styles(self) -> WordStyles:
        return WordStyles(self.related("styles"), self.related("numbering"))

    def related(self, kind: str, links: dict[str, Link] | None = None) -> Element:
        """Return the part of this kind that `links`, or any part read so far, refers to."""
        return self.consult(self.target(kind, links))

    def target(self, kind: str, links: dict[str, Link] | None = None) -> str:
        listings = self._links.values() if links is None else [links]
        return next((link.target for one in listings for link in one.values() if link.kind == kind), "")

    def consult(self, part: str) -> Element:
        """Return a part that shapes others, such as a theme. It is empty if missing or damaged."""
        if part not in self._consulted:
            self._consulted[part] = etree.Element("none")
            with suppress(Exception):  # the damage is reported when the part's own turn comes
                self._consulted[part] = etree.fromstring(self.archive.peek(part), etree.XMLParser(**SAFE_XML))
        return self._consulted[part]

    def links(self, part: str) -> dict[str, Link]:
        if part not in self._links:
            self._links[part] = self._read_links(part)
        return dict(self._links[part])

    def _read_links(self, part: str) -> dict[str, Link]:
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
        is_words = "wordprocessingml" in root.tag and local(root.tag) == "comments"
        reader = (WordReader if is_words else _READERS.get(local(root.tag), OfficeReader))(self, links, label)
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


def _has_words(root: Element) -> bool:
    if etree.tostring(root, method="text", encoding="utf-8").strip() or [*root.iter(etree.Comment)]:
        return True
    return any(map(is_prose, set(root.xpath("//@*", smart_strings=False))))
