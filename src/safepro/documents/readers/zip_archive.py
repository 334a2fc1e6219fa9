"""The members of a zip file, which may be a plain archive or an Office or OpenDocument file."""

import io
import zipfile
from typing import IO

from safepro.documents.limits import MB
from safepro.documents.reading import Reading, Unreadable


class Archive:
    """A zip file's members. Each can be taken once, which shows the members that no reader asked for."""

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
            check_ratio(member.file_size, member.compress_size, self.out)
            self.out.unpack(member.file_size)
            return stream.read(member.file_size + 1)  # the bound protects memory from a false header

    def peek(self, name: str) -> bytes:
        """Return a member, whether or not it was taken, and leave it as it is."""
        member = self._zip.getinfo(name)
        check_ratio(member.file_size, member.compress_size, self.out)
        self.out.unpack(member.file_size)
        with self._zip.open(member) as stream:
            return stream.read(member.file_size + 1)

    def read_comments(self) -> None:
        for comment in [self._zip.comment, *(member.comment for member in self._zip.infolist())]:
            self.out.paragraphs(comment.decode(errors="replace"), "archive comment")


def check_ratio(size: int, packed: int, out: Reading) -> None:
    if size > max(4 * MB, packed * out.limits.compression_ratio):
        raise Unreadable(f"unpacks to over {out.limits.compression_ratio} times its size, past the limit")
