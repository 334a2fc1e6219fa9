"""Turns bytes in an unknown encoding into text."""

import json
from collections.abc import Sequence


def encoding_of(content: bytes, legacy: Sequence[str] = ("cp1252",)) -> str:
    """Return the name of the codec for this content, which is Unicode or one of the `legacy` encodings."""
    import chardet

    # chardet takes the wrong byte order for UTF-16 that has no byte-order mark and few letters. So it is
    # offered only the form of Unicode that the standard library reads from the first bytes.
    unicode = json.detect_encoding(content)
    detected = chardet.detect(
        content,
        include_encodings=["ascii", "utf-8", unicode, *legacy],
        no_match_encoding=legacy[0],
        max_bytes=len(content) + 1,
        compat_names=False,
    )
    return detected["encoding"] or unicode
