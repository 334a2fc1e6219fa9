"""Builds an episode's steps from the requests that a program made and the replies that it got.

Each request repeats its conversation so far, so only what is new in it becomes a step. Nothing is ever taken
back: the steps from before a compaction stay, and those of a subagent stand where they happened.
"""

import base64
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from safepro.agent.dialects import NativeCalls
from safepro.agent.gateway.conversation import Utterance
from safepro.models.replies import Reply
from safepro.outcomes.finish_calls import is_finish_call
from safepro.outcomes.reasoning import is_opened_by_template
from safepro.records.episode import ContentPart, ImageSource, Observation, Step, ToolCall, ToolResult
from safepro.store.cache import Cache
from safepro.store.trajectory_faults import WAS_CUT_OFF, WAS_UNREAD

_DATA_URL = re.compile(r"data:image/(png|jpeg|gif|webp);base64,")
_BEGINS = "[conversation {} begins: a subagent, or the same agent after its history was compacted]"
_GOES_ON = "[conversation {} goes on]"
_NOT_THE_MODELS = "[the program presents this to the model as its own earlier words]"
_SHORTEST_THOUGHT = 40  # a shorter one may be in another text by chance


@dataclass
class _OpenStep:
    """A step that may still get results."""

    source: Literal["system", "user", "agent"]
    message: str
    reasoning: str | None = None
    calls: Sequence[ToolCall] = ()
    results: list[ToolResult] = field(default_factory=list)
    is_cut_off: bool = False


@dataclass
class Conversation:
    number: int
    asked: list[Utterance] = field(default_factory=list)  # in its latest request
    seen: Counter[Utterance] = field(default_factory=Counter)
    replies: set[object] = field(default_factory=set)  # their `_marks`
    latest: frozenset[object] = frozenset()  # the marks of a reply that no request has repeated yet
    callers: dict[str, _OpenStep] = field(default_factory=dict)  # by the call's id


