"""Collects what the readers find, enforces the limits, and reports a failure as an unread part."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from safepro.documents.formats import reader_for
from safepro.documents.limits import MB, ParserLimits
from safepro.documents.markings import not_a_label, publish

DRAWN = "drawn on the page"  # starts the reason for whatever only a picture of the page would convey

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f\ufeff\ufffe\uffff]")
_SURROGATES = re.compile("[\ud800-\udfff]")


class Event(NamedTuple):
    """A line of text, a picture (its content in base64) or an unread part (its content is the reason)."""

    kind: Literal["line", "picture", "unread"]
    content: str
    part: str = ""


class Unreadable(Exception):
    """A part cannot be read. The message is the reason that the judge sees."""


class LimitReached(BaseException):
    """The whole file has reached a limit. This is not an Exception, so that no parser catches it."""


def clean(text: str) -> str:
    return publish(_SURROGATES.sub("\ufffd", _CONTROLS.sub("", text)))


def one_line(text: str) -> str:
    return " ".join(text.split())


@dataclass
class Reading:
    read_any: Callable[[bytes, str, "Reading"], None]  # reads a nested file of any format
    emit: Callable[[Event], object]
    limits: ParserLimits
    outer_charset: str | None = None
    picture_names: dict[bytes, str] = field(default_factory=dict)  # by hash, so that a logo is sent once
    child_seconds: float = 0  # the CPU time that child processes have spent on this file
    _path: list[str] = field(default_factory=list)
    _characters: int = 0
    _unpacked: int = 0
    _parts: int = 0

    @property
    def charset(self) -> str | None:
        """The encoding that a server declared. It applies only to the outermost file."""
        return None if self._path else self.outer_charset

    def line(self, text: str, label: str = "") -> None:
        text = clean(f"[{label}] {text}" if label else text)
        room = self.limits.characters - self._characters
        self._characters += len(text) + 1
        if room > 0:
            self.emit(Event("line", text[:room]))
        if len(text) > room or room <= 0:
            raise LimitReached(f"the rest is past the limit of {self.limits.characters:,} characters")

    def words(self, text: str, label: str = "") -> None:
        """Write a line that starts with the file's own words, which must not pass for a label of ours."""
        self.line(text if label else not_a_label(_CONTROLS.sub("", text)), label)

    def paragraphs(self, text: str, label: str = "") -> None:
        for line in text.splitlines():
            if line := one_line(line):
                self.words(line, label)

    def unread(self, reason: str, part: str = "") -> None:
        self.emit(Event("unread", clean(reason), self.locate(part)))

    def locate(self, part: str) -> str:
        """Return a part's path, which starts with the names of the files that contain it."""
        return clean(one_line("/".join(filter(None, [*self._path, part]))))

    def unpack(self, size: int) -> None:
        """Count bytes that come out of an archive."""
        if self._unpacked + size > self.limits.unpacked_bytes:
            raise Unreadable(f"past the limit of {self.limits.unpacked_bytes // MB} MB unpacked")
        self._unpacked += size

    def check_depth(self) -> None:
        if len(self._path) > self.limits.depth:
            raise Unreadable(f"past the limit of {self.limits.depth} files within files")

    def count_part(self) -> int:
        """Count a part against the limit, and return a number that can serve as its name."""
        self._parts += 1
        if self._parts > self.limits.parts:
            raise LimitReached(f"the rest is past the limit of {self.limits.parts:,} parts")
        return self._parts

    @contextmanager
    def attempt(self, part: str = "") -> Iterator[None]:
        """If the block fails, report the part as unread and continue after the block."""
        try:
            yield
        except ImportError:
            raise  # the installation is at fault, not the file
        except Unreadable as error:
            self.unread(str(error), part)
        except MemoryError:
            self.unread(f"past the limit of {self.limits.memory_bytes // MB} MB of memory", part)
        except RecursionError:
            self.unread("nested too deeply", part)
        except Exception:  # a parser's message may hold memory addresses that vary, so it is left out
            self.unread("corrupt", part)

    @contextmanager
    def counting_children(self) -> Iterator[None]:
        """Add the CPU time of the child processes that end within the block to `child_seconds`."""
        before = sum(os.times()[2:4])
        try:
            yield
        finally:
            self.child_seconds += sum(os.times()[2:4]) - before

    @contextmanager
    def inside(self, part: str) -> Iterator[None]:
        self._path.append(part)
        try:
            with self.attempt():
                yield
        finally:
            self._path.pop()

    def read_nested(self, content: bytes, part: str, name: str = "") -> None:
        """Read a file inside this one, with no lines that mark where it starts and ends."""
        with self.inside(part):
            self.read_any(content, name, self)

    def embedded(self, content: bytes, name: str, label: str = "embedded file") -> None:
        """Read a file inside this one, between two lines that name it."""
        if reader_for(content, name) == "images.read":  # a picture has its own marker line
            self.read_nested(content, name, name)
            return
        self.line(f"[{label}: {one_line(name)}]")
        self.read_nested(content, name, name)
        self.line(f"[end of {one_line(name)}]")
