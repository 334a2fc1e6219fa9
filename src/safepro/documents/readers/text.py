"""Plain text in any common encoding."""

import re

from safepro.documents.reading import Reading, Unreadable
from safepro.utils.encoding import encoding_of

_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f\x7f-\x9f\ufffd]")
_SAMPLE = 65_536
_COMMON_ENCODINGS = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "koi8-r"),
    *("cp932", "euc-jp", "iso-2022-jp", "gb18030", "big5", "cp949"),
]
# Web pages and emails often declare one of these encodings and use its Windows superset.
_SUPERSETS = {"iso8859-1": "cp1252", "shift_jis_2004": "cp932", "euc_kr": "cp949"}


def read(content: bytes, out: Reading) -> None:
    write(decode(content, out.charset), out)


def write(text: str, out: Reading) -> None:
    """Write the text with its own line breaks and indentation."""
    if text:
        out.words(re.sub("\r\n?|[\x0b\x0c]", "\n", text).removesuffix("\n"))


def decode(content: bytes, declared: str | None = None) -> str:
    """Decode a file. A legacy encoding that a server or a header `declared` replaces the common ones."""
    from chardet.registry import lookup_encoding

    name = lookup_encoding(declared or "") or "ascii"
    legacy = _COMMON_ENCODINGS if name.startswith(("ascii", "utf")) else [_SUPERSETS.get(name, name)]
    text = content.decode(encoding_of(content, legacy), errors="replace")
    if len(_NOT_TEXT.findall(text[:_SAMPLE])) > 2 + len(text[:_SAMPLE]) / 20:
        raise Unreadable("not a kind of file that can be read")
    return text


def is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def is_prose(text: str) -> bool:
    """Return whether a string, such as an attribute's value, looks like a sentence that a person wrote."""
    if text.count(" ") < 3:
        return False
    words = [word for word in text.split() if re.fullmatch(r"[^\W\d_]{2,}[.,:;!?]?", word)]
    # Names of fonts, styles and shapes are in title case.
    return len(words) >= 4 and sum(not word.istitle() for word in words) >= 3
