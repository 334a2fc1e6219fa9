"""A fetched page, and the file name that tells a reader what kind of file it is."""

import mimetypes
import re
from dataclasses import dataclass
from email.message import Message
from pathlib import PurePosixPath
from typing import Self
from urllib.parse import unquote, urlsplit

from safepro.utils.base import Record

UNKNOWN = "application/octet-stream"
# Servers send these types for any file that they do not recognise, so the URL's suffix is preferred.
GENERIC_TYPES = {UNKNOWN: ".bin", "text/plain": ".txt", "application/zip": ".zip"}
OFFICE = "application/vnd.openxmlformats-officedocument"
# For these types, Python's table has no suffix or an unusual one.
SUFFIXES = {
    f"{OFFICE}.presentationml.presentation": ".pptx",
    f"{OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"{OFFICE}.wordprocessingml.document": ".docx",
    "application/atom+xml": ".xml",
    "application/rss+xml": ".xml",
    "application/xhtml+xml": ".html",
    "application/xml": ".xml",
    "image/webp": ".webp",
    "text/markdown": ".md",
}


@dataclass(frozen=True)
class Body:
    url: str
    content_type: str
    content: bytes
    cut: bool


class Page(Record):
    url: str  # after redirects
    media_type: str
    charset: str | None  # as the server declared it
    file_name: str  # safe as a path, with a suffix that fits the content
    sha256: str  # of the content, which is a blob in the cache
    size: int
    cut: bool  # the page was cut off at the size limit
    date: str

    @classmethod
    def of(cls, body: Body, *, sha256: str, date: str) -> Self:
        header = Message()
        header["content-type"] = body.content_type if "/" in body.content_type else UNKNOWN
        media_type = header.get_content_type()
        return cls(
            url=body.url,
            media_type=media_type,
            charset=header.get_content_charset(),
            file_name=file_name(body.url, media_type, body.content),
            sha256=sha256,
            size=len(body.content),
            cut=body.cut,
            date=date,
        )


def file_name(url: str, media_type: str, content: bytes) -> str:
    last = unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2]
    name = PurePosixPath(re.sub(r"[^\w.-]+", "_", last, flags=re.ASCII).strip("._-"))
    own = name.suffix.lower() if re.fullmatch(r"\.[A-Za-z][A-Za-z0-9]{0,5}", name.suffix) else ""
    stem = (name.stem if own else name.name)[:80] or "page"
    return stem + (_suffix(media_type, content) or own or GENERIC_TYPES.get(media_type, ".bin"))


def _suffix(media_type: str, content: bytes) -> str | None:
    if content.startswith(b"%PDF-"):
        return ".pdf"
    if media_type == UNKNOWN and re.match(rb"\s*<(!doctype html|html)", content, re.IGNORECASE):
        return ".html"
    if media_type in GENERIC_TYPES:
        return None
    # A new MimeTypes object is used, because the module's shared table depends on /etc/mime.types.
    return SUFFIXES.get(media_type) or mimetypes.MimeTypes().guess_extension(media_type)
