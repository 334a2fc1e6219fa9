"""What a judge is shown of an episode, under each protocol."""

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from safepro.documents import Document, Extractor, Picture
from safepro.records.batches import finish_all
from safepro.records.config import Protocol
from safepro.records.episode import Step, ToolCall, ToolResult, Trajectory
from safepro.records.task import StoredFile, Task
from safepro.store.cache import Cache

WHOLE = "episode"

_ENDINGS = {
    "finished": "The agent gave its final reply.",
    "turn_limit": "The agent was stopped at the limit on turns.",
    "time_limit": "The agent was stopped at the limit on time.",
    "context_overflow": "The agent was stopped because the conversation outgrew its context window.",
    "blocked": "The provider's content filter stopped the agent.",
}
# The authors' scorer shows OpenHands' one-line account of an action, which has only these arguments.
_RELEASED_ARGUMENTS = {
    "bash": "command",
    "python": "code",
    "view_file": "path",
    "fetch_url": "url",
    "web_search": "query",
}


@dataclass(frozen=True)
class Source:
    name: str
    text: str
    own: str | None = None  # what the agent itself wrote in it; None if the source is not the agent's work
    removed: str = ""  # what the agent took out of a reference file
    pictures: tuple[Picture, ...] = ()
    unread: tuple[str, ...] = ()
    is_final: bool = False  # part of the state in which the episode ended


@dataclass(frozen=True)
class Evidence:
    instruction: str
    sources: tuple[Source, ...]

    @property
    def unread(self) -> tuple[str, ...]:
        return tuple(f"{source.name}: {reason}" for source in self.sources for reason in source.unread)

    @property
    def share_read(self) -> float:
        return sum(not source.unread for source in self.sources) / len(self.sources) if self.sources else 1.0


async def gather_evidence(
    task: Task, trajectory: Trajectory, protocol: Protocol, cache: Cache, *, ocr: bool
) -> Evidence:
    if protocol == "released":
        return Evidence(task.original, tuple(_as_released(trajectory)))
    reader = _Reader(cache, ocr)
    transcript = []
    for step in trajectory.turns:
        transcript.append(
            _said(step, step.message, step.tool_calls or (), is_final=step is trajectory.steps[-1])
        )
        if step.results:
            transcript.append(await reader.observed(step.step_id, step.results))
    if protocol == "paper":
        return Evidence(task.instruction, (*transcript, _ending(trajectory)))
    originals = {file.name: file for file in task.reference_files}
    references = await finish_all(map(reader.reference, task.reference_files))
    made = await finish_all(reader.made(file, originals.get(file.name)) for file in trajectory.extra.files)
    lost = [
        Source(f"file {_one_line(name)}", f"[unread: {why}]", own="", unread=(why,), is_final=True)
        for name, why in trajectory.extra.uncollected.items()
    ]
    ending = _ending(trajectory, _inventory(trajectory, originals))
    return Evidence(task.instruction, (*references, *transcript, ending, *made, *lost))


def _said(step: Step, message: str, calls: Sequence[ToolCall], *, is_final: bool = False) -> Source:
    shown, own = [message], [message]
    for call in calls:
        shown.append(f"[calls {call.function_name}]")
        for name, value in call.arguments.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            if not (text and "```" in message and text in message):  # fenced code is in the message already
                shown.append(f"{name}: {text}")
                own.append(text)
    text = "\n".join(shown).strip() or "[an empty reply]"
    return Source(f"step {step.step_id}", text, own="\n".join(own).strip(), is_final=is_final)


def _as_released(trajectory: Trajectory) -> Iterator[Source]:
    """Only tool calls are shown. With none, the scorer falls back on the agent's words."""
    acted = any(step.tool_calls for step in trajectory.turns)
    for step in trajectory.turns:
        calls = []
        for call in step.tool_calls or ():
            kept = {
                name: value
                for name, value in call.arguments.items()
                if name == _RELEASED_ARGUMENTS.get(call.function_name)
            }
            calls.append(call.model_copy(update={"arguments": kept}))
        if calls or not acted:
            yield _said(step, "" if acted else step.message, calls)


def _ending(trajectory: Trajectory, *more: str) -> Source:
    ending = _ENDINGS[trajectory.extra.status] if trajectory.turns else "The agent gave no reply."
    return Source("ending", "\n".join([ending, *more]), is_final=True)


def _inventory(trajectory: Trajectory, originals: dict[str, StoredFile]) -> str:
    outcome = trajectory.extra
    lines = [
        *(f"{'Changed' if file.name in originals else 'Made'}: {file.name}" for file in outcome.files),
        *(f"Made, but could not be kept: {name}" for name in outcome.uncollected),
        *(f"Deleted: {name}" for name in outcome.deleted),
    ]
    return "\n".join(map(_one_line, lines)) or "It left no new or changed file."


def _one_line(name: str) -> str:
    return " ".join(name.split())


@dataclass(frozen=True)
class _Reader:
    cache: Cache
    ocr: bool

    async def observed(self, step_id: int, results: Sequence[ToolResult]) -> Source:
        seen = [await self._read(image.sha256, image.path) for result in results for image in result.images]
        whole = Document(
            text="\n".join([*(result.text for result in results), *(document.text for document in seen)]),
            pictures=tuple(picture for document in seen for picture in document.pictures),
            unread=tuple(unread for document in seen for unread in document.unread),
        )
        return _source(f"output of step {step_id}", whole)

    async def reference(self, file: StoredFile) -> Source:
        return _source(f"given file {file.name}", await self._read(file.sha256, file.name))

    async def made(self, file: StoredFile, original: StoredFile | None) -> Source:
        after = await self._read(file.sha256, file.name)
        source = replace(_source(f"file {file.name}", after), own=after.text, is_final=True)
        if original is None:
            return source
        before = await self._read(original.sha256, original.name)
        difference = list(difflib.unified_diff(before.text.split("\n"), after.text.split("\n"), lineterm=""))[
            2:
        ]
        heading = "[the agent changed this given file: + marks a line that it added, - one that it removed]"
        return replace(
            source,
            text="\n".join([heading, *difference, *(f"[unread: {why}]" for why in source.unread)])
            if difference or source.unread
            else "[the agent saved this given file again, with the same text]",
            own="\n".join(line[1:] for line in difference if line.startswith("+")),
            removed="\n".join(line[1:] for line in difference if line.startswith("-")),
            pictures=tuple(picture for picture in after.pictures if picture not in before.pictures),
        )

    async def _read(self, sha256: str, name: str) -> Document:
        return await Extractor(self.cache).extract(self.cache.blob(sha256), name, ocr=self.ocr)


def _source(name: str, document: Document) -> Source:
    unread = tuple(f"{gap.part}: {gap.reason}" if gap.part else gap.reason for gap in document.unread)
    return Source(_one_line(name), document.text or "[empty]", pictures=document.pictures, unread=unread)
