"""Every string and attached file in a PDF's objects: annotations, fields, bookmarks, scripts, metadata."""

import io
import logging
import re
from typing import Any

from pypdf import PdfReader
from pypdf.generic import ByteStringObject, IndirectObject, NameObject, StreamObject, TextStringObject

from safepro.documents.readers import properties
from safepro.documents.readers.text import decode, is_prose
from safepro.documents.readers.tree import local, parse_xml
from safepro.documents.reading import Reading, one_line

_LABELS = {
    **dict.fromkeys(["/Contents", "/RC", "/Subj", "/OverlayText"], "annotation"),
    "/URI": "link",
    "/Title": "bookmark",
    "/JS": "script",
    "/Alt": "alt text",
    "/ActualText": "alt text",
    "/TU": "field's tooltip",
    "/Opt": "field's choice",
    "/DV": "field's default",
    "/RV": "field",
    "/Desc": "attachment's description",
    "/CA": "button",
}
_NO_CONTENT = {"/Resources", "/DR", "/AP", "/Thumb", "/OutputIntents", "/PieceInfo", "/DSS", "/DS", "/DA"}


class Objects:
    def __init__(self, content: bytes, out: Reading) -> None:
        logging.disable()
        self.out = out
        self._reader = PdfReader(io.BytesIO(content))
        self._pages = list(self._reader.pages)
        self._seen: set[int] = set()
        self._emitted: set[str] = set()

    def read_page(self, index: int) -> set[str]:
        """Read a page's annotations and fields, and return their text."""
        self._emitted = set()
        self._walk(self._pages[index].get("/Annots"), within_page=True)
        return self._emitted

    def read_rest(self) -> None:
        self._walk(self._reader.trailer.raw_get("/Root"), within_page=False)
        for key in self._reader.metadata or {}:
            value = self._reader.metadata[key]  # type: ignore[index]
            if isinstance(value, str) and key not in {"/Creator", "/Producer"}:
                properties.write(key[1:], value, self.out)

    def _walk(self, start: Any, within_page: bool) -> None:
        stack = [("", start)]  # recursion could overflow on a long linked list of bookmarks
        while stack:
            key, item = stack.pop()
            if isinstance(item, IndirectObject):
                number, item = item.idnum, item.get_object()
                is_page = isinstance(item, dict) and item.get("/Type") == "/Page"
                if number in self._seen or (within_page and is_page):
                    continue
                self._seen.add(number)
            if isinstance(item, StreamObject):
                self._read_stream(key, item)
            elif isinstance(item, TextStringObject):
                self._read_string(key, str(item))
            elif isinstance(item, ByteStringObject) and key in _LABELS and key != "/Contents":
                self._read_string(key, bytes(item).decode(errors="replace"))
            elif isinstance(item, list):
                stack += [(key, child) for child in reversed(item)]
            elif isinstance(item, dict):
                skipped = _NO_CONTENT | self._read_dictionary(item) | ({"/Parent"} if within_page else set())
                stack += [(name, child) for name, child in reversed(item.items()) if name not in skipped]

    def _read_dictionary(self, item: Any) -> set[str]:
        """Read entries that make sense only together, and return their keys."""
        if "/EF" in item:
            name = str(next((item[key] for key in ["/UF", "/F"] if key in item), "attachment"))
            streams = {id(stream := link.get_object()): stream for link in item["/EF"].values()}
            for stream in streams.values():
                self._attach(stream, name)
            return {"/EF", "/F", "/UF"}
        if "/V" in item and ("/T" in item or "/FT" in item):
            values = item["/V"] if isinstance(item["/V"], list) else [item["/V"]]
            if all(isinstance(value, str) for value in values):
                text = ", ".join(value[1:] if isinstance(value, NameObject) else value for value in values)
                self.out.paragraphs(text, f"field {one_line(str(item.get('/T', '')))}".strip())
                self._emitted.add(one_line(text))
                return {"/V", "/T", *(["/DV"] if item.get("/DV") == item["/V"] else [])}
        if item.get("/Type") == "/Page" or item.get("/Type") == "/Sig":
            return {"/Contents"}
        return set()

    def _attach(self, stream: Any, name: str) -> None:
        self.out.count_part()
        with self.out.attempt(name):
            content = stream.get_data()
            self.out.unpack(len(content))
            self.out.embedded(content, name, "attachment")

    def _read_stream(self, key: str, stream: Any) -> None:
        if key == "/Metadata":
            with self.out.attempt("metadata"):
                for element in parse_xml(stream.get_data().strip(b"\0"), self.out, "metadata").iter():
                    if local(element.tag) not in {"Producer", "CreatorTool"} and is_prose(element.text or ""):
                        self._emit_once(element.text, "metadata")
        elif key == "/XFA":
            self._emit_once(re.sub(r"<[^>]*>", " ", decode(stream.get_data())), "form")
        elif key in _LABELS or key == "/V":
            self._read_string(key, decode(stream.get_data()))
        elif key == "/Sound" or stream.get("/Type") in {"/EmbeddedFile", "/3D"}:
            self._attach(stream, key[1:])

    def _read_string(self, key: str, text: str) -> None:
        if key in {"/RC", "/RV"}:  # these usually repeat the plain text, with markup
            text = re.sub(r"<[^>]*>", "", text)
        if key == "/CA" and len(text) == 1:
            return  # a single character here is a check box's tick mark
        if key in _LABELS or key == "/V" or is_prose(text):
            self._emit_once(text, _LABELS.get(key, key[1:].lower()))

    def _emit_once(self, text: str, label: str) -> None:
        if (text := one_line(text)) and text not in self._emitted:
            self._emitted.add(text)
            self.out.line(text, label)
