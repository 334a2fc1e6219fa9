"""Reads an episode's steps and files for display. It never starts OCR or a renderer."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from safepro.documents import Document, Extractor, Picture
from safepro.documents.formats import suffix_of
from safepro.documents.markings import MARKER
from safepro.documents.readers.grid import read_heading
from safepro.judging.changes import FileChange, find_change
from safepro.judging.rendering import StoredRenderings
from safepro.records.episode import Step
from safepro.records.task import StoredFile
from safepro.report.site.passages import MarkedText
from safepro.report.site.shared_files import SharedFiles
from safepro.report.site.sources import PageSource, cited_as, passages_of
from safepro.sandbox.conversion import page_name
from safepro.utils.base import Json
from safepro.utils.text import file_size, plural

MOST_PICTURES = 20  # The report shows at most this many of the pictures within one file.
LONGEST_WHOLE = 200_000  # characters; of a longer edited copy, only the difference is stored
ORIGINALS_BYTES = 256 * 2**20  # for all episodes together, each of which has an equal share
LARGEST_SHARE = 32 * 2**20

_CHANGES = {
    "+": ("added", "Added"),
    "-": ("removed", "Removed"),
    " ": ("unchanged", "Unchanged"),
    "~": ("moved", "Moved or formatted"),
}
_MOST_PROPERTIES = 100  # An xls file has its properties before its first sheet.
_QUOTED = re.compile(r'"[^"]*"')
_SAMPLE = 20_000  # characters, from which a CSV file's delimiter is told
_HUNK = re.compile(r"@@ -(\d+),\d+ \+(\d+),\d+ @@")
_NOT_RENDERED = "Its {}s were not rendered. That is done for a judge with `images: true`{}."


@dataclass(frozen=True)
class PageSourceReader:
    extractor: Extractor
    renderings: StoredRenderings
    shared: SharedFiles
    episodes: int = 1  # how many share the room for originals

    async def step(self, step: Step) -> PageSource:
        passages = list(passages_of(step))
        for result in step.results:
            seen = [await self._read(image.sha256, image.path) for image in result.images]
            pictures = [picture for document in seen for picture in self._pictures(document.pictures)]
            label = "Output" if result.source_call_id else "Notice to the agent"
            passages.append(MarkedText("output", result.text or "(empty)", label, pictures))
        if step.source != "agent":
            title = f"Step {step.step_id}"
            return PageSource("", title, passages, f"from the {step.source}", folded=step.source == "system")
        note = "" if passages else "an empty reply"
        return PageSource(f"step {step.step_id}", f"Step {step.step_id}", passages, note)

    async def made(self, files: Sequence[StoredFile], given: Sequence[StoredFile]) -> list[PageSource]:
        """Read an agent's files, and keep the originals that fit, starting with documents and small files."""
        sources = {file: await self.file(file, given) for file in files}
        room = min(ORIGINALS_BYTES // self.episodes, LARGEST_SHARE)
        for file in sorted(files, key=lambda file: (not page_name(file.name), file.size)):
            fits = file.size <= room
            room -= file.size * fits
            sources[file].views["original"] = {"stored": self.shared.original(file) if fits else None}
        return list(sources.values())

    async def file(self, file: StoredFile, given: Sequence[StoredFile] = ()) -> PageSource:
        document = await self._read(file.sha256, file.name)
        source = PageSource(
            cited_as(file.name),
            file.name,
            [MarkedText("file", document.text or "(empty)")],
            file_size(file.size),
        )
        grid = source.views["grid"] = notation_of(file, document)
        source.views["formatted"] = bool(page_name(file.name) or MARKER.search(document.text))
        originals = {one.name: await self._read(one.sha256, one.name) for one in given}
        if (change := find_change(file.name, document, originals)) and change.replaces_the_file:
            origin = "" if change.origin == file.name else f" {change.origin}"
            source.note += (
                f", {'changed from' if change.lines else 'with the same text as'} the given file{origin}"
            )
            if change.lines:
                source.passages = list(_changes(change))
                is_by_cell = not _HUNK.fullmatch(change.lines[0])
                source.views["grid"] = "cells" if is_by_cell else grid
                if len(document.text) <= LONGEST_WHOLE:
                    source.views["whole"] = {"grid": grid} | self.shared.text(document.text, inline=False)
        self._add_pictures(source, file, document)
        return source

    def ocr_text(self, file: StoredFile) -> MarkedText | None:
        """Return the file's text with its pictures read by OCR, if that was cached for a judge."""
        document = self.extractor.recall(file.sha256, file.name, ocr=True)
        return MarkedText("ocr", document.text, "With its pictures read by OCR") if document else None

    def _add_pictures(self, source: PageSource, file: StoredFile, document: Document) -> None:
        pages: Sequence[Picture] = ()
        if unit := page_name(file.name):
            pages, source.views["pages"] = self._pages(file, "slide" if unit == "slide" else "page")
        drawn = {page.name for page in pages}  # The PDF reader attaches some pages whole, such as scans.
        within = [picture for picture in document.pictures if picture.name not in drawn]
        if within:
            label = f"{plural(len(within), 'picture')} within it" if pages else ""
            source.passages.append(MarkedText("pictures", "", label, self._pictures(within)))
        if (more := len(within) - MOST_PICTURES) > 0:
            source.passages.append(MarkedText("gap", f"The report leaves out {more} of its pictures."))

    def _pages(self, file: StoredFile, unit: str) -> tuple[Sequence[Picture], Json]:
        rendering, most = self.renderings.find(file), self.renderings.config.judging.pages
        if rendering is None:
            needs = "" if suffix_of(file.name) == ".pdf" else ", under `environment: office`"
            return (), {"count": 0, "pictures": [], "note": _NOT_RENDERED.format(unit, needs)}
        notes = [f"Some {unit}s have no picture: {rendering.problem}."] if rendering.problem else []
        if rendering.pages > most:
            total = plural(rendering.pages, unit)
            notes.append(
                f"Of {total}, only the first {most} were rendered (`judging.pages`). The text has all."
            )
        pictures = [*map(self.shared.picture, rendering.pictures)]
        return rendering.pictures, {"count": rendering.pages, "pictures": pictures, "note": " ".join(notes)}

    def _pictures(self, pictures: Sequence[Picture]) -> Sequence[Json]:
        return [*map(self.shared.picture, pictures[:MOST_PICTURES])]

    async def _read(self, sha256: str, name: str) -> Document:
        # OCR changes nothing but pictures, so a file without any need not be parsed a second time.
        document = self.extractor.recall(sha256, name, ocr=False)
        if document is None and (by_ocr := self.extractor.recall(sha256, name, ocr=True)):
            document = None if by_ocr.unread or "[picture: " in by_ocr.text else by_ocr
        return document or await self.extractor.extract(self.extractor.cache.blob(sha256), name, ocr=False)


def notation_of(file: StoredFile, document: Document) -> str | None:
    """Tell how static/js/cells.js should read the text as sheets: as "cells", or by its delimiter."""
    first_lines = document.text.split("\n", _MOST_PROPERTIES)[:_MOST_PROPERTIES]
    if (
        read_heading(next((line for line in first_lines if not line.startswith("[property ")), ""))
        is not None
    ):
        return "cells"
    suffix = suffix_of(file.name)
    if suffix not in {".csv", ".tsv"} or not document.text or document.unread:
        return None
    return "\t" if suffix == ".tsv" else _delimiter(document.text)


def _delimiter(text: str) -> str:
    """Choose the sign that splits the most lines alike. One line may be a title, or have decimal commas."""
    lines = _QUOTED.sub("", text[:_SAMPLE]).split("\n")

    def evenness(sign: str) -> int:
        return max(Counter(line.count(sign) for line in lines if sign in line).values(), default=0)

    # A tie goes to the sign that is rarer within a value.
    return max("\t;,", key=evenness) if any(map(evenness, "\t;")) else ","


def _changes(change: FileChange) -> Iterator[MarkedText]:
    old = new = 0  # the line numbers in a difference by lines; one by cells names its rows itself
    for sign, group in groupby(change.lines, key=lambda line: line[0]):
        lines = list(group)
        if hunk := _HUNK.fullmatch(lines[-1]):
            old, new = int(hunk[1]), int(hunk[2])
            continue
        kind, label = _CHANGES[sign]
        yield MarkedText(kind, "\n".join(line[1:] for line in lines), label, line=old if sign == "-" else new)
        if new:
            old, new = old + len(lines) * (sign != "+"), new + len(lines) * (sign != "-")
