"""Zip and tar archives, and compressed files. Nothing is ever written to disk."""

import io

from safepro.documents.limits import MB
from safepro.documents.readers.zip_archive import Archive, check_ratio
from safepro.documents.reading import Reading


def read_zip(content: bytes, out: Reading) -> None:
    archive = Archive(content, out)
    if "[Content_Types].xml" in archive:
        from safepro.documents.readers import ooxml, workbook

        ooxml.read(archive, workbook.read_sheets)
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
                    check_ratio(
                        member.size, len(content), out
                    )  # a sparse member can be larger than its archive
                    out.unpack(member.size)
                    out.embedded(stream.read(), member.name, "file")


def read_compressed(content: bytes, out: Reading) -> None:
    import bz2
    import gzip
    import lzma

    compression = {b"\x1f": gzip, b"B": bz2, b"\xfd": lzma}[content[:1]]
    unpacked = bytearray()
    with compression.open(io.BytesIO(content)) as stream:
        while chunk := stream.read(MB):
            out.unpack(len(chunk))
            unpacked += chunk
            check_ratio(len(unpacked), len(content), out)
    out.read_nested(bytes(unpacked), "")
