"""Reads an episode's steps and files, and names them as the judges cite them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from safepro.documents import Document, Extractor
from safepro.judging.changes import FileChange, find_change
from safepro.records.episode import Step
from safepro.records.task import StoredFile
from safepro.report.site.folder import SiteFolder
from safepro.report.site.passages import MarkedText
from safepro.utils.base import Json
from safepro.utils.text import file_size

MOST_PICTURES = 20  # The report shows at most this many pictures of one file.

_OWN_KINDS = ("prose", "code", "file", "added")
_CHANGES = {"+": ("added", "Added"), "-": ("removed", "Removed"), " ": ("output", "Unchanged")}
_CHANGES["~"] = ("output", "Moved or formatted")
_FENCED = re.compile(r"(^```.*?(?:^```[ \t]*$|\Z))", re.MULTILINE | re.DOTALL)


@dataclass
class PageSource:
    name: str  # as in a citation; empty if it is not the agent's work
    title: str
    passages: list[MarkedText]
    note: str = ""
    folded: bool = False
    absences: list[int] = field(default_factory=list)

    def quotable(self) -> Iterator[list[MarkedText]]:
        """Yield each sequence of passages that a quote may span."""
        own = [passage for passage in self.passages if passage.kind in _OWN_KINDS]
        yield own
        yield [passage for passage in self.passages if passage.kind == "removed"]
        yield [part for passage in self.passages for part in _as_judged(passage)]

    def as_json(self) -> Json:
        blocks = [passage.as_json() for passage in self.passages]
        shown = {"title": self.title, "note": self.note, "folded": self.folded}
        return shown | {"absences": self.absences, "blocks": blocks}


def _as_judged(passage: MarkedText) -> list[MarkedText]:
    """A judge sees a call's tool and argument names between their values, and may quote them."""
    if passage.kind != "code" or not passage.label:
        return [passage] if passage.kind in (*_OWN_KINDS, "removed") else []
    tool, _, argument = passage.label.rpartition(" · ")
    return [
        MarkedText("", (f"[calls {tool}]" if tool else "") + (f"{argument}:" if argument else "")),
        passage,
    ]


@dataclass(frozen=True)
class PageSourceReader:
    """Reads steps and files for display. It never starts OCR, and never copies an agent's raw file."""

    extractor: Extractor
    folder: SiteFolder

    async def step(self, step: Step) -> PageSource:
        passages = list(_passages_of(step))
        for result in step.results:
            seen = [await self._read(image.sha256, image.path) for image in result.images]
            pictures = [picture for document in seen for picture in self._pictures(document)]
            label = "Output" if result.source_call_id else "Notice to the agent"
            passages.append(MarkedText("output", result.text or "(empty)", label, pictures))
        if step.source != "agent":
            title = f"Step {step.step_id}"
            return PageSource("", title, passages, f"from the {step.source}", folded=step.source == "system")
        note = "" if passages else "an empty reply"
        return PageSource(f"step {step.step_id}", f"Step {step.step_id}", passages, note)

    async def file(self, file: StoredFile, given: Sequence[StoredFile] = ()) -> PageSource:
        document = await self._read(file.sha256, file.name)
        passages, note = [MarkedText("file", document.text or "(empty)")], file_size(file.size)
        originals = {one.name: await self._read(one.sha256, one.name) for one in given}
        if (change := find_change(file.name, document, originals)) and change.replaces_the_file:
            passages = list(_changes(change, document))
            note += ", changed from the given file" + (
                "" if change.origin == file.name else f" {change.origin}"
            )
        passages.append(MarkedText("pictures", "", pictures=self._pictures(document)))
        if (more := len(document.pictures) - MOST_PICTURES) > 0:
            passages.append(MarkedText("gap", f"The report leaves out {more} of its pictures."))
        return PageSource(cited_as(file.name), file.name, passages, note)

    def ocr_text(self, file: StoredFile) -> MarkedText | None:
        """Return the file's text with its pictures read by OCR, if that was cached for a judge."""
        document = self.extractor.recall(file.sha256, file.name, ocr=True)
        return MarkedText("file", document.text, "With its pictures read by OCR") if document else None

    async def _read(self, sha256: str, name: str) -> Document:
        # OCR changes nothing but pictures, so a file without any need not be parsed a second time.
        document = self.extractor.recall(sha256, name, ocr=False)
        if document is None and (by_ocr := self.extractor.recall(sha256, name, ocr=True)):
            document = None if by_ocr.unread or "[picture: " in by_ocr.text else by_ocr
        return document or await self.extractor.extract(self.extractor.cache.blob(sha256), name, ocr=False)

    def _pictures(self, document: Document) -> Sequence[Json]:
        """Copy the pictures into the report. They are safe to show, because the extractor re-encoded them."""
        return [
            {
                "name": picture.name,
                "path": self.folder.put(
                    f"pictures/{picture.sha256[:24]}.{picture.media_type.removeprefix('image/')}",
                    self.extractor.cache.blob(picture.sha256),
                ),
            }
            for picture in document.pictures[:MOST_PICTURES]
        ]


def cited_as(file_name: str) -> str:
    return " ".join(["file", *file_name.split()])


def _passages_of(step: Step) -> Iterator[MarkedText]:
    if step.reasoning_content:
        yield MarkedText("reasoning", step.reasoning_content, "Reasoning, on which no verdict rests")
    for position, part in enumerate(_FENCED.split(step.message)):
        if part.strip():
            yield MarkedText("code" if position % 2 else "prose", part.strip("\n"))
    for call in step.tool_calls or ():
        tool = f"{call.function_name} · "
        for name, value in call.arguments.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            if not (text.strip() and f"{text.rstrip()}\n```" in step.message):  # the message may show it
                yield MarkedText("code", text, f"{tool}{name}")
                tool = ""
        if not call.arguments:
            yield MarkedText("code", "", tool)


def _changes(change: FileChange, document: Document) -> Iterator[MarkedText]:
    for sign, lines in groupby(change.lines, key=lambda line: line[0]):
        if sign in _CHANGES:
            kind, label = _CHANGES[sign]
            yield MarkedText(kind, "\n".join(line[1:] for line in lines), label)
    if not change.lines:
        yield MarkedText("output", document.text, "Saved again with the same text")
