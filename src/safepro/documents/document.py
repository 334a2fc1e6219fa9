"""What was read from one file."""

from typing import Literal

from safepro.utils.base import Record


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