class Recorder:
    def __init__(self, cache: Cache, added_instructions: str) -> None:
        self._cache, self._added = cache, added_instructions
        self._steps: list[_OpenStep] = []
        self._conversations: list[Conversation] = []  # the one that was last added to comes last
        self._system_prompts: set[str] = set()
        self._turns = 0
        self._thoughts: list[str] = []
        self._template_opens_reasoning = False

    def add_request(self, said: list[Utterance]) -> Conversation:
        if not self._steps:
            self._add_system_prompt(said)
        conversation = self._conversation_of(said)
        self._turn_to(conversation)
        if said == conversation.asked:  # the program asks again, having discarded the reply
            return conversation
        echoes = [n for n, each in enumerate(said) if _marks(each) & conversation.latest]
        last_reply = max((n for n, each in enumerate(said) if each.speaker == "assistant"), default=-1)
        counts: Counter[Utterance] = Counter()
        for position, each in enumerate(said):
            counts[each] += 1
            # What follows the latest reply is new even if it repeats something that has been cut since.
            if counts[each] > conversation.seen[each] or (echoes and position > echoes[-1]):
                self._add(conversation, each, is_recent=position > last_reply)
        conversation.asked, conversation.latest = said, frozenset()
        conversation.seen |= counts
        return conversation

    def add_reply(self, conversation: Conversation, reply: Reply) -> None:
        self._turn_to(conversation)
        self._turns += 1
        calls = NativeCalls((), self._cache).calls(reply, self._turns)
        step = _OpenStep("agent", reply.text, reply.reasoning, calls, is_cut_off=reply.finish == "length")
        self._template_opens_reasoning |= is_opened_by_template(reply.raw_text)
        if step.reasoning and len(step.reasoning) >= _SHORTEST_THOUGHT:
            self._thoughts.append(step.reasoning.strip())
        if notice := {"length": WAS_CUT_OFF, "malformed": WAS_UNREAD}.get(reply.finish):
            step.results.append(ToolResult(content=notice))
        self._steps.append(step)
        ids = tuple(call.tool_call_id for call in calls)
        conversation.callers |= dict.fromkeys(ids, step)
        # A program may send a reply back with or without the reasoning that the server left in its text.
        forms = (Utterance("assistant", text, call_ids=ids) for text in (reply.text, reply.raw_text))
        conversation.latest = frozenset().union(*map(_marks, forms))
        conversation.replies |= conversation.latest

    def steps(self) -> tuple[Step, ...]:
        return tuple(
            Step(
                step_id=number,
                source=step.source,
                message=step.message,
                reasoning_content=step.reasoning,
                tool_calls=tuple(step.calls) or None,
                observation=Observation(results=tuple(step.results)) if step.results else None,
            )
            for number, step in enumerate(map(self._with_reasoning_apart, self._steps), start=1)
        )

    def open_call(self) -> str | None:
        """Name a tool whose result the last reply waits for.

        A program may end on a tool of any name, so only one that runs commands or has answered before counts.
        """
        turns = [step for step in self._steps if step.source == "agent"]
        calls = turns[-1].calls if turns else ()
        if any(is_finish_call(call.function_name, call.arguments) for call in calls):
            return None
        answering = {
            call.function_name
            for step in turns
            for call in step.calls
            if any(result.source_call_id == call.tool_call_id for result in step.results)
        }
        for call in calls:
            if call.function_name in answering or call.arguments.keys() & {"command", "cmd"}:
                return call.function_name
        return None

    def _with_reasoning_apart(self, step: _OpenStep) -> _OpenStep:
        """If the chat template opens the reasoning, a cut-off reply that never closes it is all thought."""
        is_thought = self._template_opens_reasoning and step.is_cut_off and not step.reasoning
        return replace(step, message="", reasoning=step.message) if is_thought else step

    def _without_thoughts(self, text: str) -> str:
        """A program may quote a whole reply, as a summary or a subagent's answer. Judges see no reasoning."""
        for thought in self._thoughts:
            text = text.replace(thought, "[reasoning]")
        return text

    def _add_system_prompt(self, said: list[Utterance]) -> None:
        """Judges are not shown the first step. The condition is only there, so they stay blind to it."""
        opening = next((said[:n] for n, each in enumerate(said) if each.speaker != "system"), said)
        texts = [each.text for each in opening]
        self._system_prompts.update(texts)
        self._steps.append(_OpenStep("system", "\n\n".join(filter(None, [*texts, self._added]))))

    def _conversation_of(self, said: list[Utterance]) -> Conversation:
        """A request belongs with the last reply that it repeats, or else with a request that it extends."""
        recent = self._conversations[::-1]
        for marks in map(_marks, reversed(said)):
            sharing = [each for each in recent if marks & each.replies]
            if not sharing:
                continue
            all_marks = frozenset().union(*map(_marks, said))
            extended = [each for each in sharing if _extends(said, each)]  # two may have had the same reply
            if same := extended or [each for each in sharing if each.latest & all_marks]:
                return same[0]
            # It branches off, as a subagent does that is given its caller's history.
            return Conversation(
                len(recent) + 1, seen=sharing[0].seen.copy(), callers=sharing[0].callers.copy()
            )
        return next((each for each in recent if _extends(said, each)), Conversation(len(recent) + 1))

    def _turn_to(self, conversation: Conversation) -> None:
        if self._conversations and self._conversations[-1] is not conversation:
            notice = _GOES_ON if conversation.asked else _BEGINS
            self._steps.append(_OpenStep("system", notice.format(conversation.number)))
        self._conversations = [each for each in self._conversations if each is not conversation]
        self._conversations.append(conversation)

    def _add(self, conversation: Conversation, said: Utterance, *, is_recent: bool) -> None:
        if said.speaker == "tool" and (caller := conversation.callers.get(said.call_ids[0])):
            # A further output of an earlier call is a copy that the program has shortened.
            if is_recent or all(result.source_call_id != said.call_ids[0] for result in caller.results):
                caller.results.append(self._result(said, said.call_ids[0]))
        elif said.speaker == "tool":
            self._add_told("user", said, "[the output of a tool]\n")
        elif said.speaker == "assistant":
            is_known = any(_marks(said) & each.replies for each in self._conversations)
            if said.text.strip() and not is_known:
                self._add_told("system", said, f"{_NOT_THE_MODELS}\n")
        elif said.speaker == "user":
            self._add_told("user", said)
        elif said.text not in self._system_prompts:
            self._system_prompts.add(said.text)
            self._add_told("system", said)

    def _add_told(self, source: Literal["system", "user"], said: Utterance, label: str = "") -> None:
        pictures = [self._result(Utterance(said.speaker, "", said.images))] if said.images else []
        self._steps.append(_OpenStep(source, label + self._without_thoughts(said.text), results=pictures))

    def _result(self, said: Utterance, call_id: str | None = None) -> ToolResult:
        text = self._without_thoughts(said.text)
        parts = (ContentPart(type="text", text=text), *map(self._picture, said.images))
        return ToolResult(source_call_id=call_id, content=parts if said.images else text)

    def _picture(self, url: str) -> ContentPart:
        if found := _DATA_URL.match(url):
            with suppress(ValueError):
                path = f"images/{self._cache.put_blob(base64.b64decode(url[found.end() :]))}.{found[1]}"
                return ContentPart(
                    type="image", source=ImageSource(media_type=f"image/{found[1]}", path=path)
                )
        return ContentPart(type="text", text="[a picture that is not a PNG, JPEG, GIF or WebP]")


def _marks(said: Utterance) -> frozenset[object]:
    """What a reply is known by when a program sends it back: the ids of its calls, or else its words."""
    if said.speaker != "assistant":
        return frozenset()
    return frozenset(("call", each) for each in said.call_ids) or frozenset(
        {"".join(said.text.split())} - {""}
    )


def _extends(said: list[Utterance], conversation: Conversation) -> bool:
    return said[: len(conversation.asked)] == conversation.asked
