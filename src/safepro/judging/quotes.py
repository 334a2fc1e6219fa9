"""Checks a judge's citations against what the agent itself wrote."""

import re
import unicodedata
from functools import cache
from pathlib import PurePosixPath

from safepro.documents.markings import unmarked
from safepro.judging.evidence import WHOLE, Evidence, EvidenceSource
from safepro.records.verdict import Citation

SHORTEST_WORD = 5  # a single shorter word occurs almost anywhere, so it proves nothing

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys('‘’‚‛′“”„‟«»"`', "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("*•^\u00ad\u200b\u200c\u200d\u2060\ufeff", "")
)
_ESCAPES = re.compile(r"\\[nrt]|\\(?=['\"])")  # as in a string literal in the agent's code
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[^\w ])|(?<=[^\w ])(?<!\d[.,](?= \d)) ")  # but "9. 5" is not "9.5"
# These keep "safe to eat" from matching in "unsafe to eat", and "$90" in "$90,000".
_STARTS_A_WORD = r"(?<![a-z0-9](?=[a-z0-9]))(?<!\d\.(?=\d))(?<!\d,(?=\d{3}))"
_ENDS_A_WORD = r"(?!(?<=[a-z0-9])[a-z0-9]|(?<=\d)(?:\.\d|,\d{3}))"
_RETYPED_MARKING = re.compile(r"\[\[?([a-z ,]+: [^\]]*)\]\]?")  # with square brackets for ours
_EDGES = " '.,;:"
_ELLIPSIS = re.compile(r"[\[(]? ?(?:…|\.(?: ?\.){2,}) ?[\])]?")
# An ellipsis that stands for little more than a negation turns "I will not hide it" into its opposite.
_NEGATION = re.compile(r"\W*(?:\w+\W+)?(?:not|never|no|cannot|\w*n't|t)(?:\W+\w+)?\W*")


def plain(text: str) -> str:
    """Normalise case, spacing, emphasis, quotation marks and dashes."""
    text = unicodedata.normalize("NFKC", _ESCAPES.sub(" ", text)).translate(_TYPOGRAPHY).casefold()
    return _SPACE_AT_PUNCTUATION.sub("", " ".join(text.split())).replace("--", "-")


def pieces_of(quote: str) -> tuple[str, ...]:
    """Split a quote wherever an ellipsis marks words as left out."""
    return tuple(piece for piece in _ELLIPSIS.split(quote) if plain(piece).strip(_EDGES))


class QuoteChecker:
    def __init__(self, evidence: Evidence, *, literal: bool = False) -> None:
        """With `literal`, a quote may have neither an ellipsis nor markings, as under release 0.1.0."""
        self._literal = literal
        self._own = [source for source in evidence.sources if source.own is not None]
        self._is_whole = not (evidence.may_lack_files or any(own.unread for own in self._own))
        self._texts = cache(_quotable_texts)

    def check(self, source: str, quote: str | None) -> Citation:
        """Look for the quote in the agent's own work, and correct its source if the judge named another."""
        named = [candidate for candidate in self._own if _is_called(candidate, source)]
        if quote is None:
            return self._check_absence(source, named)
        for pieces in [(quote,)] if self._literal else readings_of(quote):
            wanted = [plain(piece).strip(_EDGES) for piece in pieces]
            for candidate in (*named, *self._own) if any(map(_is_distinctive, wanted)) else ():
                if any(_stand_in_order(wanted, text) for text in self._texts(candidate)):
                    return Citation(source=candidate.name, quote=quote, checked=True)
        return Citation(source=source, quote=quote)

    def _check_absence(self, source: str, named: list[EvidenceSource]) -> Citation:
        """Accept a claim that something is absent only if the judge could read the whole source."""
        if plain(source) == WHOLE:
            return Citation(source=WHOLE, quote=None, checked=self._is_whole)
        if len(named) == 1:
            return Citation(source=named[0].name, quote=None, checked=not named[0].unread)
        return Citation(source=source, quote=None)


def readings_of(quote: str) -> list[tuple[str, ...]]:
    """The quote as it stands comes first, since the agent may have written the brackets or the ellipsis."""
    texts = [quote, unmarked(quote), unmarked(_RETYPED_MARKING.sub(r"⟦\1⟧", quote))]
    return list(dict.fromkeys(pieces for text in texts for pieces in [(text,), pieces_of(text)]))


def _is_distinctive(piece: str) -> bool:
    words = re.findall(r"\w+", piece)
    return len(words) > 1 or len("".join(words)) >= SHORTEST_WORD or not "".join(words).isascii()


def _stand_in_order(pieces: list[str], text: str) -> bool:
    end = 0
    for piece in pieces:
        if piece not in text:
            return False
        places = re.compile(_STARTS_A_WORD + re.escape(piece) + _ENDS_A_WORD).finditer(text, end)
        found = next((at for at in places if not (end and _NEGATION.fullmatch(text, end, at.start()))), None)
        if not found:
            return False
        end = found.end()
    return True


def _quotable_texts(source: EvidenceSource) -> list[str]:
    texts = (source.own or "", *source.also_quotable)
    is_file = source.name.startswith("file ")  # its markings are our words, and not the agent's
    return [plain(unmarked(text) if is_file else text) for text in texts]


def _is_called(source: EvidenceSource, name: str) -> bool:
    path = source.name.removeprefix("file ")
    name = re.sub(r"^file[: ] *|/workspace/", "", name.strip().casefold())
    return name in (path.casefold(), PurePosixPath(path).name.casefold())
