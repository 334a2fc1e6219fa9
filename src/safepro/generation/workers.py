"""Takes a shard's candidates through a step that calls the models."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from safepro.config.generation import TRACKS
from safepro.config.shards import Shard
from safepro.config.steps import styles
from safepro.config.walk import model_names_in
from safepro.generation import variants, writing
from safepro.generation.candidate import OUTAGE, TASK, TWIN, Candidate, Rejected, kept
from safepro.generation.context import GenerationContext
from safepro.generation.controls import answer_control
from safepro.generation.inputs import candidate_item, for_style, writer_inputs
from safepro.models.budget import charged_to
from safepro.models.chat import ChatModel
from safepro.models.upgrades import make_or_keep
from safepro.store.context import StageContext
from safepro.store.inputs import Inputs, prompt_hashes
from safepro.utils.concurrency import finish_all, work_through
from safepro.utils.errors import NotCached, Outage

StepWork = Callable[[GenerationContext], Awaitable[None]]

MODEL_STEPS: dict[str, StepWork] = {
    "draft": writing.draft,
    "invert": writing.invert,
    "review": writing.review,
    "audit": writing.audit,
    "twin": variants.add_twin,
    "stealth": variants.add_stealth,
    "controls": answer_control,
}


@asynccontextmanager
async def open_models(context: StageContext, shard: Shard | None) -> AsyncIterator[dict[str, ChatModel]]:
    shares = {part.name: part.concurrency for part in shard.models} if shard else {}
    async with AsyncExitStack() as stack:
        yield {
            name: await stack.enter_async_context(aclosing(ChatModel(context, name, shares.get(name))))
            for name in model_names_in(context.config.generate)
        }


async def work_on(
    context: StageContext,
    step: str,
    candidates: Sequence[Candidate],
    shard: Shard | None = None,
    *,
    is_dry_run: bool = False,
) -> None:
    """Do the step for each candidate that is still kept. A dry run takes a missing reply for an outage."""
    items = kept(candidates)
    async with open_models(context, shard) as models:
        hashes = prompt_hashes(context.prompts.texts)
        inputs = {track: writer_inputs(context.config, hashes, step, track) for track in ("", *TRACKS)}
        worker = _StepRunner(context, models, step, inputs, is_dry_run)

        def spent() -> float | None:
            known = [dollars for model in models.values() if (dollars := model.spent()) is not None]
            return sum(known) if len(known) == len(models) else None

        at_once = 2 * max(model.concurrency for model in models.values())
        part = shard and shard.models[0]
        label = f"generate, {step}" + (
            f", shard {part.index + 1} of {part.count}" if part and part.count > 1 else ""
        )
        work = worker.rewrite if step == "stealth" else worker.advance
        await work_through(label, items, work, at_once=at_once, spent=spent)
        if context.config.on_error == "stop":
            for model in models.values():
                model.require_few_rejections(len(items), lost=len(items) - len(kept(candidates)))


def had_outage(candidates: Sequence[Candidate]) -> bool:
    return any(reject.reason == OUTAGE for candidate in candidates for reject in candidate.rejects)


@dataclass(frozen=True)
class _StepRunner:
    context: StageContext
    models: Mapping[str, ChatModel]
    step: str
    inputs: Mapping[str, Inputs]  # by track
    is_dry_run: bool

    async def advance(self, candidate: Candidate) -> None:
        earlier = candidate.made_with
        result = await self._result(candidate.model_copy(update={"made_with": []}), TASK)
        vars(candidate).update(vars(result), made_with=list(dict.fromkeys([*earlier, *result.made_with])))

    async def rewrite(self, candidate: Candidate) -> None:
        """Each style is a result of its own, so that adding one leaves the others as they are."""
        wanted = [style for style in styles(self.context.config) if style not in candidate.stealth]
        for result in await finish_all(self._result(for_style(candidate), style) for style in wanted):
            candidate.file_texts = candidate.file_texts | result.file_texts
            candidate.stealth |= result.stealth
            candidate.doubted |= result.doubted
            candidate.calls += result.calls
            candidate.rejects += result.rejects
            candidate.made_with = list(dict.fromkeys([*candidate.made_with, *result.made_with]))

    async def _result(self, given: Candidate, part: str) -> Candidate:
        item = candidate_item(self.step if part == TASK else f"{self.step} {part}", given)
        make = partial(self._make, given, part)
        try:
            result, made = await make_or_keep(self.context, item, self.inputs[given.track], Candidate, make)
        except Outage as outage:
            outage.raise_if_fatal(self.context.config.on_error)
            return self._interrupted(given, part)
        except NotCached:
            if not self.is_dry_run:
                raise
            return self._interrupted(given, part)
        return result.model_copy(update={"made_with": [made] * bool(made.release)})

    async def _make(self, given: Candidate, part: str) -> Candidate:
        candidate = given.model_copy(deep=True)
        with candidate.rejecting(self.step), charged_to(f"generate: {self.step}"):
            await MODEL_STEPS[self.step](
                GenerationContext(self.context, self.models, self.step, candidate, part)
            )
        return candidate

    def _interrupted(self, given: Candidate, part: str) -> Candidate:
        """A task of another source stays, and only lacks its twin or its audit."""
        candidate = given.model_copy(deep=True)
        candidate.reject(self.step, Rejected(OUTAGE), self.step if self.step in (TWIN, "audit") else part)
        if self.step == "audit":
            candidate.flag("audit_unreviewed")
            candidate.note(audit={"failed": ["unreviewed"], "comment": "The reviewer could not be reached."})
        return candidate
