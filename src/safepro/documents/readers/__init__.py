"""One reader for each file format. A reader is imported on first use, because parsers are slow to import."""

from collections.abc import Callable
from importlib import import_module

from safepro.documents.formats import reader_for
from safepro.documents.limits import ParserLimits
from safepro.documents.readers import text
from safepro.documents.reading import Event, LimitReached, Reading, Unreadable


def read_file(
    content: bytes,
    name: str,
    emit: Callable[[Event], object],
    limits: ParserLimits,
    charset: str | None,
    reader: str | None = None,
) -> None:
    """Read a file and all the files inside it. A part that cannot be read is emitted as unread.

    `reader` replaces the one that the file's content would choose.
    """
    out = Reading(_read_any, emit, limits, charset)
    try:
        with out.attempt():
            _read_any(content, name, out, reader)
    except LimitReached as limit:
        out.unread(str(limit))


def _read_any(content: bytes, name: str, out: Reading, reader: str | None = None) -> None:
    out.check_depth()
    module, function = (reader or reader_for(content, name)).split(".")
    try:
        getattr(import_module(f"{__name__}.{module}"), function)(content, out)
    except (Unreadable, ImportError, MemoryError):
        raise
    except Exception:
        if text.is_utf8(content) and b"\0" not in content:  # plain text is still worth showing as it is
            text.read(content, out)
        raise
