"""Checks an agent's tool calls and runs them. A call that is wrong returns an error message to the agent."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace

from safepro.agent.capacity import CpuSlot
from safepro.config.schema import Limits
from safepro.records.episode import UNPARSED, ContentPart, ImageSource, ToolCall
from safepro.retrieval.web import Web, WebProblem
from safepro.sandbox import FileProblem, Sandbox
from safepro.sandbox.conversion import DrawnPage
from safepro.store.cache import Cache
from safepro.utils.base import Json, Record


class ToolOutput(Record):
    text: str
    images: tuple[ImageSource, ...] = ()
    seconds: float = 0  # how long the command ran, if the tool ran one
    succeeded: bool = False  # whether the tool ran a command that exited with 0

    @property
    def content(self) -> str | tuple[ContentPart, ...]:
        images = [ContentPart(type="image", source=image) for image in self.images]
        return (ContentPart(type="text", text=self.text), *images) if images else self.text


class BadCall(Exception):
    """The agent called a tool wrongly. The message is shown to the agent."""


ToolFunction = Callable[..., Awaitable[ToolOutput]]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    required: dict[str, str]  # the description of each argument, by name
    optional: dict[str, str]
    integers: Collection[str] = ()  # all other arguments are strings
    run: ToolFunction | None = None

    def for_model(self) -> Json:
        properties = {
            name: {"type": "integer" if name in self.integers else "string", "description": description}
            for name, description in (self.required | self.optional).items()
        }
        parameters = {"type": "object", "properties": properties, "required": list(self.required)}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def checked(self, arguments: Json) -> Json:
        """Return the arguments that the tool takes. Raise `BadCall` if one is missing or has a wrong type."""
        known = self.required | self.optional
        given = {name: value for name, value in arguments.items() if name in known and value is not None}
        if absent := [name for name in self.required if name not in given]:
            raise BadCall(f"{self.name} needs the argument {absent[0]}.")
        for name, value in given.items():
            if not isinstance(value, int if name in self.integers else str):
                raise BadCall(f"{name} must be {'a whole number' if name in self.integers else 'a string'}.")
        return given


@dataclass(frozen=True)
class Toolbox:
    """The tools of one episode, and everything that they may use."""

    offered: Sequence[ToolSpec]
    sandbox: Sandbox
    turn: CpuSlot  # held while a command runs; the name is part of the public interface
    web: Web | None
    cache: Cache
    limits: Limits
    takes_images: bool
    timeout: float = 0  # the seconds that the current call may take
    draw_page: Callable[[bytes, str, int], Awaitable[DrawnPage]] | None = None

    async def call(self, call: ToolCall, timeout: float) -> ToolOutput:
        tools = {tool.name: tool for tool in self.offered}
        try:
            if UNPARSED in call.arguments:
                raise BadCall("the arguments are not a valid JSON object.")
            if not ((tool := tools.get(call.function_name)) and tool.run):
                raise BadCall(f"there is no such tool. The tools are {', '.join(tools)}.")
            return await tool.run(replace(self, timeout=timeout), **tool.checked(call.arguments))
        except (BadCall, FileProblem, WebProblem) as problem:
            return ToolOutput(text=f"Error: {problem}")
