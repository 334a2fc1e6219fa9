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
_SAMPLE = 65_536
_COMMON_ENCODINGS = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "koi8_r"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949", "utf_16_le", "utf_16_be"),
]


def read(content: bytes, out: Reading) -> None:
    write(decode(content), out)


def write(text: str, out: Reading) -> None:
    """Keep the text's own lines and indentation."""
    if text:
        out.line(re.sub("\r\n?|[\x0b\x0c]", "\n", text).removesuffix("\n"))


def decode(content: bytes, declared: str | None = None) -> str:
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    if encoding is None and declared:
        try:
            return content.decode(declared)
        except (LookupError, ValueError):
            pass  # declared wrongly
    text = content.decode(encoding or _guess_encoding(content), errors="replace")
    if len(_NOT_TEXT.findall(text[:_SAMPLE])) > 2 + len(text[:_SAMPLE]) / 20:
        raise Unreadable("not a kind of file that can be read")
    return text


def _guess_encoding(content: bytes) -> str:
    sample = content[:_SAMPLE]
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
