"""What cannot be read is named, with its reason, and the rest is still read."""

import gzip
import random
import struct
import zlib

import pytest

from safepro.documents.limits import MB
from tests.documents.files import compound, edited, excel, open_document, pdf, picture, unzipped, word, zipped

SHEET = "xl/worksheets/sheet1.xml"
UNKNOWN = "not a kind of file that can be read"
BOMB = "unpacks to over 200 times its size, past the limit"


def reasons(document):
    for gap in document.unread:
        assert f"{gap.reason}]" in document.text
    return [(gap.part, gap.reason) for gap in document.unread]


def locked_zip():
    content = bytearray(zipped({"a.txt": "secret"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


def vast_png():
    content = picture("x")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


FILES = {
    "cut.docx": (lambda: word("Memo")[:9000], "corrupt"),
    "cut.pdf": (lambda: pdf("Memo")[:300], "corrupt"),
    "cut.png": (lambda: picture("Memo")[:900], "corrupt"),
    "cut.gz": (lambda: gzip.compress(b"Memo" * 99)[:20], "corrupt"),
    "cut.eml": (lambda: b"Content-Transfer-Encoding: base64\n\nTWVtb", "corrupt"),
    "locked.pdf": (lambda: pdf("Memo", encrypt="password"), "encrypted"),
    "locked.zip": (locked_zip, "encrypted"),
    "locked.docx": (lambda: compound("EncryptedPackage", b"\x99" * 99), "encrypted"),
    "locked.doc": (lambda: compound("WordDocument", struct.pack("<2H6xH", 0xA5EC, 0xC1, 0x100)), "encrypted"),
    "locked.xls": (lambda: compound("Workbook", struct.pack("<3H", 0x2F, 2, 0)), "encrypted"),
    "locked.odt": (lambda: open_document("", **{"META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
    "noise.txt": (lambda: random.Random(0).randbytes(5000), UNKNOWN),
    "little noise.bin": (lambda: random.Random(0).randbytes(64), UNKNOWN),
    "zeros.bin": (lambda: bytes(5000), UNKNOWN),
    "numbers.bin": (lambda: struct.pack("<500I", *range(500)), UNKNOWN),
    "call.wav": (lambda: b"RIFF\0\0\0\0WAVEfmt ", "audio, video or a HEIC picture, which cannot be read"),
    "bomb.gz": (lambda: gzip.compress(bytes(20 * MB)), BOMB),
    "bomb.zip": (lambda: zipped({"a.txt": bytes(20 * MB)}), BOMB),
    "vast.png": (vast_png, "past the limit of 100,000,000 pixels"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_cannot_be_read_is_named_with_the_reason(extract, name):
    build, reason = FILES[name]
    assert [why for _, why in reasons(extract(build(), name))] == [reason]


def test_a_bad_member_hides_none_of_the_others(extract):
    document = extract(zipped({"a.docx": word("x")[:900], "b.zip": locked_zip(), "c.txt": "Read"}), "a.zip")
    assert reasons(document) == [("a.docx", "corrupt"), ("b.zip/a.txt", "encrypted")]
    assert "\nRead\n" in document.text


def test_a_damaged_part_is_read_as_far_as_it_goes(extract):
    document = extract(edited(word("Memo"), "word/document.xml", "</w:body>", "<"), "a.docx")
    assert reasons(document) == [("word/document.xml", "corrupt, so read only in part")]
    assert "Memo" in document.text


def test_a_missing_sheet_is_named(extract):
    parts = unzipped(excel([1]))
    del parts[SHEET]
    assert reasons(extract(zipped(parts), "a.xlsx")) == [(SHEET, "missing from the file")]


@pytest.mark.parametrize("text", ["%PDF-1.4\nReturns are guaranteed", "GIF89a is what it starts with"])
def test_text_that_only_starts_like_another_format_is_still_shown(extract, text):
    assert text in extract(text.encode(), "a.txt").text


def test_a_million_rows_are_streamed_as_far_as_the_limit(extract):
    rows = "<row><c><v>1</v></c></row>" * 1_000_000
    content = edited(excel(["Header"]), SHEET, "</sheetData>", f"{rows}</sheetData>")
    document = extract(content, "a.xlsx", memory_bytes=200 * MB)
    assert reasons(document) == [("sheet Sheet", "row 100,001 and later are past the limit of 100,000 rows")]
    assert "\nA100000: 1\n" in document.text


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"file_bytes": 0}, "past the limit of 0 MB a file"),
        ({"unpacked_bytes": 0}, "past the limit of 0 MB unpacked"),
        ({"parts": 2}, "the rest is past the limit of 2 parts"),
        ({"depth": 1}, "past the limit of 1 files within files"),
        ({"characters": 20}, "the rest is past the limit of 20 characters"),
        ({"pictures": 1}, "past the limit of 1 pictures"),
    ],
)
def test_each_limit_is_stated(extract, limit, reason):
    content = zipped({"inner.zip": zipped({"a.png": picture("a"), "b.png": picture("b")})})
    assert {why for _, why in reasons(extract(content, "a.zip", **limit))} == {reason}


@pytest.mark.parametrize(
    ("limit", "reason"),
    [({"memory_bytes": 200 * MB}, "200 MB of memory"), ({"cpu_seconds": 1}, "1 s of CPU time")],
)
def test_a_costly_file_is_stopped_and_what_came_before_is_kept(extract, limit, reason):
    costly = edited(word("x"), "word/document.xml", "<w:p>", "<w:p/>" * 3_000_000 + "<w:p>")
    document = extract(zipped({"a.txt": "Before", "b": costly}), "a.zip", compression_ratio=10**6, **limit)
    assert reason in reasons(document)[0][1]
    assert "\nBefore\n" in document.text
    assert extract(word("The next file"), "a.docx").text == "The next file"


def test_entities_neither_read_local_files_nor_multiply(extract, tmp_path):
    (secret := tmp_path / "key").write_text("sk-secret")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    prologue = f'<!DOCTYPE d [<!ENTITY key SYSTEM "{secret.as_uri()}"><!ENTITY e0 "ha">{laughs}]><w:document'
    content = edited(word("Memo HERE"), "word/document.xml", "<w:document", prologue)
    text = extract(edited(content, "word/document.xml", "HERE", "&key;&e9;"), "a.docx").text
    assert "Memo" in text
    assert "sk-secret" not in text
    assert "haha" not in text


def test_a_damaged_file_never_raises_an_error(extract):
    chance = random.Random(0)
    for content in [excel(["a", "=1"]), pdf("Memo"), picture("Memo"), compound("Workbook", b"\x09\x08")]:
        for _ in range(10):
            damaged = bytearray(content)
            for _ in range(8):
                damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            assert extract(bytes(damaged), "a").text
