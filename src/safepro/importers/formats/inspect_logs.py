"""Takes the samples out of an Inspect AI log: a `.json` file, or an `.eval` archive in either layout."""

import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import zstandard

from safepro.importers.json_files import TOO_LARGE
from safepro.utils.base import Json
from safepro.utils.errors import SafeproError
from safepro.utils.loose_json import as_list, dig
from safepro.utils.text import MAX_FILE_BYTES, parse_json

_ZSTANDARD = 93  # the compression method that `zipfile` lacks before Python 3.14
_SAMPLE = re.compile(r"(samples/.*_epoch_\d+)(\.json|/sample\.json)")
_CHUNK = re.compile(r"(.*/(?:messages|events|attachments))/(\d+)\.json")


def is_log(value: Any) -> bool:
    return isinstance(dig(value, "eval"), dict) and "version" in value


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def log_samples(log: Json) -> Iterator[Json]:
    for sample in as_list(log.get("samples"), "samples"):
        yield sample | {"eval": log["eval"]}


def archive_samples(path: Path) -> Iterator[Json]:
    try:
        with path.open("rb") as file, ZipFile(file) as archive:
            yield from _EvalArchive(file, archive).samples()
    except (BadZipFile, zlib.error, zstandard.ZstdError, struct.error, EOFError, RuntimeError) as error:
        raise SafeproError(f"the archive is damaged or incomplete ({error}). Copy it again.") from error


class _EvalArchive:
    def __init__(self, file: IO[bytes], archive: ZipFile) -> None:
        self._file, self._archive = file, archive
        # A sample that was logged again is in the archive twice, and the later one counts.
        self._members = {member.filename: member for member in archive.infolist()}
        self._chunks: dict[str, dict[int, str]] = {}
        for chunk in filter(None, map(_CHUNK.fullmatch, self._members)):
            self._chunks.setdefault(chunk[1], {})[int(chunk[2])] = chunk[0]
        self._room = MAX_FILE_BYTES

    def samples(self) -> Iterator[Json]:
        header = self._json("header.json") or self._json("_journal/start.json")
        for found in filter(None, map(_SAMPLE.fullmatch, sorted(self._members))):
            self._room = MAX_FILE_BYTES
            sample = self._json(found[0]) | {"eval": dig(header, "eval")}
            yield sample if found[2] == ".json" else sample | self._chunked(found[1], sample)

    def _chunked(self, prefix: str, shell: Json) -> Json:
        pool, attachments = self._sequence(f"{prefix}/messages"), self._sequence(f"{prefix}/attachments")
        return {
            "messages": [message for start, end in shell["message_refs"] for message in pool[start:end]],
            "message_pool": pool,
            "events": self._sequence(f"{prefix}/events"),
            "attachments": {str(index): content for index, content in enumerate(attachments)},
            "metadata": self._json(f"{prefix}/metadata.json"),
        }

    def _sequence(self, prefix: str) -> list[Any]:
        items: list[Any] = []
        for start, name in sorted(self._chunks.get(prefix, {}).items()):
            if start != len(items):
                raise BadZipFile(f"a part before {name} is missing")
            items += self._json(name)
        return items

    def _json(self, name: str) -> Any:
        if (member := self._members.get(name)) is None:
            return None
        self._room -= member.file_size
        if self._room < 0:
            raise SafeproError(f"{name} is {TOO_LARGE}. Remove that sample from the log.")
        if member.compress_type == _ZSTANDARD:
            return parse_json(self._unpack(member))
        with self._archive.open(member) as packed:
            return parse_json(packed.read(member.file_size))

    def _unpack(self, member: ZipInfo) -> bytes:
        self._file.seek(member.header_offset + 26)  # the lengths of the name and the extra field are here
        self._file.seek(sum(struct.unpack("<HH", self._file.read(4))), 1)
        packed = self._file.read(member.compress_size)
        reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        content = reader.read(member.file_size)
        if zlib.crc32(content) != member.CRC:
            raise BadZipFile(f"{member.filename} fails its checksum")
        return content
