"""Reads Rich Text Format. Every group is read except the tables of fonts, colours and styles."""

import codecs
import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from safepro.documents.markings import STRUCK, mark
from safepro.documents.readers import properties
from safepro.documents.readers.text import is_prose
from safepro.documents.reading import Reading, one_line

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d+)? ?|(?P<hex>(?:\\'[0-9a-fA-F]{2})+)|\\(?P<symbol>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
_LABELS = {
    **{side + page: side for side in ["header", "footer"] for page in ["", "l", "r", "f"]},
    "footnote": "footnote",
    "annotation": "comment",
    "shptxt": "text box",
    "fldinst": "field",
    **{name: f"property {name}" for name in ["title", "subject", "author", "keywords", "doccomm"]},
}
_FORMATTING_GROUPS = {"fonttbl", "colortbl", "stylesheet", "info", "sp"}
_FILES = {"pict": "picture", "objdata": "object"}
_CONTAINERS = {"shppict", "shpinst"}
_STYLES = {"v": "hidden text", "deleted": "tracked deletion"}
_CHARACTERS = {
    **dict.fromkeys(["par", "line", "row", "sect", "page", "\n", "\r"], "\n"),
    "cell": " | ",
    "tab": " ",
    "~": " ",
    "_": "-",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "\\": "\\",
    "{": "{",
    "}": "}",
}


@dataclass
class _Story:
    """Text that belongs together, such as the body, one footnote or one picture's bytes in hexadecimal."""

    label: str
    pieces: list[tuple[str, bool]] = field(default_factory=list)  # each with whether it is struck out

    @property
    def text(self) -> str:
        is_shown = self.label not in {"setting", *_FILES.values()}
        runs = []
        for is_struck, pieces in groupby(self.pieces, key=lambda piece: piece[1] and is_shown):
            lines = "".join(text for text, _ in pieces).split("\n")
            runs.append("\n".join(mark(line, STRUCK) if is_struck else line for line in lines))
        return "".join(runs)


@dataclass
class _Group:
    story: _Story
    styled: _Story | None = None  # where text goes while it is hidden or deleted
    is_struck: bool = False
    fallback: int = 1  # how many characters after each Unicode character are only for older software
    optional: bool = False  # just after \*, which marks a group that software may ignore


class _Parser:
    def __init__(self) -> None:
        self.stories = [_Story("")]
        self._groups = [_Group(self.stories[0])]
        self._encoding = "cp1252"
        self._skip = 0

    def feed(self, content: bytes) -> None:
        position = 0
        while token := _TOKEN.search(content, position):
            position = token.end()
            if token["brace"] == b"{":
                self._groups.append(replace(self._groups[-1]))
            elif token["brace"]:
                self._groups, self._skip = self._groups[:-1] or self._groups, 0
            elif token["word"] == b"bin":
                position += max(0, int(token["number"] or 0))
                self._add(content[token.end() : position].hex())
            elif word := token["word"] or token["symbol"]:
                self._command(word.decode("latin-1"), int(token["number"] or 1))
            else:
                raw = token["text"] or bytes.fromhex(token["hex"].replace(b"\\'", b"").decode())
                self._add(raw[self._skip :].decode(self._encoding, "replace"))
                self._skip = max(0, self._skip - len(raw))

    def _add(self, text: str) -> None:
        group = self._groups[-1]
        (group.styled or group.story).pieces.append((text, group.is_struck))

    def _begin(self, label: str) -> _Story:
        self.stories.append(_Story(label))
        return self.stories[-1]

    def _command(self, word: str, number: int) -> None:
        group = self._groups[-1]
        optional, group.optional = group.optional, word == "*"
        if word in _CHARACTERS:
            self._add(_CHARACTERS[word])
        elif word == "u":
            self._add(chr(number % 65_536))
            self._skip = group.fallback
        elif word == "uc":
            group.fallback = number
        elif word == "ansicpg":
            self._encoding = _codec(number)
        elif word in {"strike", "striked"}:
            group.is_struck = bool(number)
        elif word == "plain":
            group.styled, group.is_struck = None, False
        elif word in _STYLES:
            group.styled = self._begin(_STYLES[word]) if number else None
        elif word == "nonshppict" or (word == "pict" and group.story.label == "copy"):
            group.story = _Story("copy")  # it repeats the previous picture for older software
        elif (
            word in _LABELS
            or word in _FILES
            or word in _FORMATTING_GROUPS
            or (optional and word not in _CONTAINERS)
        ):
            group.story, group.styled = self._begin(_LABELS.get(word) or _FILES.get(word, "setting")), None


def _codec(page: int) -> str:
    try:
        return codecs.lookup(f"cp{page}").name
    except LookupError:
        return "cp1252"


def read(content: bytes, out: Reading) -> None:
    parser = _Parser()
    parser.feed(content)
    for label, units in dict.fromkeys((story.label, story.text) for story in parser.stories):
        text = units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if label in _FILES.values():
            with out.attempt(name := f"{label} {out.count_part()}"):
                file = bytes.fromhex(text)
                out.embedded(file[max(0, file.find(b"\xd0\xcf\x11\xe0", 0, 256)) :], name)
        elif label.startswith("property "):
            properties.write(label.removeprefix("property "), text, out, custom=True)
        elif label != "setting":
            out.paragraphs(text, label)
        else:
            for entry in filter(is_prose, text.split(";")):
                out.words(one_line(entry), label)
