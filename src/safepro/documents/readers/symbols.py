"""What symbol fonts and automatic numbering show, which a file stores as other characters or not at all."""

import re
from functools import cache

from safepro.documents.markings import note

_SYMBOL_FONT = re.compile(r"(symbol|wingdings ?[23]?|webdings|zapf ?dingbats)(mt|-regular)?", re.IGNORECASE)
_PRIVATE = re.compile("[\uf020-\uf0ff]")  # where Windows puts a symbol font's characters
_DINGBATS = {
    "wingdings": dict(
        zip(
            b"\x28\x2a\x43\x44\x4a\x4b\x4c\x4e\x6c\x6e\x6f\x70\x71\x72\x75\x76\x77\x78\x9f\xa1\xa4\xa7\xa8\xab"
            b"\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xf0\xfb\xfc\xfd\xfe",
            "☎✉👍👎☺😐☹☠●■□□❑❒◆❖⬥⌧•○◉▪☐★➢←→↑↓←→↑↓⇨✗✓☒☑",
            strict=True,
        )
    ),
    "wingdings2": dict(zip(b"OPQRST\x97\x98\x99\xa3", "✗✓☒☑☒☒•●○☐", strict=True)),
    "webdings": dict(zip(b"acnr", "✓☐●✗", strict=True)),
}
_NUMERALS = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x"}
_NUMERALS |= {9: "ix", 5: "v", 4: "iv", 1: "i"}


def as_shown(text: str, font: str) -> str:
    """Return the characters that a font draws for this text. Symbol draws `m` as µ, for one."""
    if not (found := _SYMBOL_FONT.fullmatch(font)):
        return text
    return "".join(_symbol(character, found[1].lower().replace(" ", "")) for character in text)


def private_as_shown(text: str, font: str) -> str:
    """Decode only the characters that have no meaning without their font."""
    if font == "OpenSymbol":  # LibreOffice draws both Symbol's bullet and Wingdings with this font
        text, font = text.replace("\uf0b7", "•"), "Wingdings"
    return _PRIVATE.sub(lambda found: as_shown(found[0], font), text)


def bullet(character: str, font: str) -> str:
    """Return a list's bullet. One that is no tick, cross or box is only a dot."""
    shown = as_shown(character, font)
    return shown if shown and shown in "✓✔✗✘☐☑☒❑❒□" else "•"


def counted(value: int, style: str) -> str:
    """Write a list's number in the style that Word, PowerPoint or CSS names."""
    name, text = style.lower(), str(value)
    if "roman" in name and 0 < value < 4000:
        text = ""
        for worth, letters in _NUMERALS.items():
            times, value = divmod(value, worth)
            text += letters * times
    elif re.search("letter|alpha|latin", name) and 0 < value < 800:
        text = chr(ord("a") + (value - 1) % 26) * ((value - 1) // 26 + 1)
    return text.upper() if "upper" in name or "Uc" in style else text


@cache
def _symbol(character: str, font: str) -> str:
    code = ord(character) - (0xF000 if _PRIVATE.match(character) else 0)
    if code > 0xFF or code <= 0x20:
        return chr(code)
    if font in {"symbol", "zapfdingbats"}:
        from reportlab.pdfbase.rl_codecs import RL_Codecs

        RL_Codecs.register()
        shown = bytes([code]).decode(font, "ignore")
    else:
        shown = _DINGBATS.get(font, {}).get(code, "")
    # Words that are set in such a font by mistake, or to hide them, stay legible beside the note.
    return shown or (chr(code) if chr(code) == character else note(f"{font} symbol {code}"))
