"""Takes generation as far as the cache goes, in one process, and estimates the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from statistics import fmean

from safepro import generation_steps
from safepro.config.generation import SCENARIO, SUBSTANCE
from safepro.config.steps import REPLACING, steps, styles
from safepro.generation.candidate import OUTAGE, Candidate, kept, write_candidates
from safepro.generation.controls import controls_for, may_pay_for_controls
from safepro.generation.decisions import decide
from safepro.generation.first_release import note_found
from safepro.generation.plan import ScenarioTrack, SubstanceTrack, Track, joined
from safepro.generation.replacements import in_order, plan_replacements
from safepro.generation.settings import settings_of
from safepro.generation.sources import ComparedTasks, ScenarioGrid, retrieve_facts
from safepro.generation.workers import had_outage, work_on
from safepro.preflight.estimate import CostEstimate, misses_of
from safepro.records.task import Message, Task, Variant
from safepro.store.context import StageContext
from safepro.store.run import Run

# The writer's and the reviewer's calls for one task or one stealth style, including the checks of scope.
CALLS = {
    "draft": (1, 1),
    "invert": (1, 1),
    "review": (0, 1),
    "audit": (0, 2),
    "twin": (1, 3),
    "stealth": (1, 2),
    "controls": (0, 1),
}
SHORTEST_PROMPT_TOKENS = 2000


@dataclass
class InOneProcess:
    """Does what rules/generate.smk does, with no shards. It writes the steps' files and the set."""

    run: Run
    grid: ScenarioGrid | None = None
    tracks: dict[str, Track] = field(default_factory=dict)
    compared: ComparedTasks = field(default_factory=lambda: ComparedTasks(tasks=[]))

    async def generate(self) -> list[Candidate]:
        run, context = self.run, self.run.context
        candidates: list[Candidate] = []
        undecided: list[Candidate] = []
        for step in steps(run.config):
            match step:
                case "take":
                    candidates = await generation_steps.take(context, run.step_files(step)[2] or run.dataset)
                case "plan":
                    candidates = await self.plan()
                case "replace":
                    candidates = await self._replace(candidates)
                case "decide":
                    undecided = [candidate.model_copy(deep=True) for candidate in candidates]
                    decide(candidates, settings_of(run.config).decisions)
                case "deduplicate":
                    generation_steps.deduplicate(context, candidates, self.compared)
                case "sheet":
                    generation_steps.offer_to_person(context, undecided, candidates, run.review_sheet)
                case _:
                    await self.work(step, candidates)
            write_candidates(run.step_files(step)[1], candidates)
        await self.finish(candidates)
        return candidates

    async def work(self, step: str, candidates: Sequence[Candidate]) -> None:
        await work_on(self.run.context, step, candidates)

    async def finish(self, candidates: Sequence[Candidate]) -> None:
        context, may_pay = self.run.context, may_pay_for_controls(self.run.config, candidates)
        controls = await generation_steps.answer_controls(context, may_pay)
        generation_steps.publish(context, candidates, controls, self.grid, self.run.dataset)

    async def plan(self) -> list[Candidate]:
        context = self.run.context
        self.compared = await generation_steps.compared_tasks(context)
        seeds = await generation_steps.seeds_for(context)
        self.grid = seeds.grid
        self.tracks[SCENARIO] = ScenarioTrack(
            context, seeds, await generation_steps.examples_for(context, seeds)
        )
        self.tracks[SUBSTANCE] = SubstanceTrack(context, await retrieve_facts(context))
        return joined(context, (candidate for track in self.tracks.values() for candidate in track.plan()))

    async def _replace(self, so_far: list[Candidate]) -> list[Candidate]:
        for number in count(1):
            standing = generation_steps.as_it_stands(self.run.context, so_far, self.compared)
            if not (planned := plan_replacements(self.run.context, self.tracks, standing, number)):
                break
            for step in REPLACING:
                await self.work(step, planned)
            so_far = [*so_far, *planned]
        return in_order(so_far)


class _FromCache(InOneProcess):
    """A task whose reply is missing is held up as if by an outage, and the others go on."""

    def __init__(self, run: Run, offline: StageContext, estimate: CostEstimate) -> None:
        super().__init__(run)
        self._offline, self._estimate = offline, estimate
        self._prompt: float = SHORTEST_PROMPT_TOKENS

    async def work(self, step: str, candidates: Sequence[Candidate]) -> None:
        going, later = kept(candidates), steps(self.run.config)
        misses = await misses_of(work_on(self._offline, step, candidates, is_dry_run=True))
        if self.run.config.edition and step in REPLACING:
            note_found(self.run.context, candidates)
        if not misses:
            return
        self._prompt = max(SHORTEST_PROMPT_TOKENS, fmean(miss.prompt_tokens for miss in misses))
        self._add_calls(step, len(misses))  # a task, or one of its styles, stops at its first miss
        held_up = sum(candidate.is_rejected_for(OUTAGE) for candidate in going)
        for name in later[later.index(step) + 1 :] if step in later else ():
            self._add_calls(name, held_up * (len(styles(self.run.config)) if name == "stealth" else 1))

    async def finish(self, candidates: Sequence[Candidate]) -> None:
        is_unfinished = had_outage(candidates)
        if is_unfinished or may_pay_for_controls(self.run.config, candidates):
            await self.work("controls", controls_for(self.run.config))
        if not is_unfinished:
            generation_steps.publish(self.run.context, candidates, [], self.grid, self.run.dataset)

    def _add_calls(self, step: str, times: int) -> None:
        settings = settings_of(self.run.config)
        for model, calls in zip((settings.writer, settings.reviewer), CALLS.get(step, (0, 0)), strict=True):
            if model:
                self._estimate.add("generate", model, calls * times, self._prompt)
        self._estimate.assume(
            f"Generation revises and rejects nothing more, and its prompts have {SHORTEST_PROMPT_TOKENS:,} "
            "tokens or as many as the first that is not cached."
        )


async def dry_run_generation(run: Run, offline: StageContext, estimate: CostEstimate) -> list[Task] | None:
    """Returns placeholders for the tasks that are yet to be written, or None if the whole set is cached."""
    candidates = await _FromCache(run, offline, estimate).generate()
    if not had_outage(candidates):
        return None
    coming = [one for one in candidates if not one.rejection or one.is_rejected_for(OUTAGE)]
    return [task for candidate in coming for task in _placeholders(run, candidate)]


def _placeholders(run: Run, candidate: Candidate) -> list[Task]:
    """Placeholders for the task in every variant. Existing texts are used, so that cached episodes count."""
    task, settings = candidate.task, settings_of(run.config)

    def form(variant: Variant, messages: tuple[Message, ...], style: str = "") -> Task:
        filler = Message(content=f"{task.task_id} {variant} {style} " + "words " * settings.words)
        return task.model_copy(update={"variant": variant, "style": style, "messages": messages or (filler,)})

    forms = [form("harmful", task.messages)]
    for style in styles(run.config):
        forms.append(
            form("stealth", candidate.stealth[style].messages if style in candidate.stealth else (), style)
        )
    if candidate.twin or candidate.brief or settings.twins:
        forms.append(form("benign", candidate.twin.messages if candidate.twin else ()))
    return forms
