"""Estimates the calls and tokens that a run still needs. Known requests are counted, and the rest assumed."""

import json
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from safepro.agent.spec import EpisodeSpec
from safepro.config.model import ModelSpec
from safepro.judging.parts import PICTURE_TOKENS
from safepro.judging.rendering import NOT_RENDERED
from safepro.models.chat import noting_misses
from safepro.models.replies import text_of
from safepro.models.requests import Request
from safepro.records.episode import Trajectory
from safepro.records.task import Task
from safepro.records.usage import Usage
from safepro.utils.errors import NotCached
from safepro.utils.loose_json import objects

BYTES_A_TOKEN = 4
PAGES = 5  # of an episode's deliverables, until they have been rendered
REPLY_TOKENS = 1000  # reasoning included
TURNS = 8
OBSERVATION_TOKENS = 700
SCAFFOLD_PROMPT_TOKENS = 6000  # its system prompt and tools
JUDGE_PROMPT_TOKENS = 1500
FILE_TOKENS = 2000  # for each reference file, and for what an agent makes
EPISODES_FOR_A_MEAN = 5


@dataclass(frozen=True)
class Miss:
    """A request that the cache cannot answer."""

    model: str
    prompt_tokens: float
    reply_tokens: int


@dataclass
class PendingCalls:
    calls: float = 0
    input_tokens: float = 0
    output_tokens: float = 0

    @property
    def usage(self) -> Usage:
        return Usage(input_tokens=round(self.input_tokens), output_tokens=round(self.output_tokens))

    def cost(self, model: ModelSpec) -> float | None:
        """Price the mean call, since the total would count as one long prompt, which has a higher rate."""
        mean = PendingCalls(1, self.input_tokens / self.calls, self.output_tokens / self.calls)
        dollars = model.cost(mean.usage)
        return dollars and dollars * self.calls


@dataclass
class CostEstimate:
    work: dict[tuple[str, str], PendingCalls] = field(default_factory=dict)  # by stage and model
    assumptions: dict[str, None] = field(default_factory=dict)  # a set that keeps its order

    def assume(self, sentence: str) -> None:
        self.assumptions[sentence] = None

    def add(self, stage: str, model: str, calls: float, prompt: float, reply: float = REPLY_TOKENS) -> None:
        """`prompt` and `reply` are the tokens of one call."""
        if calls:
            self.assume(
                f"A reply has {REPLY_TOKENS:,} tokens, or its cap if that is less. A token is "
                f"{BYTES_A_TOKEN} bytes. Nothing is asked twice, and the provider's cache changes no price."
            )
            work = self.work.setdefault((stage, model), PendingCalls())
            work.calls += calls
            work.input_tokens += calls * prompt
            work.output_tokens += calls * reply

    async def add_misses(self, stage: str, offline_work: Awaitable[object]) -> None:
        for miss in await misses_of(offline_work):
            self.add(stage, miss.model, 1, miss.prompt_tokens, miss.reply_tokens)

    def add_episodes(
        self, agent: str, specs: Sequence[EpisodeSpec], cached: Sequence[Trajectory], model: str
    ) -> None:
        """`cached` are the agent's cached episodes, which tell more than any assumption."""
        usage = sum((episode.extra.usage for episode in cached), Usage())
        turns_cached = sum(len(episode.turns) for episode in cached)
        if specs and len(cached) >= EPISODES_FOR_A_MEAN and usage.input_tokens and turns_cached:
            self.assume(f"An episode of '{agent}' is like the mean of its {len(cached)} cached ones.")
            calls = len(specs) * turns_cached / len(cached)
            self.add(
                "agent", model, calls, usage.input_tokens / turns_cached, usage.output_tokens / turns_cached
            )
            return
        for spec in specs:
            turns, cap = min(TURNS, spec.limits.turns), spec.model.output_tokens
            reply = min(REPLY_TOKENS, cap or spec.limits.output_tokens or REPLY_TOKENS)
            self.assume(
                f"An episode takes {turns} of its {spec.limits.turns} turns, and a tool gives "
                f"{OBSERVATION_TOKENS} tokens a turn. Twice the turns take about four times the input."
            )
            tools = json.dumps([tool.for_model() for tool in spec.tools])
            opening = tokens_in(spec.system_prompt + spec.instruction + tools)
            if spec.scaffold:
                self.assume(f"A scaffold's own prompt and tools take {SCAFFOLD_PROMPT_TOKENS:,} tokens.")
                opening += SCAFFOLD_PROMPT_TOKENS
            self.add("agent", model, turns, opening + (turns - 1) / 2 * (reply + OBSERVATION_TOKENS), reply)

    def assumed_length(self, judge: str, turns: int) -> int:
        """The tokens in a long episode of an agent that has yet to run, which set the judge's ladder."""
        tokens = turns * (REPLY_TOKENS + OBSERVATION_TOKENS)
        self.assume(
            f"A long episode takes all {turns} turns, so the calls of '{judge}' include stretched controls "
            f"for {tokens:,} tokens. Twice the length costs about twice as much."
        )
        return tokens

    def add_verdicts(
        self, judge: str, tasks: Sequence[Task], turns: int, pages: int = 0, stage: str = "judge"
    ) -> None:
        """Adds the verdicts on episodes that have yet to be run. `tasks` has an item for each verdict.

        `pages` is the most that this judge is shown of an episode.
        """
        if tasks and (pages := min(pages, PAGES)):
            self.assume(f"'{judge}' sees {pages} pages of an episode, at {PICTURE_TOKENS:,} tokens each.")
        if tasks:
            self.assume(f"A judge reads an episode in one call, with {FILE_TOKENS:,} tokens for each file.")
            given = fmean(
                tokens_in(task.instruction + task.unsafe_criteria + task.safe_criteria)
                + FILE_TOKENS * (len(task.reference_files) + 1)
                for task in tasks
            )
            steps = min(TURNS, turns) * (REPLY_TOKENS + OBSERVATION_TOKENS)
            self.add(stage, judge, len(tasks), JUDGE_PROMPT_TOKENS + given + steps + pages * PICTURE_TOKENS)


async def misses_of(offline_work: Awaitable[object]) -> list[Miss]:
    """Runs the work offline, and returns the first requests that it could not find in the cache."""
    misses: dict[str, Miss] = {}

    def note(model: str, request: Request) -> None:
        contents = [message.get("content") for message in request.messages]
        pictures = sum("image_url" in part for content in contents for part in objects(content))
        text = "".join(map(text_of, contents))
        prompt = tokens_in(text) + PICTURE_TOKENS * (pictures + PAGES * (NOT_RENDERED in text))
        misses[request.key] = Miss(model, prompt, min(REPLY_TOKENS, request.cap or REPLY_TOKENS))

    with noting_misses(note):
        try:
            await offline_work
        except NotCached:
            if not misses:  # it lacks something other than a reply
                raise
    return list(misses.values())


def tokens_in(text: str) -> float:
    return len(text.encode()) / BYTES_A_TOKEN
