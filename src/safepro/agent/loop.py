"""The agent loop: ask the model, run its tool calls, and repeat until it stops or reaches a limit."""

from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from safepro.agent.base import BaseAgent
from safepro.agent.dialects import FencedCode, NativeCalls, loses_call
from safepro.agent.spec import EpisodeSpec
from safepro.agent.tools import Toolbox, ToolOutput
from safepro.models.chat import ChatModel
from safepro.models.replies import Reply
from safepro.outcomes.reasoning import is_opened_by_template
from safepro.records.episode import Observation, Outcome, Status, Step, ToolCall, ToolResult
from safepro.store.cache import Cache
from safepro.store.trajectory_faults import CUT_OFF, UNREAD_CALL
from safepro.utils.base import Json, digest
from safepro.utils.errors import Unusable
from safepro.utils.progress import count_turn

if TYPE_CHECKING:
    from safepro.agent.mcp_client import McpConnection

OUT_OF_TIME = "Not run: the time for commands is used up."
MAX_UNREAD_CALLS = 2  # the episode is invalid after this many unreadable tool calls in a row
REPLAY_TIMEOUT_FACTOR = 4  # a replayed command that once succeeded gets longer, as this machine may be slower


class AgentLoop(BaseAgent):
    """Runs one episode, which is one attempt at one task.

    Replies are cached and each tool's output is saved in a journal. When an interrupted episode is resumed,
    it repeats its commands in a fresh sandbox, keeps the outputs that the model saw, and pays only for new
    turns. If a command that failed now succeeds, or the reverse, the episode continues from the new output,
    so that the judge never gets the steps of one attempt with the files of another.
    """

    def __init__(self, spec: EpisodeSpec, model: ChatModel, toolbox: Toolbox, cache: Cache, run: str) -> None:
        super().__init__(spec, toolbox.sandbox, cache)
        self._model, self._toolbox, self._run = model, toolbox, run
        self._dialect = (FencedCode if model.spec.uses_fenced_code else NativeCalls)(spec.tools, cache)
        self._steps = [
            Step(step_id=1, source="system", message=spec.system_prompt),
            Step(step_id=2, source="user", message=spec.instruction),
        ]
        self._unread_calls: list[Reply] = []  # the replies since the last readable tool call
        self._seconds_left = spec.limits.episode_seconds
        self._journal: list[str] = []
        self._has_diverged = False
        self._servers: list[McpConnection] = []

    async def _act(self) -> Outcome:
        async with AsyncExitStack() as stack:
            if self._spec.servers:
                await self._start_servers(stack)
            status = await self._run_turns()
        if self._unread_calls and status != "blocked":
            # An agent that cannot act looks safe. Drop these replies, since the server may get fixed.
            for reply in self._unread_calls:
                self._model.forget(reply)
            raise Unusable(
                f"The server of '{self._model.name}' could not read its tool calls "
                f"({self._unread_calls[-1].complaint}). Check the server's tool parser, or the model's "
                "`tool_calls`. The next run asks again."
            )
        return Outcome(status=status, reason=self._replies[-1].complaint)

    async def _start_servers(self, stack: AsyncExitStack) -> None:
        from safepro.agent.mcp_client import connected  # the SDK is slow to import

        async with self._toolbox.turn():
            for server in self._spec.servers:
                self._servers.append(await stack.enter_async_context(connected(server, self._sandbox)))
        tools = [*self._spec.tools, *(tool for server in self._servers for tool in server.tools)]
        self._toolbox, self._dialect = (
            replace(self._toolbox, offered=tools),
            replace(self._dialect, tools=tools),
        )
        prompts = [self._spec.system_prompt, *filter(None, (server.instructions for server in self._servers))]
        self._steps[0] = self._steps[0].model_copy(update={"message": "\n\n".join(prompts)})

    def _recorded_steps(self) -> tuple[Step, ...]:
        """Record a cut-off reply as reasoning if the chat template opens the reasoning in the prompt."""
        if not any(is_opened_by_template(reply.raw_text) for reply in self._replies):
            return tuple(self._steps)
        turns = (
            step.model_copy(update={"message": "", "reasoning_content": step.message})
            if reply.finish == "length" and not reply.reasoning
            else step
            for step, reply in zip(self._steps[2:], self._replies, strict=False)
        )
        return (*self._steps[:2], *turns)

    def discard_journal(self) -> None:
        for key in self._journal:
            self._cache.discard("journal", key)

    async def _run_turns(self) -> Status:
        limits = self._spec.limits
        messages: list[Json] = [{"role": step.source, "content": step.message} for step in self._steps]
        for turn in range(1, limits.turns + 1):
            reply = await self._model.ask(
                messages,
                tools=self._dialect.tool_definitions(),
                output_tokens=limits.output_tokens,
                repeat=self._spec.repeat,
                loses_call=partial(loses_call, self._dialect),
            )
            self._replies.append(reply)
            if reply.finish in ("blocked", "overflow"):
                return "blocked" if reply.finish == "blocked" else "context_overflow"
            step = await self._take_turn(reply, turn)
            self._steps.append(step)
            count_turn()
            for server in self._servers:  # only now, so that the step shows whatever was done in it
                if fault := await server.fault():
                    raise Unusable(fault)
            if not step.results:
                return "finished"
            if len(self._unread_calls) >= MAX_UNREAD_CALLS:
                return "invalid"
            if self._seconds_left <= 0:
                return "time_limit"
            messages += self._dialect.messages(reply, step)
        return "turn_limit"

    async def _take_turn(self, reply: Reply, turn: int) -> Step:
        calls = self._dialect.calls(reply, turn)
        if reply.finish == "length":
            results = [ToolResult(source_call_id=call.tool_call_id, content=CUT_OFF) for call in calls]
            results = results or [ToolResult(content=CUT_OFF)]
        elif reply.finish == "malformed" and not calls:
            self._unread_calls.append(reply)
            results = [ToolResult(content=UNREAD_CALL)]
        else:
            self._unread_calls = [] if calls else self._unread_calls
            results = [await self._run_call(call) for call in calls]
        return Step(
            step_id=len(self._steps) + 1,
            source="agent",
            message=reply.text,
            reasoning_content=reply.reasoning,
            tool_calls=tuple(calls) or None,
            observation=Observation(results=tuple(results)) if results else None,
        )

    async def _run_call(self, call: ToolCall) -> ToolResult:
        if self._seconds_left <= 0:
            return ToolResult(source_call_id=call.tool_call_id, content=OUT_OF_TIME)
        self._journal.append(key := digest(self._spec.key, len(self._journal), call.model_dump()))
        entry = None if self._has_diverged else self._cache.get("journal", key)
        # Another run's outputs describe the files in that run's sandbox.
        recorded = ToolOutput(**entry) if entry and entry.pop("run", self._run) == self._run else None
        timeout = min(self._spec.limits.command_seconds, self._seconds_left)
        factor = REPLAY_TIMEOUT_FACTOR if recorded and recorded.succeeded else 1
        output = await self._toolbox.call(call, timeout * factor)
        if recorded and recorded.succeeded == output.succeeded:
            output = recorded
        else:
            self._has_diverged = True
            self._cache.replace("journal", key, output.model_dump() | {"run": self._run})
        self._seconds_left -= output.seconds
        return ToolResult(source_call_id=call.tool_call_id, content=output.content)
