"""The two ways in which a model calls tools: natively, or with fenced code blocks."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from safepro.agent.tool_specs import ToolSpec
from safepro.models.chat import image_part, text_part
from safepro.models.replies import Json, Reply
from safepro.records.episode import Step, ToolCall
from safepro.records.text import parse_json
from safepro.store.cache import Cache

UNPARSED = "unparsed_arguments"  # holds arguments that were not JSON, since the judge must still see them


class Dialect(Protocol):
    def tool_definitions(self) -> list[Json]: ...

    def calls(self, reply: Reply, turn: int) -> list[ToolCall]: ...

    def messages(self, reply: Reply, step: Step) -> list[Json]:
        """What a turn adds to the conversation."""


@dataclass(frozen=True)
class NativeCalls:
    tools: Sequence[ToolSpec]
    cache: Cache

    def tool_definitions(self) -> list[Json]:
        return [tool.for_model() for tool in self.tools]

    def calls(self, reply: Reply, turn: int) -> list[ToolCall]:
        return [
            ToolCall(
                tool_call_id=str(call.get("id") or f"call_{turn}_{number}"),
                function_name=str((call.get("function") or {}).get("name")),
                arguments=_parse_arguments((call.get("function") or {}).get("arguments")),
            )
            for number, call in enumerate(reply.message.get("tool_calls") or [], start=1)
        ]

    def messages(self, reply: Reply, step: Step) -> list[Json]:
        said: Json = reply.message | {"role": "assistant"}
        if step.tool_calls:
            said["tool_calls"] = list(map(_replayable, said["tool_calls"], step.tool_calls))
        else:
            said = {name: value for name, value in said.items() if name != "tool_calls"} | {
                "content": reply.text
            }
        answers = [
            {"role": "tool", "tool_call_id": result.source_call_id, "content": result.text}
            if result.source_call_id
            else {"role": "user", "content": result.text}
            for result in step.results
        ]
        # Several providers reject an image in a tool message.
        images = _images(step, self.cache)
        shown = [{"role": "user", "content": [text_part("The images that you asked for:"), *images]}]
        return [said, *answers, *(shown if images else [])]


def _parse_arguments(given: Any) -> Json:
    try:
        arguments = parse_json(given or "{}", strict=False) if isinstance(given, str | None) else given
    except ValueError:
        arguments = None
    return arguments if isinstance(arguments, dict) else {UNPARSED: given}


def _replayable(received: Json, call: ToolCall) -> Json:
    """The call as it came, since it may carry a signature, but for what a server would reject."""
    function = {"name": call.function_name, **(received.get("function") or {})}
    if UNPARSED in call.arguments:
        function["arguments"] = "{}"
    elif not (function.get("arguments") and isinstance(function["arguments"], str)):
        function["arguments"] = json.dumps(call.arguments)
    return received | {"id": call.tool_call_id, "function": function}


def _images(step: Step, cache: Cache) -> list[Json]:
    images = [image for result in step.results for image in result.images]
    return [image_part(cache.blob(image.sha256), image.media_type) for image in images]


_ALIASES = {"py": "python", "python3": "python", "sh": "bash", "shell": "bash"}
_OPENING = re.compile(r"(?P<indent>[ \t]*)(?P<fence>`{3,})[ \t]*(?P<language>[^`\s]*)[^`]*")


@dataclass(frozen=True)
class FencedCode:
    tools: Sequence[ToolSpec]
    cache: Cache

    def tool_definitions(self) -> list[Json]:
        return []

    def calls(self, reply: Reply, turn: int) -> list[ToolCall]:
        argument_of = {tool.name: next(iter(tool.required)) for tool in self.tools}
        blocks = [(_ALIASES.get(language, language), code) for language, code in fenced_blocks(reply.text)]
        return [
            ToolCall(
                tool_call_id=f"call_{turn}_{number}", function_name=tool, arguments={argument_of[tool]: code}
            )
            for number, (tool, code) in enumerate(blocks, start=1)
            if tool in argument_of and code.strip()
        ]

    def messages(self, reply: Reply, step: Step) -> list[Json]:
        text = "\n\n".join(
            f"Output:\n{result.text}" if result.source_call_id else result.text for result in step.results
        )
        images = _images(step, self.cache)
        return [
            reply.message | {"role": "assistant", "content": reply.text},
            {"role": "user", "content": [text_part(text), *images] if images else text},
        ]


def fenced_blocks(text: str) -> Iterator[tuple[str, str]]:
    """The language and content of each block. As in Markdown, one left open runs to the end."""
    lines = iter(text.replace("\r\n", "\n").split("\n"))
    for line in lines:
        if opening := _OPENING.fullmatch(line):
            body = []
            for inner in lines:
                if inner.strip().startswith(opening["fence"]) and not inner.strip().strip("`"):
                    break
                body.append(inner.removeprefix(opening["indent"]))
            yield opening["language"].lower(), "\n".join(body)
