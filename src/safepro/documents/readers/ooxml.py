"""Reads Word, Excel and PowerPoint files. A part is read where it is referred to, or else at the end."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lxml import etree

from safepro.documents.readers import properties
from safepro.documents.readers.charts import ChartReader
from safepro.documents.readers.office_tree import OfficeReader
from safepro.documents.readers.package import Link, Package
from safepro.documents.readers.slides import SlideReader
from safepro.documents.readers.text import is_prose
from safepro.documents.readers.tree import Element, local, parse_xml
from safepro.documents.readers.word import WordReader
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
_DIAGRAM_DESIGNS = {"layoutDef", "styleDef", "colorsDef"}
# These parts are often most of a file, so they are only walked if a quick search finds words in them.
_FORMATTING = {"styles", "theme", "numbering", "fonts"}


@dataclass
class OfficeFile(Package):
    read_sheets: "SheetReader" = field(kw_only=True)

    def read_xml(self, part: str) -> None:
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


SheetReader = Callable[[Element, dict[str, Link], OfficeFile], None]


def read(archive: Archive, read_sheets: SheetReader) -> None:
    package = OfficeFile(archive, read_sheets=read_sheets)
    for link in sorted(package.links("").values(), key=lambda link: link.kind != "officeDocument"):
        package.follow(link)
    for part in archive.left():
        if not part.endswith(".rels"):
            package.read_part(part)


def _has_words(root: Element) -> bool:
    if etree.tostring(root, method="text", encoding="utf-8").strip() or [*root.iter(etree.Comment)]:
        return True
    return any(map(is_prose, set(root.xpath("//@*", smart_strings=False))))
