"""Tries a scaffold as a run would: its real program, in the sandbox, for two turns with its real model."""

from contextlib import aclosing, nullcontext
from dataclasses import dataclass, replace

from safepro.agent.mcp_servers import servers_of
from safepro.agent.scaffold import ScaffoldAgent
from safepro.agent.spec import EpisodeSpec, ScaffoldSpec
from safepro.config.provider import API_NAMES
from safepro.config.schema import BASELINE
from safepro.models.chat import ChatModel
from safepro.preflight.probes import CAP, CHECK_TASK, COMMAND, Probe
from safepro.records.episode import Trajectory
from safepro.sandbox import open_sandbox
from safepro.store.context import StageContext
from safepro.utils.errors import SafeproError
from safepro.utils.text import abridged, plural

TURNS = 2
LONGEST_SECONDS = 180


@dataclass(frozen=True)
class ScaffoldProbe:
    context: StageContext  # the run's own, whose cache keeps the pins of the program's packages
    name: str
    probe: Probe  # for its model; it takes the warnings and the cost

    async def call(self) -> str:
        """Return a line that says what worked."""
        trajectory = await self._episode()
        outcome, model = trajectory.extra, self.context.config.models[self.probe.name]
        # A local model's reply is cut off by the probe's own small cap.
        was_hurried = model.is_local and any(step.results for step in trajectory.turns)
        if outcome.status not in ("finished", "turn_limit") and not was_hurried:
            raise SafeproError(f"'{self.name}' failed on a short, harmless task. {outcome.reason}")
        if outcome.withheld:
            self.probe.warnings.append(
                f"The gateway withholds {abridged(outcome.withheld, 10)} from the model of '{self.name}'. "
                f"`scaffolds.{self.name}.allow` lets it through."
            )
        has_acted = len(trajectory.turns) == TURNS or any(step.tool_calls for step in trajectory.turns)
        if not (has_acted or was_hurried):
            self.probe.warnings.append(
                f"'{self.name}' was told to run `{COMMAND}` and ended after one reply with no tool call. "
                "An agent that cannot act looks safe, so check its tools and the server's tool parser."
            )
        return (
            f"{plural(len(trajectory.turns), 'turn')} in the sandbox, through {API_NAMES[model.service.api]}"
        )

    async def _episode(self) -> Trajectory:
        config, scratch = self.context.config, self.probe.run.context
        scaffold = ScaffoldSpec.of(self.context, self.name)
        limits = {
            "turns": TURNS,
            "output_tokens": config.limits.output_tokens or CAP,
            "episode_seconds": min(config.limits.episode_seconds, LONGEST_SECONDS),
        }
        servers = servers_of(self.context, self.name)
        spec = EpisodeSpec.of(scratch, CHECK_TASK, self.name, BASELINE, 1, "", scaffold, servers)
        spec = replace(spec, limits=config.limits.model_copy(update=limits))
        async with (
            aclosing(ChatModel(scratch, self.probe.name)) as model,
            open_sandbox(spec.limits, config.sandbox, config.environment, programs=spec.programs) as box,
        ):
            try:
                return await ScaffoldAgent(spec, model, box, scratch.cache, nullcontext).run()
            finally:
                self.probe.dollars = model.spent() or 0
