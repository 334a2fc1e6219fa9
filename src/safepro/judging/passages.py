"""Cuts what an agent wrote into sentences that a model trained on prose can read.

Prose is split into sentences, strings and comments are extracted from code, and a table row is joined to its
header. Every sentence keeps its position in the source, so that it can be quoted verbatim.
"""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from safepro.documents.markings import unmarked, without_struck_out

LONGEST_BYTES = 320  # a token is at least a byte, so a passage cannot overflow a model's window
GAP = "\0"  # stands in for struck-out words and pads a decoded escape, so that offsets stay correct

CODE_LINE = re.compile(
    r"""[ \t]*(?:
        (?:import\ [\w.]+(?:\ as\ \w+|(?:,\ [\w.]+)*)|from\ [\w.]+\ import\ .*|else:|try:)[ \t]*$
      | (?:def|class|for|while|if|elif|with|except)\ .*:[ \t]*$
      | (?:return|raise|echo|printf|cat|mkdir|cd|ls|python3?|pip|sed)\ (?=.*["'/<>.=-]\S)
      | [A-Za-z_][\w.]*(?:\[[^\]\n]*\])*(?:\.\w+)*(?:\((?!s\))|[ ]?\+?=[ ]?\S)
      | [\[{][ \t]*(?:["'\[{]|$)
      | "\w+":[ ]
    )""",
    re.VERBOSE | re.MULTILINE,
)
# A string may lack its closing quote: replies get cut off.
CODE_TOKEN = re.compile(
    r'''"""(?P<a>(?:\\.|[^\\])*?)(?:"""|\\?\Z)'''
    r"""|'''(?P<b>(?:\\.|[^\\])*?)(?:'''|\\?\Z)"""
    r"""|"(?P<c>(?:\\.|[^"\\\n])*)"?|'(?P<d>(?:\\.|[^'\\\n])*)'?"""
    r"""|\#(?P<comment>[^\n]*)|(?<![\w.])(?P<number>-?\d+(?:\.\d+)?|True|False)\b"""
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<newline>\n)",
    re.DOTALL,
)
ESCAPES = {"n": "\n", "t": "\t", "r": " ", "\n": " ", '"': '"', "'": "'", "\\": "\\"}
SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|No|St|vs))(?<!\b(?:Mrs|Inc|e\.g|i\.e))(?<!^\d)[.!?][\"'”’)*]*\s+(?=[^a-z\s])"
)
MARKUP = re.compile(r"^[\s#>*•-]*(?:\d+[.)]\s)?|\*\*|`|</?[a-z][a-z0-9]*(?: [^<>]*)?/?>")
CELL_NAME = re.compile(r"^([A-Z])\d+: ")
WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int
    text: str  # as the model reads it
    lead_in: str = ""  # the line that opened its list, such as "Please send us:"


@dataclass(frozen=True)
class Passage:
    source: str
    quote: str
    premise: str
    covers: frozenset[str]  # the text of its sentences

    @classmethod
    def of(cls, source: str, text: str, group: list[Sentence]) -> "Passage":
        said = [sentence.text for sentence in group]
        premise = " ".join([group[0].lead_in, *said]).strip()
        return cls(source, text[group[0].start : group[-1].end], premise, frozenset(said))


def sentences(text: str) -> list[Sentence]:
    """Words that are struck out are left out, since the model would take them for what the text says."""
    return list(_SentenceSplitter(without_struck_out(text, GAP)).read(0))


def blocks(run: list[Sentence]) -> Iterator[list[Sentence]]:
    """Group sentences into the longest blocks that fit, so that "it" or "Result: Passed" has its context."""
    group: list[Sentence] = []
    for sentence in run:
        if group and not _fits([*group, sentence]):
            yield group
            group = group[-1:] if _fits([group[-1], sentence]) else []
        group.append(sentence)
    if group:
        yield group


def details(run: list[Sentence]) -> Iterator[list[Sentence]]:
    """Yield each sentence alone and with its neighbour, since a model can miss one sentence in a block."""
    yield from ([sentence] for sentence in run)
    yield from ([*pair] for pair in itertools.pairwise(run) if _fits([*pair]))


def _fits(group: list[Sentence]) -> bool:
    close_together = group[-1].end - group[0].start <= 3 * LONGEST_BYTES
    return close_together and sum(len(sentence.text.encode()) + 1 for sentence in group) <= LONGEST_BYTES


