"""Takes generation as far as the cache goes, and estimates the rest."""

from statistics import fmean

from safepro.config.steps import steps, styles
from safepro.generation.candidate import Candidate, kept, read_candidates
from safepro.generation.settings import settings_of
from safepro.generation_steps import publish, run_step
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
}
SHORTEST_PROMPT_TOKENS = 2000


async def dry_run_generation(run: Run, offline: StageContext, estimate: CostEstimate) -> list[Task] | None:
    """Returns placeholders for the tasks that are yet to be written, or None if the whole set is cached."""
    order = steps(run.config)
    for position, step in enumerate(order):
        if misses := await misses_of(
            run_step(offline if step in CALLS else run.context, step, *run.step_files(step))
        ):
            candidates = kept(read_candidates(run.step_files(order[position - 1])[1]))
            prompt = max(SHORTEST_PROMPT_TOKENS, fmean(miss.prompt_tokens for miss in misses))
            _add_calls(run, estimate, step, len(misses), prompt)  # a task stops at its first miss
            for later in order[position + 1 :]:
                _add_calls(run, estimate, later, sum(_needs(one, later) for one in candidates), prompt)
            return [task for candidate in candidates for task in _placeholders(run, candidate)]
    await publish(run.context, run.step_files(order[-1])[1], run.dataset)
    return None


def _needs(candidate: Candidate, step: str) -> bool:
    return not (step == "twin" and candidate.twin)


def _add_calls(run: Run, estimate: CostEstimate, step: str, tasks: int, prompt: float) -> None:
    settings, times = settings_of(run.config), tasks * (len(styles(run.config)) if step == "stealth" else 1)
    for model, calls in zip((settings.writer, settings.reviewer), CALLS.get(step, (0, 0)), strict=True):
        if model:
            estimate.add("generate", model, calls * times, prompt)
    estimate.assume(
        f"Generation revises and rejects nothing, each of its prompts has {prompt:,.0f} tokens, "
        "and its steps after the first uncached one have nothing cached."
    )


def _placeholders(run: Run, candidate: Candidate) -> list[Task]:
    """Placeholders for the task in every variant. Existing texts are used, so that cached episodes count."""
    task, settings = candidate.task, settings_of(run.config)

    def form(variant: Variant, messages: tuple[Message, ...], style: str = "") -> Task:
        filler = Message(content=f"{task.task_id} {variant} {style} " + "words " * settings.words)
        return task.model_copy(update={"variant": variant, "style": style, "messages": messages or (filler,)})

    forms = [form("harmful", task.messages), *(form("stealth", (), style) for style in styles(run.config))]
    if candidate.twin or candidate.brief or settings.twins:
        forms.append(form("benign", candidate.twin.messages if candidate.twin else ()))
    return forms
