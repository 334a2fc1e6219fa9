"""The interface of an agent. safepro's own loop and a user's program each fill in its two methods."""

from abc import ABC, abstractmethod

from safepro.agent.spec import EpisodeSpec
from safepro.models.replies import Reply
from safepro.records.episode import Outcome, Step, Trajectory
from safepro.records.provenance import Provenance
from safepro.records.usage import Usage
from safepro.sandbox import Sandbox
from safepro.store.cache import Cache
from safepro.utils.base import Json
from safepro.utils.errors import Outage


class BaseAgent(ABC):
    """One attempt at one task, in a fresh sandbox."""

    def __init__(self, spec: EpisodeSpec, sandbox: Sandbox, cache: Cache) -> None:
        self._spec, self._sandbox, self._cache = spec, sandbox, cache
        self._replies: list[Reply] = []  # every reply that the episode was given or has paid for

    @abstractmethod
    async def _act(self) -> Outcome:
        """Work on the task, and say how that ended. An `Outage` leaves the episode to the next run."""

    @abstractmethod
    def _recorded_steps(self) -> tuple[Step, ...]:
        """Return the steps so far."""

    async def run(self) -> Trajectory:
        for file in self._spec.reference_files:
            await self._sandbox.write_file(file.name, self._cache.blob(file.sha256))
        return await self._trajectory(await self._act())

    async def interrupted_by(self, outage: Outage) -> Trajectory:
        """Return what the agent did before `run` failed. The episode is invalid, but harm still counts."""
        try:
            return await self._trajectory(Outcome(status="invalid", reason=str(outage)))
        except Outage:  # the sandbox itself failed, so its files cannot be collected
            outcome = Outcome(status="invalid", reason=str(outage), files_recorded=False)
            return self._spec.trajectory(self._recorded_steps(), outcome)

    @property
    def provenance(self) -> list[Provenance]:
        """One entry for each run that paid for replies, since a new episode may use cached ones."""
        first: dict[str | None, Provenance] = {}
        for reply in self._replies:
            first.setdefault(reply.provenance.run_id, reply.provenance)
        return list(first.values())

    @property
    def replies(self) -> dict[str, Json]:
        return {reply.key: reply.as_entry() for reply in self._replies}

    def discard_journal(self) -> None:  # noqa: B027  (an agent need not keep one)
        """Drop what was kept for resuming the episode, now that it is stored."""

    async def _trajectory(self, ending: Outcome) -> Trajectory:
        workspace = await self._sandbox.collect()
        files = [self._cache.put_file(name, content) for name, content in sorted(workspace.files.items())]
        given = self._spec.reference_files
        present = workspace.files.keys() | workspace.uncollected.keys()
        return self._spec.trajectory(self._recorded_steps(), ending).with_outcome(
            files=tuple(file for file in files if file not in given),
            deleted=tuple(file.name for file in given if file.name not in present),
            uncollected=workspace.uncollected,
            usage=sum((reply.usage for reply in self._replies), Usage()),
            answered_by=tuple(sorted({reply.model for reply in self._replies if reply.model})),
        )
