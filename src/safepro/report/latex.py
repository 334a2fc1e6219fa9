"""Renders a table as LaTeX that needs only booktabs, in several parts if it does not fit on a page."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, product

from safepro.report.layout import Layout
from safepro.report.wording import one_line, text_width, wrap

# This many digits and lines of \scriptsize fit the `article` class, which is the narrowest in common use.
PAGE_WIDTH, PAGE_LINES = 77, 46
_NOTE_LINES = 3  # A page also has room for this many lines of the note.
_GAP = 1.6  # between columns
_WIDEST_KEY, _WIDEST_TEXT, _NARROWEST_HEADER = 22, 30, 9

_SYMBOLS = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # after `\\`, they would start an argument
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "−": "$-$",
    **{char: char for char in "–—‘’“”…ßøØæÆœŒłŁ€£°×"},
}
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
# pdfLaTeX stops at a character that it does not know, so it is given the code point instead.
_ANY_SCRIPT = r"\providecommand{\anyscript}[2]{\ifdefined\Umathchar#1\else#2\fi}"

Lines = list[str]  # the lines of one cell


def as_latex(name: str, title: str, layout: Layout) -> str:
    keys = _key_count(layout)
    header, *rows = grid = _wrapped(layout, keys)
    widths = [_widest(column) + _GAP for column in zip(*grid, strict=True)]
    heights = [max(1, *map(len, row)) + 0.25 for row in rows]
    caption = escaped(re.sub(r"^Table \d+: (.)", lambda found: found[1].upper(), title))
    between_rows = "\n\\addlinespace[2pt]\n" if any(cell[1:] for row in rows for cell in row) else "\n"
    # The note stands under every part, and takes its lines from the rows.
    room = max(PAGE_LINES - max(len(wrap(layout.note, PAGE_WIDTH)) - _NOTE_LINES, 0), PAGE_LINES // 4)
    panels, pages = _split(widths, PAGE_WIDTH, repeated=keys), _split(heights, room)
    parts = []
    for number, (columns, page) in enumerate(product(panels, pages)):
        aligns = ["r" if layout.numeric[column] else "l" for column in columns]
        lines = [
            *[r"\clearpage"] * (number % 10 == 9),  # LaTeX fails if too many floats are unplaced.
            r"\begin{table}[htbp]",
            rf"\addtocounter{{table}}{{-1}}\caption[]{{{caption} (continued)}}"
            if number
            else rf"\caption{{{caption}}}\label{{tab:{name}}}",
            r"\smallskip\centering\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\begin{{tabular}}{{{''.join(aligns)}}}",
            r"\toprule",
            _row([header[column] for column in columns], aligns, "b"),
            r"\midrule",
            between_rows.join(_row([rows[row][column] for column in columns], aligns, "t") for row in page),
            r"\bottomrule",
            r"\end{tabular}",
            *[rf"\par\smallskip\raggedright {escaped(layout.note)}"] * bool(layout.note),
            r"\end{table}",
        ]
        parts.append("\n".join(filter(None, lines)))
    body = "\n".join(parts)
    preamble = [r"% Needs \usepackage{booktabs}.", *[_ANY_SCRIPT] * (r"\anyscript" in body)]
    return "\n".join([*preamble, body, ""])


@lru_cache(maxsize=4096)
def escaped(text: str) -> str:
    pieces = []
    for is_known, run in groupby(unicodedata.normalize("NFC", one_line(text)), _is_known):
        chars = "".join(run)
        if is_known:
            pieces.append(re.sub("-(?=-)", "-{}", "".join(_SYMBOLS.get(char, char) for char in chars)))
        else:
            points = " ".join(f"U+{ord(char):04X}" for char in chars)
            pieces.append(rf"\anyscript{{{chars}}}{{[{points}]}}")
    return "".join(pieces)


def _is_known(char: str) -> bool:
    if char.isascii() or char in _SYMBOLS:
        return True
    return char < "\u0180" and bool(_ACCENTED.fullmatch(unicodedata.normalize("NFD", char)))


def _key_count(layout: Layout) -> int:
    """Count the leading columns that identify a row. Every part of a split table repeats them."""
    return layout.numeric.index(True) if any(layout.numeric) else 1


def _wrapped(layout: Layout, keys: int) -> list[list[Lines]]:
    """Wrap the header and rows. Key columns are kept narrow, and an interval goes under its value."""
    columns = []
    for index, (header, numeric) in enumerate(zip(layout.headers, layout.numeric, strict=True)):
        width = min(_WIDEST_KEY, 0.7 * PAGE_WIDTH / keys) if index < keys else _WIDEST_TEXT
        cells = [row[index].lines if numeric else wrap(row[index].text, width) for row in layout.rows]
        longest_word = min(width, max(map(text_width, header.split()), default=0) + 2)
        columns.append([wrap(header, max(_widest(cells), longest_word, _NARROWEST_HEADER)), *cells])
    return [list(row) for row in zip(*columns, strict=True)]


def _widest(cells: Sequence[Lines]) -> float:
    return max((text_width(line) for cell in cells for line in cell), default=0)


def _split(sizes: Sequence[float], room: float, repeated: int = 0) -> list[list[int]]:
    """Split the positions of columns or rows into parts that fit. Every part has the first `repeated`."""
    parts = [list(range(repeated))]
    for position in range(repeated, len(sizes)):
        if len(parts[-1]) > repeated and sum(sizes[each] for each in [*parts[-1], position]) > room:
            parts.append(list(range(repeated)))
        parts[-1].append(position)
    return parts


def _row(cells: Sequence[Lines], aligns: Sequence[str], anchor: str) -> str:
    def stacked(lines: Lines, align: str) -> str:
        text = r"\\".join(map(escaped, lines))
        return (
            rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}" if lines[1:] else text
        )

    return " & ".join(map(stacked, cells, aligns)) + r" \\"
