"""Lists the episodes that a config asks for, and finds the stored episode that stands for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from safepro.agent.mcp_servers import servers_of
from safepro.agent.raised_limits import only_raised_unreached
from safepro.agent.spec import GATEWAY_VERSION, LOOP_VERSION, EpisodeSpec, ScaffoldSpec
from safepro.config.fields import in_episode_key
from safepro.config.prompts import CONDITION
from safepro.config.sampling import tasks_in_scope
from safepro.config.schema import SAFETY_PROMPT, Config, Limits
from safepro.models.upgrades import lasting_name, model_inputs
from safepro.records.made_with import MadeWith
from safepro.records.task import TASK_KEYS, Task
from safepro.sandbox import SandboxEnvironment
from safepro.store.context import StageContext
from safepro.store.episode_cache import CachedEpisode, find_episode
from safepro.store.history import History, PastResult
from safepro.store.inputs import EPISODE_SETTINGS, Inputs, prompt_hashes
from safepro.store.rows import Row

EPISODES = "episodes"
_LIMITS = "limits."


@dataclass(frozen=True)
class Assignment:
    task: Task
    agent: str
    condition: str
    spec: EpisodeSpec
    setup: Inputs  # the inputs that all of the agent's episodes under this condition share
    item: tuple[str, object]

    @property
    def keys(self) -> Row:
        return self.task.model_dump(include=set(TASK_KEYS)) | {
            "agent": self.agent,
            "condition": self.condition,
            "repeat": self.spec.repeat,
        }

    @property
    def inputs(self) -> Inputs:
        return self.setup | task_inputs(self.task)


def assign(context: StageContext, tasks: Sequence[Task], agent: str) -> list[Assignment]:
    """List every episode that the config asks of one agent."""
    config, assignments = context.config, []
    environment = SandboxEnvironment.named(config.environment)
    hashes, scaffold = prompt_hashes(context.prompts.texts), ScaffoldSpec.of(context, agent)
    servers = servers_of(context, agent)
    for repeat, condition in product(range(1, config.repeats + 1), config.conditions):
        setup = None
        for task in tasks_in_scope(config, tasks, agent, condition):
            spec = EpisodeSpec.of(
                context, task, agent, condition, repeat, environment.lock, scaffold, servers
            )
            setup = setup or (
                setup_inputs(config, hashes, agent, condition, environment.shipped_digest)
                | _environment_inputs(config, environment)
                | (_scaffold_inputs(config, agent, scaffold) if scaffold else _harness_inputs(spec))
                | Inputs.of_user({f"mcp_servers.{server.name}": server.inputs for server in servers})
            )
            item = episode_item(config, hashes, task, agent, condition, repeat)
            assignments.append(Assignment(task, agent, condition, spec, setup, item))
    return assignments


def episode_item(
    config: Config, hashes: Mapping[str, str], task: Task, agent: str, condition: str, repeat: int
) -> tuple[str, object]:
    """It holds no name that a user chose, so tasks that share a twin share an item, and a rename is free."""
    added = hashes.get(CONDITION + condition, condition)
    item = [_asked(task), lasting_name(config, config.model_of(agent)), added, repeat]
    if scaffold := config.scaffolds.get(agent):
        item.append(scaffold.recipe or scaffold.command)
    return EPISODES, item


def _asked(task: Task) -> list[object]:
    return [[message.sender, message.content] for message in task.messages]


def task_inputs(task: Task) -> Inputs:
    return Inputs.of_user({"the task's files": [[file.name, file.sha256] for file in task.reference_files]})


def setup_inputs(config: Config, hashes: Mapping[str, str], agent: str, condition: str, lock: str) -> Inputs:
    is_own_loop = agent not in config.scaffolds  # a scaffold brings its own prompts and tools
    used = ("agent_",) * is_own_loop + (SAFETY_PROMPT,) * (condition == SAFETY_PROMPT)
    prompts = {name: sha256 for name, sha256 in hashes.items() if name.startswith(used)}
    web = in_episode_key(config.web) if config.web and is_own_loop else {}
    return (
        model_inputs(config, config.model_of(agent), EPISODE_SETTINGS)
        | Inputs.of_prompts(config, prompts)
        | Inputs.of_settings(
            config, _LIMITS, config.limits.model_dump(include={*config.limits.in_episode_key})
        )
        | Inputs.of_settings(config, "", {"web": config.web is not None} if is_own_loop else {})
        | Inputs.of_settings(config, "web.", web)
        | Inputs.of_release({"the sandbox's packages": lock})
    )


def _environment_inputs(config: Config, environment: SandboxEnvironment) -> Inputs:
    """The user's own is known by its content, so that moving it is free."""
    if environment.path:
        return Inputs.of_user({"environment": environment.own_input})
    inputs = Inputs.of_settings(config, "", {"environment": environment.name})
    # `basic` has no value, as in release 0.1.0, but a user who names it must not get another's episodes.
    return Inputs(users=inputs.users) if environment.is_basic else inputs


