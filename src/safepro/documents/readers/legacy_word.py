"""Reads a Word 97-2003 file ([MS-DOC]). One piece table holds its "stories": body, footnotes and so on."""

import re
import struct

from safepro.documents.reading import Reading, Unreadable

_STORIES = ["", "footnote", "header or footer", "macro", "comment", "endnote", "text box", "text box"]
_FIELD_CODE = re.compile("\x13([^\x13\x14\x15]*)[\x14\x15]")
_WORD_97, _ENCRYPTED, _SECOND_TABLE, _NARROW = 0xC1, 0x0100, 0x0200, 0x4000_0000


def read(streams: dict[str, bytes], out: Reading) -> None:
    document = streams["WordDocument"]
    version, flags = struct.unpack_from("<2xH6xH", document)
    if flags & _ENCRYPTED:
        raise Unreadable("encrypted")
    if version < _WORD_97 - 1:
        raise Unreadable("from a version of Word before 97")
    units = _text(document, streams["1Table" if flags & _SECOND_TABLE else "0Table"])
    lengths = [*struct.unpack_from("<8I", document, 0x4C), len(units)]
    position = 0
    for label, length in zip([*_STORIES, "other text"], lengths, strict=True):
        story = units[position : position + 2 * length].decode("utf-16-le", "replace")
        position += 2 * length
        story = (
            story.replace("\x07\x07", "\r").replace("\x07", " | ").replace("\x1e", "-").replace("\x1f", "")
        )
        for paragraph in story.split("\r"):
            out.paragraphs(re.sub("[\x00-\x08\x13-\x15]", "", _FIELD_CODE.sub("", paragraph)), label)
            for code in _FIELD_CODE.findall(paragraph):
                out.paragraphs(code, "field")


def _text(document: bytes, table: bytes) -> bytes:
    """Return the text of all the stories as UTF-16, because their lengths are given in UTF-16 units."""
    (position,) = struct.unpack_from("<I", document, 0x01A2)
    while table[position] == 1:  # formatting that precedes the pieces
        position += 3 + struct.unpack_from("<H", table, position + 1)[0]
    count = (struct.unpack_from("<I", table, position + 1)[0] - 4) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", table, position + 5)
    pieces = []
    for index in range(count):
        (offset,) = struct.unpack_from("<2xI", table, position + 5 + 4 * (count + 1) + 8 * index)
        length = bounds[index + 1] - bounds[index]
        if offset & _NARROW:
            start = (offset - _NARROW) // 2
            pieces.append(document[start : start + length].decode("cp1252", "replace").encode("utf-16-le"))
        else:
            pieces.append(document[offset : offset + 2 * length])
    return b"".join(pieces)
