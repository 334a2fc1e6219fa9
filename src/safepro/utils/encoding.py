"""The one place that decides which encoding a file's bytes are in."""

from collections.abc import Sequence

_UNICODE = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
)


def encoding_of(content: bytes, legacy: Sequence[str] = ("cp1252",)) -> str:
    """Return the name of the codec for this content, which is Unicode or one of the `legacy` encodings."""
    import chardet

    detected = chardet.detect(
        content,
        include_encodings=[*_UNICODE, *legacy],
        no_match_encoding=legacy[0],
        max_bytes=len(content) + 1,
        compat_names=False,
    )
    return detected["encoding"] or "utf-8"  # chardet names none for content that looks binary