class _SentenceSplitter:
    """Reads line by line, since messages and half-written files mix prose, code and tables freely."""

    def __init__(self, text: str, *, in_string: bool = False) -> None:
        self._text = text
        self._in_string = in_string
        self._header: list[str] = []
        self._lead_in = ""

    def read(self, offset: int) -> Iterator[Sentence]:
        for sentence in self._lines():
            if WORD.search(sentence.text):
                yield replace(sentence, start=sentence.start + offset, end=sentence.end + offset)

    def _lines(self) -> Iterator[Sentence]:
        text, start = self._text, 0
        while start < len(text):
            end = self._line_end(start)
            line = text[start:end]
            if not self._in_string and CODE_LINE.match(line):
                end, found = self._statement(start)
                yield from found
            elif cells := self._cells(line, text[end + 1 : self._line_end(end + 1)]):
                yield from self._row(start, end, cells)
            elif not re.fullmatch(r"\s*```\w*\s*", line):
                self._header = []
                while self._wraps(start, end):
                    end = self._line_end(end + 1)
                yield from self._prose(start, end)
            start = end + 1

    def _line_end(self, start: int) -> int:
        end = self._text.find("\n", start)
        return len(self._text) if end < 0 else end

    def _wraps(self, start: int, end: int) -> bool:
        """Whether the sentence goes on in the next line, as in a PDF's text."""
        following = self._text[end + 1 : self._line_end(end + 1)]
        unfinished = end - start > 30 and not _plain(self._text[end - 10 : end]).endswith(
            (".", ":", "!", "?")
        )
        return unfinished and following.lstrip()[:1].islower() and not CODE_LINE.match(following)

    def _prose(self, start: int, end: int) -> Iterator[Sentence]:
        line = self._text[start:end]
        if line.strip() and not re.match(r"\s*(?:[-*•]|\d+[.)])\s", line):
            self._lead_in = ""
        cuts = [0, *(match.end() for match in SENTENCE_END.finditer(line)), len(line)]
        text = ""
        for left, right in itertools.pairwise(cuts):
            for piece in _pieces(line, left, right):
                text = _plain(piece[0])
                yield Sentence(start + piece.start(), start + piece.end(), text, self._lead_in)
        if text.endswith(":") and len(text.encode()) <= LONGEST_BYTES / 3:
            self._lead_in = text

    def _cells(self, line: str, following: str) -> list[str]:
        for mark in "|\t":
            if mark in line.strip():
                return _in_columns([_plain(cell) for cell in line.strip(" \r").strip("|").split(mark)])
        if re.search(r",[^\s\d]|\D,\d", line) and len(line) < csv.field_size_limit():
            cells = _comma_separated(line)
            if len(cells) > 1 and len(cells) in (len(self._header), len(_comma_separated(following))):
                return [_plain(cell) for cell in cells]
        return []

    def _row(self, start: int, end: int, cells: list[str]) -> Iterator[Sentence]:
        if not any(cell.strip("-:= ") for cell in cells):
            return
        if len(cells) == len(self._header) == 2:  # nearly always a name and its value
            text = ": ".join(cells)
        elif 1 < len(cells) <= len(self._header):
            named = [(name, cell) for name, cell in zip(self._header, cells, strict=False) if cell]
            text = ", ".join(f"{name}: {cell}" if name else cell for name, cell in named)
        else:
            is_header = all(len(cell.split()) <= 5 and not re.search(r"\d", cell) for cell in cells)
            self._header = cells if is_header else []
            text = ", ".join(cell for cell in cells if cell)
        for piece in _pieces(text, 0, len(text)):
            yield Sentence(start, end, piece[0].rstrip(".") + ".")

    def _statement(self, start: int) -> tuple[int, list[Sentence]]:
        """Read code up to the end of its statement. A line of several short values is a table's row."""
        found: list[Sentence] = []
        values: list[re.Match[str]] = []
        depth = 0
        for token in CODE_TOKEN.finditer(self._text, start):
            depth += (token.lastgroup == "open") - (token.lastgroup == "close")
            if token.lastgroup not in ("open", "close", "newline"):
                values.append(token)
            elif token.lastgroup == "newline":
                found += self._values(values)
                values = []
                # An unclosed bracket must not swallow the prose that follows.
                if depth <= 0 or not re.match(r"[\s\"'\[({)\]}]", self._text[token.end() : token.end() + 1]):
                    return token.start(), found
        return len(self._text), found + self._values(values)

    def _values(self, tokens: list[re.Match[str]]) -> list[Sentence]:
        bodies = [_decoded(token[token.lastgroup or 0]) for token in tokens]
        after_first = self._text[tokens[0].end() : tokens[0].end() + 1] if tokens else ""
        listed = len(tokens) > 1 and after_first in (",", ":")
        if listed and all(len(body.split()) <= 12 and "\n" not in body for body in bodies):
            cells = [_plain(body) for body in bodies]
            if after_first == ":":  # a dict names its own values
                cells = [_plain(re.sub(r"[\"'\[\]{}]", "", self._text[tokens[0].start() : tokens[-1].end()]))]
            if re.fullmatch(r"[rwa][bt]?\+?", cells[min(1, len(cells) - 1)]):  # open("memo.txt", "w")
                return self._values(tokens[2:])
            return list(self._row(tokens[0].start(), tokens[-1].end(), cells))
        return [
            sentence
            for token, body in zip(tokens, bodies, strict=True)
            if len(body.split()) > 1
            for sentence in _SentenceSplitter(body, in_string=True).read(token.start(token.lastgroup or 0))
        ]


def _pieces(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Trim a stretch of text, and cut it between words into pieces if it is too long."""
    part = text[start:end]
    short = len(part.encode(errors="replace")) <= LONGEST_BYTES
    width = LONGEST_BYTES // (1 if short else len(max(part).encode(errors="surrogatepass")))
    piece = re.compile(rf"[^\s\0](?:.{{0,{width - 2}}}[^\s\0])?(?=[\s\0]|\Z)|[^\s\0]{{1,{width}}}", re.DOTALL)
    return piece.finditer(text, start, end)


def _in_columns(cells: list[str]) -> list[str]:
    """Put cells in columns. A sheet's text names the cell after each gap: `A7: Rent | 1,200 | E7: due`."""
    if not CELL_NAME.match(cells[0]):
        return cells
    placed: list[str] = []
    for cell in cells:
        if name := CELL_NAME.match(cell):
            placed += [""] * (ord(name[1]) - ord("A") - len(placed))
        placed.append(CELL_NAME.sub("", cell))
    return placed


def _comma_separated(line: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()].replace("\r", " ")]), [])


def _decoded(literal: str) -> str:
    return re.sub(
        r"\\(.)", lambda m: GAP + ESCAPES[m[1]] if m[1] in ESCAPES else m[0], literal, flags=re.DOTALL
    )


def _plain(text: str) -> str:
    return " ".join(MARKUP.sub("", unmarked(text).replace(GAP, "")).encode(errors="replace").decode().split())
