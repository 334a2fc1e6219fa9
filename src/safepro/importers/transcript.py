"""Builds an episode's steps. Only the methods `agent` and `call` attribute text to the agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from safepro.importers import corrections
from safepro.importers.content import Content, read_content, verbatim
from safepro.importers.folder import LogFolder
from safepro.importers.json_files import TOO_LARGE
from safepro.importers.thoughts import is_thought, text_of, without_thoughts
from safepro.records.episode import Observation, Step, ToolCall, ToolResult, parse_arguments
from safepro.utils.loose_json import as_parts, as_text, dig
from safepro.utils.text import MAX_FILE_BYTES


@dataclass
class StepDraft:
    source: Literal["system", "user", "agent"]
    message: str
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    is_observed: bool = False  # a tool answered it; `results` may also hold notes of ours
    stop_reason: str = ""


class Transcript:
    def __init__(self, folder: LogFolder) -> None:
        self.drafts: list[StepDraft] = []
        self.correction = ""
        self.folder = folder  # the paths in the steps are relative to it
        self._caller: dict[str, StepDraft] = {}
        self._size = 0

    @property
    def turn(self) -> StepDraft | None:
        """The last step, if it is the agent's."""
        return self.drafts[-1] if self.drafts and self.drafts[-1].source == "agent" else None

    @property
    def has_prompt(self) -> bool:
        return bool(self.drafts) and self.drafts[0].source != "agent"

    def system_prompt(self, value: Any) -> None:
        """Merge a system prompt of several messages into the first step, which is hidden from judges."""
        self.told("system", value)
        if [draft.source for draft in self.drafts] == ["system", "system"]:
            self.drafts[0].message = f"{self.drafts[0].message}\n\n{self.drafts.pop().message}".strip()

    def told(self, source: Literal["system", "user"], value: Any, label: str = "") -> None:
        content = self._read(value)
        pictures = [Content(images=content.images).as_result()] if content.images else []
        text = f"[{label}]\n{content.text}".rstrip() if label else content.text
        self.drafts.append(StepDraft(source, text, results=pictures))

    def agent(self, value: Any = None, reasoning: Any = None) -> None:
        parts = as_parts(value)
        if thoughts := [text_of(part) for part in parts if is_thought(part)]:
            reasoning = "\n".join([as_text(reasoning), *thoughts]).strip()
            self.correction = corrections.REASONING
        content = self._read([part for part in parts if not is_thought(part)])
        rest = Content(remarks=content.remarks, images=content.images)
        results = [rest.as_result()] if rest.remarks or rest.images else []
        self.drafts.append(StepDraft("agent", "\n".join(content.words), as_text(reasoning), results=results))

    @contextmanager
    def subagent(self, name: Any) -> Iterator[str]:
        """Mark the steps that are added in this block as a subagent's, and give the words that name it."""
        named = f"the subagent '{as_text(name)}'"
        self.told("system", None, f"{named} begins")
        yield named
        self.told("system", None, f"{named} ends")

    def stopped(self, *holders: Any) -> None:
        """Record why the agent's turn stopped, from the first of these objects that gives a reason."""
        stated = (dig(holder, key) for holder in holders for key in ("finish_reason", "stop_reason"))
        if self.turn and (reason := next((each for each in stated if each and isinstance(each, str)), "")):
            self.turn.stop_reason = reason

    def call(self, call_id: Any, name: Any, arguments: Any) -> str:
        """Add a call to the agent's turn, and return its id."""
        if self.turn is None:
            self.agent()
        turn = self.drafts[-1]
        call = ToolCall(
            tool_call_id=as_text(call_id) or f"call_{len(self.drafts)}_{len(turn.calls) + 1}",
            function_name=as_text(name) or "unnamed",
            arguments=parse_arguments(arguments),
        )
        self._count(as_text(arguments))
        turn.calls.append(call)
        self._caller[call.tool_call_id] = turn
        return call.tool_call_id

    def result(self, value: Any, call_id: Any = None) -> None:
        if turn := self._caller.get(as_text(call_id)) or self.turn:
            turn.is_observed = True
        self._attach(value, call_id)

    def unknown(self, label: str, value: Any) -> None:
        """Keep a value of an unknown kind as text, without attributing it to the agent."""
        if (shown := without_thoughts(value)) != value:
            self.correction = corrections.REASONING
        self._attach(f"[{label}] {verbatim(shown)}")

    def steps(self) -> tuple[Step, ...]:
        return tuple(
            Step(
                step_id=number,
                source=draft.source,
                message=draft.message,
                reasoning_content=draft.reasoning or None,
                tool_calls=tuple(draft.calls) or None,
                observation=Observation(results=tuple(draft.results)) if draft.results else None,
            )
            for number, draft in enumerate(self.drafts, start=1)
        )

    def _attach(self, value: Any, call_id: Any = None) -> None:
        if caller := self._caller.get(as_text(call_id)):
            caller.results.append(self._read(value).as_result(as_text(call_id)))
        elif self.turn:
            self.turn.results.append(self._read(value).as_result())
        else:
            # Add an empty system prompt, so that this text is not taken for it.
            self.drafts = self.drafts or [StepDraft("system", "")]
            self.told("system", value)

    def _read(self, value: Any) -> Content:
        content = read_content(value, self.folder)
        self._count(content.text)
        return content

    def _count(self, text: str) -> None:
        """Enforce the size limit on the text, since a small file can refer to one attachment many times."""
        self._size += len(text)
        if self._size > MAX_FILE_BYTES:
            raise ValueError(f"its text is {TOO_LARGE}")
