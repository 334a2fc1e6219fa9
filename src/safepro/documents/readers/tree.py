"""Turns any XML or HTML tree into lines, visiting every text node and every attribute.

A subclass only describes how its format arranges text, so an unknown element is still read. Anything that
interrupts a paragraph (a comment, a deletion, a link) is an "aside". It is written after the paragraph,
with a label, so that a judge can quote the paragraph unbroken. Words are marked with the `look` that holds
when they are added.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, Self

from lxml import etree

from safepro.documents import markings
from safepro.documents.markings import Labels, Look
from safepro.documents.readers.text import is_prose
from safepro.documents.reading import Reading, one_line

Element = Any  # lxml ships no types
SAFE_XML = {"resolve_entities": False, "no_network": True, "load_dtd": False, "huge_tree": True}
MOST_COLUMNS = 1000  # browsers cut a cell's span to this
MERGED_ABOVE = "as above"  # a cell that is merged with the one above it


@cache
def local(name: object) -> str:
    """Return a tag or attribute name without its namespace, which differs between versions of a format."""
    return name.rpartition("}")[2] if isinstance(name, str) else "#comment"


def attribute(element: Element, name: str, default: str = "") -> str:
    return next((str(value) for key, value in element.items() if local(key) == name), default)


def number(text: str | None, default: float = 0) -> float:
    """Read an attribute's number. A bad one must not cost the words around it."""
    try:
        value = float(text or "")
    except ValueError:
        return default
    return value if abs(value) < 1e15 else default


def parse_xml(content: bytes, out: Reading, part: str = "") -> Element:
    """Parse as much of the XML as possible, and report it as partly unread if it is damaged."""
    try:
        return etree.fromstring(content, etree.XMLParser(**SAFE_XML))
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        root = etree.fromstring(content, etree.XMLParser(recover=True, **SAFE_XML))
        if root is None:
            raise
        out.unread("corrupt, so read only in part", part)
        return root


@dataclass
class _Aside:
    label: str
    position: int  # how much of the paragraph came before it
    elements: list[tuple[Element, Look]] = field(default_factory=list)


