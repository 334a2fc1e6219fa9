"""The parts of an Office file, and the links between them."""

import posixpath
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from safepro.documents.readers.tree import SAFE_XML, Element, parse_xml
from safepro.documents.readers.word_styles import WordStyles
from safepro.documents.readers.zip_archive import Archive

_NO_CONTENT = re.compile(
    r"\[Content_Types\]\.xml|docProps/thumbnail\.\w+|.*/printerSettings\d*\.bin|.*\.(odttf|fntdata)"
)


class Link(NamedTuple):
    kind: str
    target: str
    external: bool


@dataclass
class Package(ABC):
    archive: Archive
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
                self.read_xml(part)
            else:
                self.out.embedded(self.archive.take(part), part)

    @abstractmethod
    def read_xml(self, part: str) -> None:
        """Read a part with the reader for its kind."""
