"""Reads the text records of a ppt file ([MS-PPT]), in the order in which they are stored."""

import struct
import zlib

from safepro.documents.readers import properties
from safepro.documents.reading import Reading

_NARROW_TEXT, _WIDE_TEXT, _STRING, _OBJECT = 0x0FA8, 0x0FA0, 0x0FBA, 0x1011
_SLIDE, _OUTLINE_ENTRY = 0x03EE, 0x03F3  # older files keep each slide's title and body in an outline
_TAG_DATA = 0x138B  # not flagged as a container, but holds records such as comments
_LABELS = {0x03F0: "notes", 0x03F8: "template", 0x0FC9: "template", 0x0FD7: "link", 0x2EE0: "comment"}
_LABELS |= {0x0FD9: "header or footer", 0x2EE4: "commenter"}


def read(content: bytes, out: Reading) -> None:
    position, starts_slide = 0, False
    labels: list[tuple[int, str]] = []  # of the records that are open, each with its end
    emitted: set[tuple[str, str]] = set()
    while position + 8 <= len(content):
        labels = [(end, label) for end, label in labels if end > position]
        options, kind, size = struct.unpack_from("<HHI", content, position)
        position += 8
        starts_slide = starts_slide or kind in {_SLIDE, _OUTLINE_ENTRY}
        if options & 0xF == 0xF or (kind == _TAG_DATA and _holds_records(content, position, size)):
            labels += [(position + size, _LABELS[kind])] if kind in _LABELS else []
            continue  # this record only contains others, which follow it
        body, label = content[position : position + size], labels[-1][1] if labels else ""
        position += size
        if kind in {_NARROW_TEXT, _WIDE_TEXT, _STRING}:
            for line in body.decode(
                "latin-1" if kind == _NARROW_TEXT else "utf-16-le", "replace"
            ).splitlines():
                is_routine = line.startswith("___PPT") or properties.TEMPLATE_PROMPT.fullmatch(line)
                if is_routine or not line.strip() or (label, line) in emitted:
                    continue
                if label in {"template", "link", "header or footer"}:
                    emitted.add((label, line))
                elif starts_slide and not label:
                    out.line("[slide]")
                    starts_slide = False
                out.paragraphs(line, label)
        elif kind == _OBJECT:
            with out.attempt(name := f"object {out.count_part()}"):
                if options >> 4:  # the object is compressed, and starts with its size
                    out.unpack(size := int.from_bytes(body[:4], "little"))
                    body = zlib.decompressobj().decompress(body[4:], size + 1)
                out.embedded(body, name)


def _holds_records(content: bytes, position: int, size: int) -> bool:
    end = min(position + size, len(content))
    while position + 8 <= end:
        position += 8 + int.from_bytes(content[position + 4 : position + 8], "little")
    return position == end
