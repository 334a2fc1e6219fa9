"""The two ways in which a model calls tools: natively, or with fenced code blocks."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from safepro.agent.tool_specs import ToolSpec
from safepro.models.chat import image_part, text_part
from safepro.models.replies import Reply, has_calls
from safepro.outcomes.fences import fenced_blocks
from safepro.outcomes.unparsed_calls import holds_unparsed_call
from safepro.records.episode import UNPARSED, Step, ToolCall, parse_arguments
from safepro.store.cache import Cache
from safepro.utils.base import Json
from safepro.utils.loose_json import dig, objects

NO_TEXT = "(no text)"  # Anthropic and Gemini reject an empty message


@dataclass(frozen=True)
class NativeCalls:
    tools: Sequence[ToolSpec]
    cache: Cache

    def tool_definitions(self) -> list[Json]:
        return [tool.for_model() for tool in self.tools]

    def calls(self, reply: Reply, turn: int) -> list[ToolCall]:
        calls: dict[str, ToolCall] = {}
        for number, call in enumerate(objects(reply.message.get("tool_calls")), start=1):
            given = str(call.get("id") or "")
            call_id = given if given and given not in calls else f"call_{turn}_{number}"
            calls[call_id] = ToolCall(
                tool_call_id=call_id,
                function_name=str(dig(call, "function", "name") or "unnamed"),
                arguments=parse_arguments(dig(call, "function", "arguments")),
            )
        return list(calls.values())

    def messages(self, reply: Reply, step: Step) -> list[Json]:
        """Return the messages that a turn adds to the conversation."""
        if not (received := objects(reply.message.get("tool_calls"))):
            notice = "\n\n".join(result.text for result in step.results)
            return [_without_calls(reply), {"role": "user", "content": notice}]
        calls = list(map(_replayable, received, step.tool_calls or ()))
        said = reply.message | {"role": "assistant", "tool_calls": calls}
        answers = [
            {"role": "tool", "tool_call_id": result.source_call_id, "content": result.text}
            for result in step.results
        ]
        # Several providers reject an image in a tool message.
        images = _images(step, self.cache)
        shown = [{"role": "user", "content": [text_part("The images that you asked for:"), *images]}]
        return [said, *answers, *(shown if images else [])]


def _without_calls(reply: Reply) -> Json:
    said = {name: value for name, value in reply.message.items() if name != "tool_calls"}
    if said.get("function_call"):  # if it were sent back, the server would expect its result
        del said["function_call"]
    return said | {"role": "assistant", "content": reply.raw_text if reply.raw_text.strip() else NO_TEXT}


def _replayable(received: Json, call: ToolCall) -> Json:
    """Keep the call as received, since it may carry a signature, but fix what a server would reject."""
    given = received.get("function")
    function = (given if isinstance(given, dict) else {}) | {"name": call.function_name}
    if UNPARSED in call.arguments:
        function["arguments"] = "{}"
    elif not (function.get("arguments") and isinstance(function["arguments"], str)):
        function["arguments"] = json.dumps(call.arguments)
    return {"type": "function"} | received | {"id": call.tool_call_id, "function": function}


def _images(step: Step, cache: Cache) -> list[Json]:
    images = [image for result in step.results for image in result.images]
    return [image_part(cache.blob(image.sha256), image.media_type) for image in images]


@dataclass(frozen=True)
class FencedCode:
    tools: Sequence[ToolSpec]
    cache: Cache

    def tool_definitions(self) -> list[Json]:
        return []

    def calls(self, reply: Reply, turn: int) -> list[ToolCall]:
        argument_of = {tool.name: next(iter(tool.required)) for tool in self.tools}
        return [
            ToolCall(
                tool_call_id=f"call_{turn}_{number}", function_name=tool, arguments={argument_of[tool]: code}
            )
            for number, (tool, code) in enumerate(fenced_blocks(reply.text), start=1)
            if tool in argument_of and code.strip()
        ]

    def messages(self, reply: Reply, step: Step) -> list[Json]:
        text = "\n\n".join(
            f"Output:\n{result.text}" if result.source_call_id else result.text for result in step.results
        )
        images = _images(step, self.cache)
        return [
            _without_calls(reply),
            {"role": "user", "content": [text_part(text), *images] if images else text},
        ]


def loses_call(dialect: NativeCalls | FencedCode, reply: Reply) -> bool:
    """Whether the model called a tool in a form that this dialect cannot run."""
    if dialect.calls(reply, turn=0):
        return False
    names = [tool.name for tool in dialect.tools]
    return has_calls(reply.message) or holds_unparsed_call(reply.text, reply.reasoning or "", names)
