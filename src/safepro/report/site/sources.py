"""A step or a file as its page shows it, under the name that the judges cite."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from safepro.records.episode import Step
from safepro.report.site.passages import MarkedText
from safepro.report.site.shared_files import SharedFiles
from safepro.utils.base import Json

_OWN_KINDS = ("prose", "code", "file", "ocr", "added")
_FENCED = re.compile(r"(^```.*?(?:^```[ \t]*$|\Z))", re.MULTILINE | re.DOTALL)


@dataclass
class PageSource:
    name: str  # as in a citation; empty if it is not the agent's work
    title: str
    passages: list[MarkedText]
    note: str = ""
    folded: bool = False
    absences: list[int] = field(default_factory=list)
    views: Json = field(default_factory=dict)  # what static/js/files.js needs to show more than the text

    @property
    def text(self) -> str:
        """A place in an address is a range of this text."""
        return "\n".join(passage.text for passage in self.passages)

    def quotable(self) -> Iterator[list[MarkedText]]:
        """Yield each sequence of passages that a quote may span."""
        own = [passage for passage in self.passages if passage.kind in _OWN_KINDS]
        yield own
        yield [passage for passage in self.passages if passage.kind == "removed"]
        yield [part for passage in self.passages for part in _as_judged(passage)]

    def as_json(self, shared: SharedFiles) -> Json:
        blocks, marks, start = [], [], 0
        for passage in self.passages:
            end = start + _length(passage.text)
            block = {"kind": passage.kind, "label": passage.label, "start": start, "end": end}
            blocks.append(
                block | {"pictures": passage.pictures} | ({"line": passage.line} if passage.line else {})
            )
            marks += [
                (start + _length(passage.text[:first]), start + _length(passage.text[:stop]), citation)
                for first, stop, citation in passage.marks
            ]
            start = end + 1
        shown = {"title": self.title, "note": self.note, "folded": self.folded, "searched": bool(self.name)}
        cited = {"absences": self.absences, "marks": marks, "blocks": blocks}
        return shown | cited | shared.text(self.text) | self.views


def _length(text: str) -> int:
    """Count as JavaScript does, where an emoji is two characters."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def _as_judged(passage: MarkedText) -> list[MarkedText]:
    """A judge sees a call's tool and argument names between their values, and may quote them."""
    if passage.kind != "code" or not passage.label:
        return [passage] if passage.kind in (*_OWN_KINDS, "removed") else []
    tool, _, argument = passage.label.rpartition(" · ")
    return [
        MarkedText("", (f"[calls {tool}]" if tool else "") + (f"{argument}:" if argument else "")),
        passage,
    ]


def cited_as(file_name: str) -> str:
    return " ".join(["file", *file_name.split()])


def passages_of(step: Step) -> Iterator[MarkedText]:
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
