"""Where readers put what they find. It keeps the limits, and turns a reader's failure into an unread part."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from safepro.documents.formats import reader_for
from safepro.documents.limits import MB, ParserLimits

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f\ufeff\ufffe\uffff]")
_SURROGATES = re.compile("[\ud800-\udfff]")


class Event(NamedTuple):
    """A line of text, a picture (its content in base64) or an unread part (its content is the reason)."""

    kind: Literal["line", "picture", "unread"]
    content: str
    part: str = ""


class Unreadable(Exception):
    """A part cannot be read. The message is the reason that the judge sees."""


class Exhausted(BaseException):
    """The whole file has used up a limit. Not an Exception, so that no parser swallows it."""


def clean(text: str) -> str:
    return _SURROGATES.sub("\ufffd", _CONTROLS.sub("", text))


def one_line(text: str) -> str:
    return " ".join(text.split())


@dataclass
class Reading:
    read_any: Callable[[bytes, str, "Reading"], None]  # reads a nested file of any format
    emit: Callable[[Event], object]
    limits: ParserLimits
    outer_charset: str | None = None
    picture_names: dict[bytes, str] = field(default_factory=dict)  # by hash, so that a logo is sent once
    _path: list[str] = field(default_factory=list)
    _characters: int = 0
    _unpacked: int = 0
    _parts: int = 0

    @property
    def charset(self) -> str | None:
        """What a server declared, which says nothing of the files inside this one."""
        return None if self._path else self.outer_charset

    def line(self, text: str, label: str = "") -> None:
        text = clean(f"[{label}] {text}" if label else text)
        room = self.limits.characters - self._characters
        self._characters += len(text) + 1
        if room > 0:
            self.emit(Event("line", text[:room]))
        if len(text) > room or room <= 0:
            raise Exhausted(f"the rest is past the limit of {self.limits.characters:,} characters")

    def paragraphs(self, text: str, label: str = "") -> None:
        for line in text.splitlines():
            if line := one_line(line):
                self.line(line, label)

    def unread(self, reason: str, part: str = "") -> None:
        self.emit(Event("unread", clean(reason), self.locate(part)))

    def locate(self, part: str) -> str:
        """A part's name, after those of the files that hold it."""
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
        """Count a part, and give it a number to go by if it has no name."""
        self._parts += 1
        if self._parts > self.limits.parts:
            raise Exhausted(f"the rest is past the limit of {self.limits.parts:,} parts")
        return self._parts

    @contextmanager
    def attempt(self, part: str = "") -> Iterator[None]:
        """If the block fails, name the part as unread and go on with the next."""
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
        except Exception:  # parsers raise anything, and their messages hold addresses that vary
            self.unread("corrupt", part)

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
