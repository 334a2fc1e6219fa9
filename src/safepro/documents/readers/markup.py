"""HTML and SVG: the text as laid out, with scripts, comments, hidden elements and controls labelled."""

import base64
import re
from typing import ClassVar
from urllib.parse import unquote_to_bytes

from lxml import etree

from safepro.documents.readers.text import decode
from safepro.documents.readers.tree import Element, TreeReader, local, parse_xml
from safepro.documents.reading import Reading

_DATA_ADDRESS = re.compile(r"\s*data:([^,]*),(.*)", re.DOTALL)
_HIDDEN_STYLE = re.compile(r"display:none|visibility:hidden|(font-size|opacity):0[a-z]*(;|$)", re.IGNORECASE)
_UNINFORMATIVE = re.compile(r"#[\w-]*|text/html; ?charset=\S+|width=device-width.{0,60}")
_CONTROLS = {"input", "option", "form"}


def read_html(content: bytes, out: Reading) -> None:
    declared = re.search(rb"<meta[^>]+charset=[\"']?([\w-]+)", content[:2048], re.IGNORECASE)
    write_html(decode(content, out.charset or (declared[1].decode() if declared else None)), out)


def write_html(text: str, out: Reading) -> None:
    # Some versions of the parser drop whatever follows these closing tags, which a browser shows.
    text = re.sub(r"</(body|html)\s*>", "", text.replace("\0", ""), flags=re.IGNORECASE)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    root = etree.fromstring(b"<html>" + text.encode(errors="replace"), parser)
    HtmlReader(out).read(root)
    if parser.error_log.filter_from_fatals():
        out.unread("the rest is corrupt or nested too deeply")


def read_svg(content: bytes, out: Reading) -> None:
    root = parse_xml(content.lstrip(), out)
    HtmlReader(out).read(root)
    if next(root.iter("{*}path", "{*}polygon", "{*}polyline"), None) is not None:
        out.unread("only the text of a vector drawing is read", "shapes")


class HtmlReader(TreeReader):
    blocks = frozenset({
        *("p", "div", "li", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "title", "pre", "blockquote"),
        *("section", "article", "header", "footer", "nav", "aside", "main", "form", "fieldset", "legend"),
        *("table", "caption", "figcaption", "summary", "details", "address", "center", "br", "hr"),
        *("option", "button", "textarea", "noscript", "body", "text", "desc", "metadata"),
    })  # fmt: skip
    rows = frozenset({"tr"})
    cells = frozenset({"td", "th"})
    asides: ClassVar = {"del": "deleted", "template": "hidden"}
    attributes: ClassVar = {
        "alt": "alt text",
        "title": "tooltip",
        "aria-label": "alt text",
        "meta content": "metadata",
        "href": "link",
        "src": "source",
        "data": "source",
        "srcdoc": "frame",
    }

    def aside_label(self, element: Element, name: str) -> str | None:
        if "hidden" in element.attrib or _HIDDEN_STYLE.search(element.get("style", "").replace(" ", "")):
            return "hidden"
        return super().aside_label(element, name)

    def arrange(self, element: Element, name: str) -> None:
        if name in {"script", "style"}:
            source = "".join(element.itertext())
            self.note(name, element.get("src", ""))
            self.later(lambda: self._read_source(source, name))
            return
        if name in _CONTROLS:  # a pre-ticked box may be the harmful part of a page
            self.note(name, " ".join(f'{local(key)}="{value}"' for key, value in element.items()))
        elif name == "tspan" and element.get("x"):
            self.add(" ")
        super().arrange(element, name)

    def read_attribute(self, name: str, key: str, value: str) -> None:
        if _DATA_ADDRESS.match(value):
            self.later(lambda: self._read_data(value))
        elif name in _CONTROLS or key == "class" or _UNINFORMATIVE.fullmatch(value):
            return
        elif key.startswith(("on", "data-")):
            self.note(key, value)
        else:
            super().read_attribute(name, key, value)

    def _read_source(self, source: str, label: str) -> None:
        inline_file = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]+")
        self.out.paragraphs(inline_file.sub("data:...", source), label)
        for address in inline_file.findall(source):
            if "font" not in address.partition(";")[0]:
                self._read_data(address)

    def _read_data(self, address: str) -> None:
        header, _, payload = address.partition(",")
        with self.out.attempt(name := f"inline file {self.out.count_part()}"):
            content = unquote_to_bytes(payload)
            self.out.embedded(base64.b64decode(content + b"==") if "base64" in header else content, name)
