"""Turns a file into a Document, and caches the result."""

import asyncio
import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from typing import Literal, Self

from safepro.documents.formats import suffix_of
from safepro.documents.isolation import parse
from safepro.documents.limits import ParserLimits
from safepro.documents.ocr import replace_pictures
from safepro.documents.reading import DRAWN, Event
from safepro.store.cache import Cache
from safepro.store.context import StageContext
from safepro.utils.base import Record, digest
from safepro.utils.machine import usable_cores

VERSION = 3  # increase this when a reader changes, to have the cached files read again
FIRST_VERSION = 2  # that of release 0.1.0
KIND = "documents"


class Picture(Record):
    """A picture in the cache, at a size that providers accept. `[picture: <name>]` marks it in the text."""

    name: str
    sha256: str
    media_type: Literal["image/png", "image/jpeg"]


class Unread(Record):
    part: str  # empty if the whole file, or everything after the extracted text, is unread
    reason: str


class Document(Record):
    text: str
    pictures: tuple[Picture, ...] = ()
    unread: tuple[Unread, ...] = ()


@cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(usable_cores(), thread_name_prefix="extract")


@dataclass(frozen=True)
class Extractor:
    cache: Cache
    limits: ParserLimits = field(default_factory=ParserLimits)
    prefers_version: int | None = None  # a text that this older version cached is taken in place of a new one

    @classmethod
    def of(cls, context: StageContext) -> Self:
        return cls(context.cache, prefers_version=FIRST_VERSION if context.config.edition else None)

    async def extract(self, content: bytes, name: str, *, ocr: bool, charset: str | None = None) -> Document:
        """Read a file. With `ocr`, its pictures are read into the text instead of being returned.

        `charset` is the encoding that a web server declared for the file.
        A bad file never raises an error. A fault of the machine raises Outage, and is not cached.
        """
        sha256, suffix = hashlib.sha256(content).hexdigest(), suffix_of(name)
        if (document := self.recall(sha256, name, ocr=ocr, charset=charset)) is not None:
            return document
        key = self._key(VERSION, sha256, suffix, ocr, charset)
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(_workers(), self._extract, key, content, suffix, ocr, charset)

    async def draw_pages(self, pdf: bytes, most: int) -> Document:
        """Draw a PDF's first pages. The text starts with the number of pages, if the file could be opened."""
        read = partial(parse, pdf, ".pdf", replace(self.limits, pictures=most), reader="pages.read")
        return self._assemble(await asyncio.get_running_loop().run_in_executor(_workers(), read))

    def recall(self, sha256: str, name: str, *, ocr: bool, charset: str | None = None) -> Document | None:
        """Return the cached Document of the file with this hash, if any, without starting a parser or OCR."""
        versions = filter(None, [self.prefers_version, VERSION])
        stored = (self._stored(self._key(one, sha256, suffix_of(name), ocr, charset)) for one in versions)
        return next(filter(None, stored), None)

    def _key(self, version: int, sha256: str, suffix: str, ocr: bool, charset: str | None) -> str:
        return digest(version, sha256, suffix, ocr, charset, asdict(self.limits))

    def _stored(self, key: str) -> Document | None:
        if (entry := self.cache.get(KIND, key)) is None:
            return None
        document = Document.model_validate(entry)
        whole = all(self.cache.find_blob(picture.sha256) for picture in document.pictures)
        return document if whole else None

    def _extract(self, key: str, content: bytes, suffix: str, ocr: bool, charset: str | None) -> Document:
        if (document := self._stored(key)) is not None:  # an earlier request in the queue read the same file
            return document
        events = parse(content, suffix, self.limits, charset)
        document = self._assemble(replace_pictures(events, self.limits) if ocr else events)
        return Document.model_validate(self.cache.put(KIND, key, document.model_dump(mode="json")))

    def _assemble(self, events: list[Event]) -> Document:
        lines, unread = [], []
        pictures: list[Picture] = []
        for kind, content, part in events:
            if kind == "line":
                lines.append(content)
            elif kind == "unread":
                if content.startswith(DRAWN) and any(picture.name == part for picture in pictures):
                    continue  # the page itself is among the pictures
                lines.append(f"[unread: {part}: {content}]" if part else f"[unread: {content}]")
                unread.append(Unread(part=part, reason=content))
            else:
                lines.append(f"[picture: {part}]")
                pictures.append(self._store_picture(part, base64.b64decode(content)))
        return Document(text="\n".join(lines), pictures=tuple(pictures), unread=tuple(unread))

    def _store_picture(self, name: str, image: bytes) -> Picture:
        sha256 = self.cache.put_blob(image)
        is_png = image.startswith(b"\x89PNG")
        return Picture(name=name, sha256=sha256, media_type="image/png" if is_png else "image/jpeg")
