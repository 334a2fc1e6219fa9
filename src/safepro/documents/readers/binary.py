"""Finds the sentences and pictures in binary data whose layout is not parsed."""

import re
from collections.abc import Iterator

from safepro.documents.readers.text import is_prose
from safepro.documents.reading import Reading, one_line

_NARROW = re.compile(rb"[\x20-\x7e\x91-\x97\xc0-\xfe]{12,}")
_WIDE = re.compile(rb"(?:[\x20-\x7e\xa0-\xff]\x00|[\x00-\xff][\x01\x03\x04]|[\x13-\x26]\x20){12,}")
_PICTURE = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff[\xe0\xe1\xdb\xee]")
_JPEG_END = re.compile(rb"\xff\xda.*?\xff\xd9", re.DOTALL)


def sentences(content: bytes) -> Iterator[str]:
    for pattern, encoding in [(_NARROW, "cp1252"), (_WIDE, "utf-16-le")]:
        for run in pattern.findall(content):
            if is_prose(text := one_line(run.decode(encoding, "replace"))):
                yield text


def read_pictures(content: bytes, out: Reading) -> None:
    """Read the complete PNG and JPEG files that are contained in the data."""
    position = 0
    while start := _PICTURE.search(content, position):
        position = max(start.end(), _picture_end(content, start.start()))
        out.embedded(content[start.start() : position], f"picture {out.count_part()}")


def _picture_end(content: bytes, start: int) -> int:
    if content[start] == 0x89:
        return content.find(b"IEND", start) + 8
    position = start + 2
    while content[position : position + 1] == b"\xff" and content[position + 1 : position + 2] != b"\xda":
        position += 2 + int.from_bytes(content[position + 2 : position + 4])  # a header may hold a thumbnail
    end = _JPEG_END.search(content, position)
    return end.end() if end else start


def read_metafile(content: bytes, out: Reading) -> None:
    for text in dict.fromkeys(sentences(content)):
        out.words(text)
    out.unread("only the sentences in a vector drawing are read", "shapes")


def read_media(content: bytes, out: Reading) -> None:
    out.unread("audio, video or a HEIC picture, which cannot be read")


def read_iwork(content: bytes, out: Reading) -> None:
    out.unread("Apple iWork data, which cannot be read")
