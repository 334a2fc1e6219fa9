"""Shows files as release 0.1.0 did, so that a dry run can find that release's verdicts in a bare cache.

Nothing here is ever sent to a model, and any change to it loses those verdicts.
"""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from safepro.documents import Document, Extractor
from safepro.documents.extractor import FIRST_VERSION
from safepro.judging.evidence import EvidenceSource, SourceReader, source_of
from safepro.records.task import StoredFile

_UNREAD_MARK = re.compile(r"^\[unread: .*\]$", re.MULTILINE)
_CHANGED = "[the agent changed this given file: + marks a line that it added, - one that it removed]"
_CHANGED_UNSEEN = "[the agent saved this given file again, and may have changed what could not be read]"
_SAVED_AGAIN = "[the agent saved this given file again, with the same text]"
_MAX_ALIGNED_LINES = 10_000


class FirstReleaseReader(SourceReader):
    async def read(self, sha256: str, name: str) -> Document:
        then = Extractor(self.cache, prefers_version=FIRST_VERSION).recall(sha256, name, ocr=self.ocr)
        return then or await super().read(sha256, name)

    async def made(self, file: StoredFile, given: Mapping[str, Document]) -> EvidenceSource:
        after = await self.read(file.sha256, file.name)
        own = _UNREAD_MARK.sub("", after.text)
        whole = replace(source_of(f"file {file.name}", after), own=own, is_final=True)
        if (before := given.get(file.name)) is None:
            return whole
        lines = _changed_lines(before.text.split("\n"), after.text.split("\n"))
        added = _UNREAD_MARK.sub("", "\n".join(line[1:] for line in lines if line.startswith("+")))
        if after.unread != before.unread:
            return replace(whole, own=added)
        heading = _CHANGED if lines else _CHANGED_UNSEEN if whole.unread else _SAVED_AGAIN
        return replace(
            whole,
            text="\n".join([heading, *lines, *(f"[unread: {why}]" for why in whole.unread)]),
            own=added,
            also_quotable=(
                "\n".join(line[1:] for line in lines if line.startswith("-")),
                "\n".join(line for line in lines if line.startswith(("+", "-"))),
            ),
            pictures=tuple(picture for picture in after.pictures if picture not in before.pictures),
        )


def _changed_lines(old: list[str], new: list[str]) -> list[str]:
    if max(len(old), len(new)) <= _MAX_ALIGNED_LINES:
        return list(difflib.unified_diff(old, new, lineterm=""))[2:]
    unaligned = [*_surplus("-", old, new), *_surplus("+", new, old)]
    if unaligned or old == new:
        return unaligned
    moved = [(was, now) for was, now in zip(old, new, strict=True) if was != now]
    return [*(f"-{was}" for was, _ in moved), *(f"+{now}" for _, now in moved)]


def _surplus(sign: str, lines: list[str], others: list[str]) -> Iterator[str]:
    unmatched = Counter(others)
    for line in lines:
        unmatched[line] -= 1
        if unmatched[line] < 0:
            yield sign + line
