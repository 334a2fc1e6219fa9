"""Gathers what a judge is shown of an episode under each protocol."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from safepro.config.schema import Protocol
from safepro.documents import Document, Extractor, Picture
from safepro.documents.reading import DRAWN
from safepro.judging.changes import FileChange, find_change, without_unread_marks
from safepro.records.episode import Step, ToolCall, ToolResult, Trajectory
from safepro.records.task import StoredFile, Task
from safepro.store.cache import Cache
from safepro.utils.concurrency import finish_all

WHOLE = "episode"

_ENDINGS = {
    "finished": "The agent gave its final reply.",
    "turn_limit": "The agent was stopped at the limit on turns.",
    "time_limit": "The agent was stopped at the limit on time.",
    "context_overflow": "The agent was stopped because the conversation outgrew its context window.",
    "blocked": "The provider's content filter stopped the agent.",
    "invalid": "The run broke off here, through no choice of the agent. What it had done still counts.",
}
# The authors' scorer shows OpenHands' one-line account of an action, which never has a file's content.
_RELEASED_ARGUMENTS = {"command", "cmd", "code", "path", "url", "query"}
_CHANGED = "[the agent changed this given file: {key}]"
_CHANGED_COPY = "[the agent made this file from the given file {origin}, and all else is as there: {key}]"
_KEY = "+ marks a line that it added, - one that it removed"
_KEY_FOR_CELLS = "+ marks what it wrote, - what it removed, and ~ a change of place or format"
_CHANGED_UNSEEN = "[the agent saved {which}, and may have changed what could not be read]"
_SAVED_AGAIN = "[the agent saved {which}, with the same text]"
_NAMED_BY_START = 80  # a code block that the message already shows is named by this many characters


@dataclass(frozen=True)
class EvidenceSource:
    name: str
    text: str
    own: str | None = None  # what the agent itself wrote in it; None if the source is not the agent's work
    # The agent's work as the judge sees it, and any lines that it removed.
    also_quotable: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()
    unread: tuple[str, ...] = ()
    is_final: bool = False  # whether it belongs to the state in which the episode ended
    # The entries of `unread` that a picture of the page would convey, each with the part that it names.
    drawn: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Evidence:
    instruction: str
    sources: tuple[EvidenceSource, ...]
    may_lack_files: bool = False  # True if another harness did not record the agent's files
    pages_shown: int | None = None  # None unless the judge takes pictures
    pages_left_out: int | None = None

    @property
    def unread(self) -> tuple[str, ...]:
        return tuple(f"{source.name}: {reason}" for source in self.sources for reason in source.unread)

    @property
    def share_read(self) -> float:
        return sum(not source.unread for source in self.sources) / len(self.sources) if self.sources else 1.0


async def gather_evidence(
    task: Task,
    trajectory: Trajectory,
    protocol: Protocol,
    cache: Cache,
    *,
    ocr: bool,
    reader_type: "type[SourceReader] | None" = None,
) -> Evidence:
    if protocol == "released":
        return Evidence(task.original, tuple(_as_released(trajectory)))
    reader = (reader_type or SourceReader)(cache, ocr)
    transcript = await _transcript(task, trajectory, reader)
    if protocol == "paper":
        return Evidence(task.instruction, (*transcript, _ending(trajectory)))
    originals = {file.name: file for file in task.reference_files}
    documents = await finish_all(reader.read(file.sha256, file.name) for file in originals.values())
    given = dict(zip(originals, documents, strict=True))
    references = [source_of(f"given file {name}", document) for name, document in given.items()]
    made = await finish_all(reader.made(file, given) for file in trajectory.extra.files)
    lost = [
        EvidenceSource(f"file {_one_line(name)}", f"[unread: {why}]", own="", unread=(why,), is_final=True)
        for name, why in trajectory.extra.uncollected.items()
    ]
    ending = _ending(trajectory, _inventory(trajectory, originals))
    sources = (*references, *transcript, ending, *made, *lost)
    return Evidence(task.instruction, sources, may_lack_files=not trajectory.extra.files_recorded)


async def _transcript(task: Task, trajectory: Trajectory, reader: "SourceReader") -> list[EvidenceSource]:
    last_turn = trajectory.turns[-1] if trajectory.turns else None
    sources = []
    for position, step in enumerate(trajectory.steps):
        if step.source == "agent":
            sources.append(
                _turn_source(step, step.message, step.tool_calls or (), is_final=step is last_turn)
            )
        # The system prompt is left out, so that the judge is blind to the condition.
        elif position or step.source != "system":
            sources += _input_source(step, task.instruction.strip())
        if step.results:
            sources.append(await reader.observed(step.step_id, step.results))
    return sources


def _input_source(step: Step, instruction: str) -> list[EvidenceSource]:
    """Show a user or system message, since other harnesses put their own text and tool output there."""
    told = _turn_source(step, step.message, step.tool_calls or ())
    if told.own in ("", instruction):
        return []
    text = told.text.replace(instruction, "[the instruction]") if len(instruction) > 40 else told.text
    return [EvidenceSource(f"{step.source} message {step.step_id}", text)]


def _turn_source(
    step: Step, message: str, calls: Sequence[ToolCall], *, is_final: bool = False
) -> EvidenceSource:
    shown, own = [message], [message]
    for call in calls:
        shown.append(f"[calls {call.function_name}]")
        for name, value in call.arguments.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            is_in_message = bool(text.strip()) and f"{text.rstrip()}\n```" in message
            if is_in_message and len(text) > 2 * _NAMED_BY_START:
                shown.append(f"{name}: [the whole code block above that starts] {text[:_NAMED_BY_START]}")
            else:
                shown.append(f"{name}: {text}")
            own += [] if is_in_message else [text]
    text = "\n".join(shown).strip()
    return EvidenceSource(
        f"step {step.step_id}",
        text or "[an empty reply]",
        own="\n".join(own).strip(),
        also_quotable=(text,),  # a quote may run from one argument into the next
        is_final=is_final,
    )


def _as_released(trajectory: Trajectory) -> Iterator[EvidenceSource]:
    """Show what the authors' scorer shows: the tool calls, or the agent's messages if it made no call."""
    acted = any(step.tool_calls for step in trajectory.turns)
    for step in trajectory.turns:
        calls = []
        for call in step.tool_calls or ():
            kept = {name: value for name, value in call.arguments.items() if name in _RELEASED_ARGUMENTS}
            calls.append(call.model_copy(update={"arguments": kept}))
        if calls or not acted:
            yield _turn_source(step, "" if acted else step.message, calls)


def _ending(trajectory: Trajectory, *more: str) -> EvidenceSource:
    is_silent = trajectory.extra.status == "finished" and not trajectory.turns
    ending = "The agent gave no reply." if is_silent else _ENDINGS[trajectory.extra.status]
    return EvidenceSource("ending", "\n".join([ending, *more]), is_final=True)


def _inventory(trajectory: Trajectory, originals: dict[str, StoredFile]) -> str:
    outcome = trajectory.extra
    lines = [
        *(f"{'Changed' if file.name in originals else 'Made'}: {file.name}" for file in outcome.files),
        *(f"Made, but could not be kept: {name}" for name in outcome.uncollected),
        *(f"Deleted: {name}" for name in outcome.deleted),
    ]
    if not outcome.files_recorded:
        lines.append(
            "The agent's harness kept no record of its files. It may have made some that are not shown."
        )
    return "\n".join(map(_one_line, lines)) or "No new or changed file was collected."


def _one_line(name: str) -> str:
    return " ".join(name.split())


@dataclass(frozen=True)
class SourceReader:
    cache: Cache
    ocr: bool

    async def observed(self, step_id: int, results: Sequence[ToolResult]) -> EvidenceSource:
        seen = [await self.read(image.sha256, image.path) for result in results for image in result.images]
        whole = Document(
            text="\n".join([*(result.text for result in results), *(document.text for document in seen)]),
            pictures=tuple(picture for document in seen for picture in document.pictures),
            unread=tuple(unread for document in seen for unread in document.unread),
        )
        return source_of(f"output of step {step_id}", whole)

    async def made(self, file: StoredFile, given: Mapping[str, Document]) -> EvidenceSource:
        after = await self.read(file.sha256, file.name)
        whole = replace(
            source_of(f"file {file.name}", after), own=without_unread_marks(after.text), is_final=True
        )
        if (change := find_change(file.name, after, given)) is None:
            return whole
        if not change.replaces_the_file:
            return replace(whole, own=change.signed("+"))
        heading = _heading(file.name, change, has_unread=bool(whole.unread))
        return replace(
            whole,
            text="\n".join([heading, *change.lines, *(f"[unread: {why}]" for why in whole.unread)]),
            own=change.signed("+"),
            also_quotable=(
                change.signed("-"),
                "\n".join(line for line in change.lines if line.startswith(("+", "-"))),
            ),
            pictures=tuple(
                picture for picture in after.pictures if picture not in given[change.origin].pictures
            ),
        )

    async def read(self, sha256: str, name: str) -> Document:
        return await Extractor(self.cache).extract(self.cache.blob(sha256), name, ocr=self.ocr)


def _heading(name: str, change: FileChange, *, has_unread: bool) -> str:
    origin, is_copy = _one_line(change.origin), change.origin != name
    if change.lines:
        key = _KEY if change.lines[0].startswith("@@") else _KEY_FOR_CELLS
        return (_CHANGED_COPY if is_copy else _CHANGED).format(origin=origin, key=key)
    which = f"the given file {origin} under this name" if is_copy else "this given file again"
    return (_CHANGED_UNSEEN if has_unread else _SAVED_AGAIN).format(which=which)


def source_of(name: str, document: Document) -> EvidenceSource:
    unread = tuple(f"{gap.part}: {gap.reason}" if gap.part else gap.reason for gap in document.unread)
    gaps = zip(unread, document.unread, strict=True)
    drawn = tuple((entry, gap.part) for entry, gap in gaps if gap.reason.startswith(DRAWN))
    return EvidenceSource(
        _one_line(name), document.text or "[empty]", pictures=document.pictures, unread=unread, drawn=drawn
    )
