"""What was read from one file."""

from typing import Literal

from safepro.utils.base import Record


class Picture(Record):
    """A cache blob, at a size that providers accept. The text has `[picture: <name>]` in its place."""

    name: str
    sha256: str
    media_type: Literal["image/png", "image/jpeg"]


class Unread(Record):
    part: str  # "" for the whole file, or for all that follows the text
    reason: str


class Document(Record):
    text: str
    pictures: tuple[Picture, ...] = ()
    unread: tuple[Unread, ...] = ()
