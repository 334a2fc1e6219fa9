"""Zip and tar archives, and compressed files. Nothing is ever written to disk."""

import io
import zipfile
from typing import IO

from safepro.documents.limits import MB
from safepro.documents.reading import Reading, Unreadable


class Archive:
    """A zip's members, each to be taken once, so that those that no reader asked for can be found."""

    def __init__(self, content: bytes, out: Reading) -> None:
        self.out = out
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._left: dict[str, zipfile.ZipInfo] = {}
        for index, member in enumerate(self._zip.infolist()):
            if member.file_size or not member.is_dir():
                name = member.filename
                self._left[f"{name} (entry {index + 1})" if name in self._left else name] = member

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def left(self) -> list[str]:
        return list(self._left)

    def discard(self, name: str) -> None:
        self._left.pop(name, None)

    def stream(self, name: str) -> IO[bytes]:
        """Open a member. The caller counts the bytes that it takes."""
        member = self._left.pop(name)
        self.out.count_part()
        if member.flag_bits & 1:
            raise Unreadable("encrypted")
        try:
            return self._zip.open(member)
        except NotImplementedError:
            raise Unreadable("compressed by an unknown method") from None

    def take(self, name: str) -> bytes:
        member = self._left[name]
        with self.stream(name) as stream:
            _check_ratio(member.file_size, member.compress_size, self.out)
            self.out.unpack(member.file_size)
            return stream.read(member.file_size + 1)  # a size given keeps a false header from filling memory

    def read_comments(self) -> None:
        for comment in [self._zip.comment, *(member.comment for member in self._zip.infolist())]:
            self.out.paragraphs(comment.decode(errors="replace"), "archive comment")


def read_zip(content: bytes, out: Reading) -> None:
    archive = Archive(content, out)
    if "[Content_Types].xml" in archive:
        from safepro.documents.readers import ooxml

        ooxml.read(archive)
    elif "content.xml" in archive and ("mimetype" in archive or "META-INF/manifest.xml" in archive):
        from safepro.documents.readers import opendocument

        opendocument.read(archive)
    for name in archive.left():
        with out.attempt(name):
            out.embedded(archive.take(name), name, "file")
    archive.read_comments()


def read_tar(content: bytes, out: Reading) -> None:
    import tarfile

    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
        for member in archive:
            out.count_part()
            if member.issym() or member.islnk():
                out.line(f"{member.name} -> {member.linkname}", "link")
            elif stream := archive.extractfile(member):
                with out.attempt(member.name):
                    _check_ratio(member.size, len(content), out)  # a sparse member
                    out.unpack(member.size)
                    out.embedded(stream.read(), member.name, "file")


def read_compressed(content: bytes, out: Reading) -> None:
    import bz2
    import gzip
    import lzma

    from safepro.documents.readers import read

    compression = {b"\x1f": gzip, b"B": bz2, b"\xfd": lzma}[content[:1]]
    unpacked = bytearray()
    with compression.open(io.BytesIO(content)) as stream:
        while chunk := stream.read(MB):
            out.unpack(len(chunk))
            unpacked += chunk
            _check_ratio(len(unpacked), len(content), out)
    with out.inside(""):
        read(bytes(unpacked), "", out)


def _check_ratio(size: int, packed: int, out: Reading) -> None:
    if size > max(4 * MB, packed * out.limits.compression_ratio):
        raise Unreadable(f"unpacks to over {out.limits.compression_ratio} times its size, past the limit")
