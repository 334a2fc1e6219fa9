"""Turns a command's raw output into text of a bounded length."""

import re

BYTES_PER_CHARACTER = 4  # at most, in UTF-8
BINARY_CHARS = 400
NOT_TEXT = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f\x7f\ufffd]")


def render(head: bytes, tail: bytes, size: int, max_chars: int) -> str:
    """Decode output of `size` bytes, of which only `head` and `tail` were kept, and mark what is left out."""
    whole = len(head) + len(tail) == size
    text, unreadable = NOT_TEXT.subn("\ufffd", (head + tail).decode(errors="replace"))
    binary = unreadable > max(BINARY_CHARS // 10, len(text) // 4)
    if binary:
        max_chars = min(max_chars, BINARY_CHARS)
    if whole and len(text) <= max_chars:
        return text + (f"\n[binary output: {size:,} bytes]" if binary else "")
    start, end = text[: max_chars - max_chars // 2], text[len(text) - max_chars // 2 :]
    return f"{start}\n[... {'binary ' if binary else ''}output cut here: {size:,} bytes in all ...]\n{end}"


def with_notices(text: str, notices: list[str]) -> str:
    if notices and text and not text.endswith("\n"):
        text += "\n"
    return text + "".join(f"[{notice}]\n" for notice in notices)
