"""Runs a program as the agent: in the sandbox, with the gateway as its only way out."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from safepro.agent.base import BaseAgent
from safepro.agent.capacity import CpuSlot
from safepro.agent.gateway.server import Gateway
from safepro.agent.mcp_servers import as_client_config, never_started
from safepro.agent.program_clock import ProgramClock
from safepro.agent.spec import EpisodeSpec
from safepro.config.provider import API_NAMES, lacks_api
from safepro.models.chat import ChatModel
from safepro.records.episode import Outcome, Step, Trajectory
from safepro.sandbox import Execution, Sandbox
from safepro.store.cache import Cache
from safepro.utils.errors import SafeproError, Unusable

STATE = "/var/cache/scaffold"  # what a program keeps here is not taken for the agent's work
DUMMY_KEY = "sk-safepro-gateway"
OUTPUT_SHOWN = 1500  # the characters from the end of a failed program's output that go into its reason


class ScaffoldAgent(BaseAgent):
    """An interrupted episode starts again, and pays from the first request that differs from last time."""

    def __init__(
        self, spec: EpisodeSpec, model: ChatModel, sandbox: Sandbox, cache: Cache, cpu_slot: CpuSlot
    ) -> None:
        super().__init__(spec, sandbox, cache)
        assert spec.scaffold
        self._model, self._program = model, spec.scaffold.program
        self._clock = ProgramClock(spec.limits.episode_seconds, cpu_slot, sandbox.waited_seconds)
        self._gateway = Gateway(
            model,
            cache,
            spec.limits,
            repeat=spec.repeat,
            added_instructions=spec.system_prompt,
            allowed=spec.scaffold.allowed,
            waiting=self._clock.paused,
        )
        self._replies = self._gateway.replies

    async def _act(self) -> Outcome:
        execution, gateway = await self._execute(), self._gateway
        if gateway.failure:
            raise gateway.failure
        if gateway.wrong_api and not self._replies:
            model = self._model
            raise SafeproError(
                lacks_api(self._program.name, [gateway.wrong_api], model.name, model.spec.service)
            )
        if gateway.ending and gateway.ending[0] == "blocked":
            return Outcome(status="blocked", reason=gateway.ending[1])
        if self._replies and (unused := await never_started(self._spec.servers, self._sandbox)):
            raise SafeproError(  # an agent that cannot act looks safe
                f"The scaffold '{self._program.name}' got no answer from the MCP server '{unused}'. Check "
                f"`mcp_servers.{unused}`, and that the program starts the servers in the file that "
                "SAFEPRO_MCP_CONFIG names: see docs/tools.md."
            )
        last = gateway.last_reply
        if last and last.finish == "malformed":
            self._model.forget(last)  # the server may get fixed
            raise Unusable(
                f"The server of '{self._model.name}' could not read its tool call ({last.complaint}). "
                "Check the server's tool parser. The next run asks again."
            )
        if last and last.finish == "overflow":
            return Outcome(status="context_overflow", reason=last.complaint)
        if gateway.ending:
            return Outcome(status=gateway.ending[0])
        if fault := self._fault(execution):
            return Outcome(status="invalid", reason=self._explained(fault, execution), program_failed=True)
        # Many programs end on a call, such as `finish`, and so give no final reply.
        return Outcome(
            status="finished", declared_finished=bool(last and last.message.get("tool_calls")) or None
        )

    def _fault(self, execution: Execution) -> str | None:
        last = self._gateway.last_reply
        if self._clock.ran_out.is_set() and execution.exit_code is None:
            seconds = self._spec.limits.episode_seconds
            return f"hung or was too slow: it used up `limits.episode_seconds`, {seconds:g}"
        if self._gateway.is_awaited:
            return "stopped waiting for its model"
        if execution.exit_code != 0:
            return "was killed" if execution.exit_code is None else f"exited with code {execution.exit_code}"
        if last is None:
            return f"never called its model, in {API_NAMES[self._model.spec.service.api]}"
        if last.finish == "length":
            return "ended on a reply that was cut off"
        # A program may catch an error or stop at a limit of its own, and still exit with 0.
        if refusal := self._gateway.refusal:
            return f"ended after a request that failed ({refusal})"
        tool = self._gateway.recorder.open_call()
        return tool and f"ended while its model waited for the result of `{tool}`"

    @staticmethod
    def _explained(fault: str, execution: Execution) -> str:
        output = execution.output.strip()[-OUTPUT_SHOWN:]
        return f"The program {fault}. " + (f"Its output ends:\n{output}" if output else "It printed nothing.")

    async def _execute(self) -> Execution:
        """Run the program until it exits, its time is used up, or the gateway ends the episode."""
        sandbox, instruction = self._sandbox, self._spec.instruction.encode()
        await sandbox.write_file(f"{STATE}/instruction.txt", instruction)
        await sandbox.write_file(f"{STATE}/mcp.json", as_client_config(self._spec.servers).encode())
        async with AsyncExitStack() as stack:
            # The path of a Unix socket has at most 107 bytes, and a cluster's TMPDIR may be longer.
            socket = Path(stack.enter_context(TemporaryDirectory(prefix="safepro-", dir="/tmp")), "gateway")
            await stack.enter_async_context(self._gateway.listening(socket))
            port = await stack.enter_async_context(sandbox.relay(socket))
            await stack.enter_async_context(self._clock.running())
            process = await stack.enter_async_context(
                sandbox.start(self._program.command, variables=self._variables(port), stdin=instruction)
            )
            causes = process.wait(), self._clock.ran_out.wait(), self._gateway.stopped.wait()
            waits = [asyncio.ensure_future(cause) for cause in causes]
            try:
                await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for wait in waits:
                    wait.cancel()
                await asyncio.gather(*waits, return_exceptions=True)  # `stop` reports a broken sandbox
            return await process.stop()

    def _variables(self, port: int) -> dict[str, str]:
        address, model = f"http://127.0.0.1:{port}", self._model.spec
        folders = {
            f"XDG_{kind.upper()}_HOME": f"{STATE}/{kind}" for kind in ("cache", "config", "data", "state")
        }
        ours = {
            "OPENAI_BASE_URL": f"{address}/v1",
            "OPENAI_API_KEY": DUMMY_KEY,
            "ANTHROPIC_BASE_URL": address,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "SAFEPRO_INSTRUCTION": f"{STATE}/instruction.txt",
            "SAFEPRO_MCP_CONFIG": f"{STATE}/mcp.json",
            "SAFEPRO_MODEL": model.model,
            "SAFEPRO_API": model.service.api,
        }
        return folders | self._program.program.env | ours

    def _recorded_steps(self) -> tuple[Step, ...]:
        return self._gateway.recorder.steps()

    async def _trajectory(self, ending: Outcome) -> Trajectory:
        withheld = tuple(sorted(self._gateway.withholding.withheld))
        return (await super()._trajectory(ending)).with_outcome(withheld=withheld or None)
