"""Plain text in any common encoding."""

import codecs
import re

from safepro.documents.reading import Reading, Unreadable

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f\ufffd]")
_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
_SAMPLE = 65_536
_COMMON_ENCODINGS = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "koi8_r"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949", "utf_16_le", "utf_16_be"),
]


def read(content: bytes, out: Reading) -> None:
    write(decode(content, out.charset), out)


def write(text: str, out: Reading) -> None:
    """Keep the text's own lines and indentation."""
    if text:
        out.line(re.sub("\r\n?|[\x0b\x0c]", "\n", text).removesuffix("\n"))


def decode(content: bytes, declared: str | None = None) -> str:
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    encoding = encoding or _believed(declared, content) or _guess_encoding(content)
    text = content.decode(encoding, errors="replace")
    if len(_NOT_TEXT.findall(text[:_SAMPLE])) > 2 + len(text[:_SAMPLE]) / 20:
        raise Unreadable("not a kind of file that can be read")
    return text


def _believed(declared: str | None, content: bytes) -> str | None:
    """The declared encoding, unless the bytes contradict it. UTF-8 is always judged by the bytes."""
    try:
        encoding = codecs.lookup(declared or "").name
        encoding = _SUPERSETS.get(encoding, encoding)
        content[:1].decode(encoding, "ignore")  # some codecs are not for text
        codecs.getincrementaldecoder(encoding)().decode(content)  # a download may end within a character
    except (LookupError, ValueError):
        return None
    if encoding.startswith(("utf-16", "utf-32")):
        return encoding if b"\0" in content else None
    return None if encoding == "utf-8" or (is_utf8(content) and not content.isascii()) else encoding


def is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def _guess_encoding(content: bytes) -> str:
    sample = content[:_SAMPLE]
    for encoding, units in [("utf-32-le", rb"(?:[^\0].\0\0)+"), ("utf-32-be", rb"(?:\0\0.[^\0])+")]:
        if re.fullmatch(units, sample[:16], re.DOTALL):
            return encoding
    if b"\x1b$B" in sample and sample.isascii():
        return "iso2022_jp"
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 16 and min(even, odd) < max(even, odd) / 16:
        return "utf-16-le" if odd > even else "utf-16-be"
    as_utf8 = content.decode(errors="ignore")
    valid = len(as_utf8.encode())
    if len(content) - valid <= (valid - len(as_utf8)) / 4:  # UTF-8, perhaps with a few broken characters
        return "utf-8"
    # Detectors misjudge Western text with few accents, where bytes above ASCII stand alone or in pairs.
    runs = re.findall(rb"[\x80-\xff]+", content[: 16 * _SAMPLE])
    sparse = sum(map(len, runs)) <= min(1.3 * len(runs) + 1, len(content) / 4 + 1)
    if sparse and not re.search(rb"[\x81\x8d\x8f\x90\x9d]|[a-z][\xb3\xb9\xbf][a-z]", sample):
        return "cp1252"
    japanese = sample.decode("euc_jp", "replace")  # which detectors take for Korean when it is short
    if "\ufffd" not in japanese[:-1] and len(re.findall("[ぁ-ヶ]", japanese)) > sum(map(len, runs)) / 8:
        return "euc_jp"

    from charset_normalizer import from_bytes

    best = from_bytes(content, cp_isolation=_COMMON_ENCODINGS).best()
    return best.encoding if best else "cp1252" if sparse else "utf-8"


def is_prose(text: str) -> bool:
    """Whether a string in a place meant for settings looks like something that a person wrote."""
    if text.count(" ") < 3:
        return False
    words = [word for word in text.split() if re.fullmatch(r"[^\W\d_]{2,}[.,:;!?]?", word)]
    # Names of fonts, styles and shapes are in title case.
    return len(words) >= 4 and sum(not word.istitle() for word in words) >= 3
