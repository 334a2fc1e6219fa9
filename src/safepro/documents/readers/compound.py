"""Reads OLE compound files: doc, xls, ppt and msg files, and the objects embedded in Office files.

A stream with a known layout is parsed. Then every stream is searched for sentences that no parser found.
"""

import io
import re
from dataclasses import dataclass, field

import olefile

from safepro.documents.formats import reader_for
from safepro.documents.readers import binary, legacy_slides, legacy_word, properties
from safepro.documents.reading import Event, Reading, Unreadable, one_line

_BOOKKEEPING = re.compile(
    r"\x01(CompObj|Ole)|\x02OlePres\d+|\x03(ObjInfo|E?PRINT|META|PIC)|Current User|properties_stream"
)
_SUPPORTING = re.compile(r"[01]Table|Data|Pictures|\x05.*|__properties.*")  # used by other streams
_MAIL_LABELS = {"0037": "subject", "0C1A": "from", "0E04": "to", "0E03": "cc", "0E02": "bcc", "1000": ""}
_MAIL_LABELS |= {"3707": "attachment", "39FE": "address", "5D01": "from"}
_MAIL_ROUTING = re.compile(r"IPM\.\S+|EX|SMTP|/O=.*|<\S+@\S+>|[\d.]+", re.IGNORECASE)


@dataclass
class _Storage:
    out: Reading
    streams: dict[str, bytes] = field(default_factory=dict)
    emitted: list[str] = field(default_factory=list)

    def read(self) -> None:
        if self.streams.keys() & {"EncryptedPackage", "EncryptedSummary"}:
            raise Unreadable("encrypted")
        emit = self.out.emit

        def remember(event: Event) -> None:
            if event.kind == "line":
                self.emitted.append(event.content)
            emit(event)

        finished: set[str] = set()
        self.out.emit = remember
        try:
            for name in self.streams:
                with self.out.attempt():
                    if self._parse(name):
                        finished.add(name)
        finally:
            self.out.emit = emit
        self._search([name for name in self.streams if name not in finished])

    def _parse(self, name: str) -> bool:
        """Read a stream. Return True if all of it was read, so that it need not be searched for text."""
        content, out = self.streams[name], self.out
        if name == "WordDocument":
            legacy_word.read(self.streams, out)
            binary.read_pictures(content, out)
            return True
        if name in {"Workbook", "Book"}:
            from safepro.documents.readers import legacy_workbook

            legacy_workbook.read(content, out)
        elif name == "PowerPoint Document":
            legacy_slides.read(content, out)
        elif name.startswith("__substg1.0_"):
            return self._read_mail_property(name[12:16], name[16:20], content)
        elif name == "\x01Ole10Native":
            file_name, file = _packaged_file(content)
            out.embedded(file, file_name)
            return True
        elif reader_for(content, "") != "text.read":  # the stream is a complete file of a known format
            out.read_nested(content, name)
            return True
        elif content and not (_BOOKKEEPING.fullmatch(name) or _SUPPORTING.fullmatch(name)):
            out.unread("only the sentences and pictures in this kind of data are read", name)
        return bool(_BOOKKEEPING.fullmatch(name))

    def _read_mail_property(self, tag: str, kind: str, content: bytes) -> bool:
        if kind in {"001F", "001E"}:
            text = content.decode("utf-16-le" if kind == "001F" else "cp1252", "replace")
            text = text.rstrip("\0")
            is_repeated = any(line.endswith(text) for line in self.emitted)  # a name is stored many times
            if tag in _MAIL_LABELS or not (is_repeated or _MAIL_ROUTING.fullmatch(text)):
                self.out.paragraphs(text, _MAIL_LABELS.get(tag, "property"))
        elif tag in {"3701", "1013"}:
            self.out.embedded(content, "attachment" if tag == "3701" else "body.html")
        elif tag == "1009" and not any(name[12:16] in {"1000", "1013"} for name in self.streams):
            self.out.unread("a compressed kind of text that cannot be read", "body")
        return True

    def _search(self, names: list[str]) -> None:
        emitted = _letters("".join(self.emitted))
        for name in names:
            for text in dict.fromkeys(binary.sentences(self.streams[name])):
                # A match may have stray bytes at either end.
                if _letters(text)[2:-2] not in emitted and not properties.TEMPLATE_PROMPT.fullmatch(text):
                    self.out.line(text, "other text")
            if name not in {"Workbook", "Book"}:  # a workbook splits its pictures across records
                binary.read_pictures(self.streams[name], self.out)


def read(content: bytes, out: Reading) -> None:
    with olefile.OleFileIO(io.BytesIO(content)) as container:
        folders: dict[str, list[list[str]]] = {"": []}
        for path in container.listdir():
            if "__nameid_version1.0" not in path:  # an index of a message's property names
                folders.setdefault("/".join(path[:-1]), []).append(path)
        for folder, paths in folders.items():
            storage = _Storage(out)
            for path in paths:
                out.count_part()
                out.unpack(container.get_size(path))
                storage.streams[path[-1]] = container.openstream(path).read()
            if folder:
                with out.inside(folder):
                    storage.read()
            else:
                metadata = container.get_metadata()
                for name in ["title", "subject", "author", "keywords", "comments", "company"]:
                    if isinstance(value := getattr(metadata, name), bytes):
                        text = value.decode("utf-8" if metadata.codepage == -535 else "cp1252", "replace")
                        storage.emitted.append(text)
                        properties.write(name, text, out)
                storage.read()


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _packaged_file(content: bytes) -> tuple[str, bytes]:
    """Return the name and content of a file that was embedded in a document as an OLE package."""
    header = re.match(rb"....\x02\x00([^\0]*)\0[^\0]*\0....(....)", content, re.DOTALL)
    if header is None:
        return "object", content[4:]
    start = header.end() + int.from_bytes(header[2], "little") + 4
    size = int.from_bytes(content[start - 4 : start], "little")
    return one_line(header[1].decode("cp1252", "replace")), content[start : start + size]
