"""Chooses a file's reader by its content, and by its suffix only if the content does not decide."""

import re

_SIGNATURES = {
    rb"PK\x03\x04|PK\x05\x06": "archives.read_zip",
    rb"\x1f\x8b\x08|BZh\d1AY&SY|\xfd7zXZ\x00": "archives.read_compressed",
    rb".{257}ustar[\x00 ][0 ]": "archives.read_tar",
    rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "compound.read",
    rb"\s*%PDF-\d": "pdf.read",
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}": "images.read",
    rb"....ftypavif|\x00\x00\x00\x0cjP  |\x00\x00\x01\x00[^\x00]\x00...\x00": "images.read",
    rb"\x01\x00\x00\x00.{36} EMF|\xd7\xcd\xc6\x9a|VCLMTF": "binary.read_metafile",
    rb"RIFF....(WAVE|AVI )|ID3[\x02-\x04]\x00|OggS\x00|fLaC[\x00\x80]": "binary.read_media",
    rb"\x00...ftyp|\x1aE\xdf\xa3": "binary.read_media",
    rb"\s*\{\\rtf": "rtf.read",
}
_PROLOGUE = r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*"
_OPENINGS = {
    _PROLOGUE + r"<(?:!doctype html|html|head|body|table|meta)[\s>]": "markup.read_html",
    _PROLOGUE + r"<(?:!doctype svg|svg)[\s>]": "markup.read_svg",
    r"(?=(?:[^\n]+\n)*?(?:mime-version|content-transfer-encoding): )(?:from |[\w-]+: )": "mail.read",
    r'\s*\{\s*"cells":\s*\[\s*\{.*"cell_type"': "notebook.read",
}
_SUFFIXES = {
    ".html": "markup.read_html",
    ".htm": "markup.read_html",
    ".eml": "mail.read",
    ".iwa": "binary.read_iwork",
    ".ipynb": "notebook.read",
}


def suffix_of(name: str) -> str:
    found = re.search(r"\.[a-z0-9]{1,12}\Z", name.lower())
    return found[0] if found else ""


def reader_for(content: bytes, name: str) -> str:
    """Return the reader's name, as `module.function` within the package `readers`."""
    head = content[:8192]
    for signature, reader in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return reader
    if suffix_of(name) == ".pdf" and b"%PDF-" in head[:1024]:  # viewers allow junk before it
        return "pdf.read"
    opening = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1").replace("\r", "")
    for pattern, reader in _OPENINGS.items():
        if re.match(pattern, opening, re.DOTALL | re.IGNORECASE):
            return reader
    return _SUFFIXES.get(suffix_of(name), "text.read")