class TreeReader:
    blocks: ClassVar[frozenset[str]] = frozenset()  # elements that start a new line
    rows: ClassVar[frozenset[str]] = frozenset()
    cells: ClassVar[frozenset[str]] = frozenset()
    gaps: ClassVar[frozenset[str]] = frozenset()  # elements that stand for a space
    asides: ClassVar[dict[str, str]] = {}  # element: label
    attributes: ClassVar[dict[str, str]] = {}  # "attribute" or "element attribute": label

    def __init__(self, out: Reading, label: str = "") -> None:
        self.out = out
        self.label = label
        self.look = Look()
        self._start()

    def _start(self) -> None:
        self._words: list[tuple[str, Labels]] = []
        self._word_count = 0  # pieces of the file's own text so far, as opposed to spaces and remarks
        self._written_count = 0
        self.lead = ""  # goes before the next word, if one comes, as a list's number does
        self._pending: list[_Aside | Callable[[], object]] = []
        self._noted: set[tuple[str, str]] = set()
        self._cells_seen: int | None = None  # None outside a row

    def read(self, root: Element) -> None:
        try:
            self.visit(root)
        finally:
            self.end_line()

    def visit(self, element: Element) -> None:
        name = local(element.tag)
        if name == "#comment":
            self.note("source comment", element.text or "")
        elif label := self.aside_label(element, name):
            self.set_aside(label, element)
        else:
            self.arrange(element, name)

    def aside_label(self, element: Element, name: str) -> str | None:
        return self.asides.get(name)

    def arrange(self, element: Element, name: str) -> None:
        if name in self.rows:
            outer = self._cells_seen
            self.end_line()
            self._cells_seen = 0
            self.contents(element, name)
            self.end_line()
            self._cells_seen = 0 if outer is not None else None
            for _ in range(outer or 0):  # the rest of the outer row keeps its columns
                self.next_cell()
        elif name in self.cells and self._cells_seen is not None:
            self.read_cell(element, name)
        elif name in self.blocks or name in self.cells:
            self.end_block()
            self.contents(element, name)
            self.end_block()
        else:
            if name in self.gaps:
                self.add(" ")
            self.contents(element, name)

    def read_cell(self, element: Element, name: str, columns: float = 1, merged_above: bool = False) -> None:
        """Read a cell so that the cells after it stay under their headings."""
        self.next_cell()
        before = self._word_count
        self.contents(element, name)
        if merged_above:
            self.remark(MERGED_ABOVE)
        elif self._word_count == before and (fill := markings.fill_label(self.look.fill)):
            self.remark(fill)
        for _ in range(min(int(columns), MOST_COLUMNS) - 1):
            self.next_cell(markings.MERGED)

    def next_cell(self, bar: str = " | ") -> None:
        if self._cells_seen:
            self._words.append((bar, ()))
        self._cells_seen = (self._cells_seen or 0) + 1

    @contextmanager
    def looking(self, look: Look) -> Iterator[None]:
        outer, self.look = self.look, look
        try:
            yield
        finally:
            self.look = outer

    def contents(self, element: Element, name: str) -> None:
        for key, value in element.items():
            self.read_attribute(name, key, value)
        if element.text:
            self.read_text(element.text, name)
        for child in element:
            self.visit(child)
            if child.tail:
                self.read_text(child.tail, name)

    def read_text(self, text: str, parent: str) -> None:
        self.add(text)

    def read_attribute(self, name: str, key: str, value: str) -> None:
        key = local(key)
        if label := self.attributes.get(f"{name} {key}") or self.attributes.get(key):
            self.note(label, value)
        elif is_prose(value):
            self.note(f"{name} {key}", value)

    def add(self, text: str) -> None:
        if text.strip():
            self._word_count += 1
            if self.lead:
                self._words.append((self.lead, ()))
                self.lead = ""
        self._words.append((markings.within_cell(text) if self._cells_seen else text, self.look.labels))

    def remark(self, text: str) -> None:
        """Put a note of ours in the line. A line that has only these is left out."""
        self._words.append((f" {markings.note(text)}", ()))

    def take_words(self) -> str:
        """Return the marked line so far, and start another."""
        words, self._words = self._words, []
        is_blank, self._written_count = self._word_count == self._written_count, self._word_count
        return "" if is_blank else one_line(markings.join(words))

    def note(self, label: str, text: str) -> None:
        """Put a labelled line after the current one."""
        if (text := one_line(text)) and (label, text) not in self._noted:
            self._noted.add((label, text))
            self.later(lambda: self.write(text, self._within(label)))

    def later(self, action: Callable[[], object]) -> None:
        self._pending.append(action)

    def set_aside(self, label: str, element: Element) -> None:
        last = self._pending[-1] if self._pending else None
        if not (isinstance(last, _Aside) and (last.label, last.position) == (label, len(self._words))):
            self._pending.append(last := _Aside(label, len(self._words)))
        # Adjacent elements are joined, as Word splits sentences into runs.
        last.elements.append((element, self.look))

    def end_block(self) -> None:
        if self._cells_seen is None:
            self.end_line()
        else:
            self.add(" ")

    def end_line(self) -> None:
        line, pending = self.take_words(), self._pending
        self._pending, self._noted = [], set()
        if line:
            self.write(line, self.label)
        for item in pending:
            if isinstance(item, _Aside):
                inner = self.branch(item.label)
                for element, look in item.elements:
                    inner.look = look
                    inner.arrange(element, local(element.tag))
                inner.end_line()
            else:
                item()

    def write(self, line: str, label: str) -> None:
        self.out.words(line, label)

    def branch(self, label: str) -> Self:
        inner = copy.copy(self)
        inner.label = self._within(label)
        inner._start()
        return inner

    def _within(self, label: str) -> str:
        return self.label if label in self.label.split(", ") else ", ".join(filter(None, [self.label, label]))
