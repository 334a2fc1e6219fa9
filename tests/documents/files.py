"""Builds the files that the tests read."""

import io
import struct
import zipfile

import docx
import openpyxl
from PIL import Image, ImageDraw, ImageFont
from reportlab.pdfgen.canvas import Canvas


def saved(document, *arguments, **options):
    buffer = io.BytesIO()
    document.save(buffer, *arguments, **options)
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited(content, part, old, new):
    members = unzipped(content)
    assert old.encode() in members[part]
    return zipped(members | {part: members[part].replace(old.encode(), new.encode(), 1)})


def word(text):
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document)


def excel(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book)


def pdf(text, draw=None, **options):
    canvas = Canvas(None, **options)
    canvas.drawString(72, 720, text)
    if draw:
        draw(canvas)
    return canvas.getpdfdata()


def picture(text, kind="PNG", size=(640, 480), **options):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((20, 40), text, "black", ImageFont.load_default(32))
    return saved(image, kind, **options)


def open_document(body, styles="", **more):
    prefixes = ["office", "text", "table", "draw", "style", "dc"]
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in prefixes)
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body>{body}</office:body></office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument", "content.xml": content, **more})


def compound(name, stream):
    """The container of doc and xls files and of encrypted Office files ([MS-CFB]), with one stream."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, child, start, size):
        title = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", title, len(title), kind, 1, free, free, child, start, size)

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    table = struct.pack("<10I", 0xFFFFFFFD, end, *range(3, 10), end)
    directory = entry("Root Entry", 5, 1, end, 0) + entry(name, 2, free, 2, 4096)
    sectors = [header.ljust(512, b"\xff"), table.ljust(512, b"\xff"), directory.ljust(512, b"\0")]
    return b"".join([*sectors, stream.ljust(4096, b"\0")])