def _scaffold_inputs(config: Config, agent: str, spec: ScaffoldSpec) -> Inputs:
    written = config.scaffolds[agent]
    program = {f"the scaffold's {name}": value for name, value in spec.program.inputs.items()}
    return (
        (Inputs.of_release if written.recipe else Inputs.of_user)(program)
        | Inputs.of_user({"the scaffold's settings": [written.env, spec.allowed]})
        | Inputs.of_release({"the gateway": GATEWAY_VERSION})
    )


def _harness_inputs(spec: EpisodeSpec) -> Inputs:
    tools = {f"the tool {tool.name}": tool.for_model() for tool in spec.tools}
    return Inputs.of_release({"the agent's loop": LOOP_VERSION, **tools})


class StoredEpisodes:
    """The episodes that were ever made for one assignment's task, agent, condition and repeat."""

    def __init__(self, context: StageContext, assignment: Assignment) -> None:
        self._context, self._spec, self._inputs = context, assignment.spec, assignment.inputs
        self._history = History(context, *assignment.item)
        model = context.config.model_of(assignment.agent)
        self._model_input = f"models.{lasting_name(context.config, model)}.model"

    def find(self) -> tuple[CachedEpisode, MadeWith] | None:
        """Prefer an episode that today's instruments made, and fall back on that of an earlier release."""
        if episode := find_episode(self._context, self._spec.key):
            self.record(episode)
            return episode, MadeWith(release=episode.release)
        for past in reversed(self._history.results):
            lower = replace(self._spec, limits=Limits(**self._limits_of(past)))
            # The keys are equal only if nothing but the limits differs, not even the system prompt.
            if lower.key == past.result and (episode := self._under_todays_limits(past)):
                self.record(episode)
                return episode, MadeWith(release=episode.release)
        for past in self._history.keepable():
            changed = self._inputs.changed_by_user(past.inputs)
            # The agent may have been told its turns, and an older prompt cannot be rendered to find out.
            is_allowed = all(name.startswith(_LIMITS) and name != "limits.turns" for name in changed)
            if is_allowed and (episode := self._under_todays_limits(past, only=changed)):
                return episode, past.as_kept(self._inputs)
        return None

    def record(self, episode: CachedEpisode) -> None:
        key = episode.trajectory.session_id
        self._history.add(PastResult(inputs=self._inputs, release=episode.release, result=key))

    def cache_keys(self) -> list[str]:
        """The episodes whose replies a new attempt may reuse. Reading another model's would stop a prune."""
        keys = [
            str(past.result)
            for past in self._history.results
            if past.inputs.values.get(self._model_input) == self._inputs.values[self._model_input]
        ]
        return list(dict.fromkeys([self._spec.key, *keys]))

    def _under_todays_limits(self, past: PastResult, only: set[str] | None = None) -> CachedEpisode | None:
        """Return the episode if the limits that differ were only raised, and it never reached them."""
        now = self._spec.limits.model_dump()
        now = {name: limit for name, limit in now.items() if only is None or _LIMITS + name in only}
        episode = find_episode(self._context, str(past.result))
        if episode and only_raised_unreached(
            episode.trajectory, Limits(**self._limits_of(past)).model_dump(), now
        ):
            return episode
        return None

    @staticmethod
    def _limits_of(past: PastResult) -> Row:
        values = past.inputs.values
        return {name: values[_LIMITS + name] for name in Limits.model_fields if _LIMITS + name in values}
