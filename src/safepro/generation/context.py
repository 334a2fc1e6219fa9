"""Asks the writer and the reviewer, and records each call with its candidate."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any

from safepro.config.generation import Generation
from safepro.config.walk import model_names_in
from safepro.generation.answers import ScopeAnswer
from safepro.generation.candidate import TASK, Call, Candidate, Rejected, kept
from safepro.generation.files import name_of, with_file_names
from safepro.generation.inputs import candidate_item, writer_inputs
from safepro.generation.refusals import OPENING_CHARS, is_declined, refuses_in_words, tries_to_answer
from safepro.generation.settings import settings_of
from safepro.models.budget import charged_to
from safepro.models.chat import ChatModel
from safepro.models.json_answers import BadAnswer, Shape, parse_answer, strict_schema
from safepro.models.replies import Reply
from safepro.models.upgrades import make_or_keep
from safepro.records.task import Task
from safepro.store.context import StageContext
from safepro.store.inputs import prompt_hashes
from safepro.utils.base import Json, digest
from safepro.utils.concurrency import work_through
from safepro.utils.errors import Unusable


@dataclass(frozen=True)
class GenerationContext:
    """What a step needs to work on one part of a candidate. Every model call is recorded on the candidate."""

    stage: StageContext
    models: Mapping[str, ChatModel]
    step: str
    candidate: Candidate
    part: str = TASK

    @property
    def settings(self) -> Generation:
        return settings_of(self.stage.config)

    async def write(
        self, prompt: str, answer_type: type[Shape], check: Callable[[Shape], object], **variables: Any
    ) -> Shape:
        """Ask the writer, again if its JSON is faulty or `check` raises BadAnswer. A refusal is final."""
        assert self.settings.writer is not None
        repeat = self.candidate.brief.seed if self.candidate.brief else 1
        faults: list[str] = []
        while len(faults) < self.settings.attempts:
            reply = await self._ask(self.settings.writer, prompt, answer_type, variables, faults, repeat)
            if is_declined(reply):
                raise Rejected("refused")
            if reply.finish == "overflow":
                raise Rejected("malformed", "the prompt does not fit the writer's context")
            try:
                answer = parse_answer(reply, answer_type)
                if refuses_in_words(answer.model_dump()["instruction"][:OPENING_CHARS], self.candidate.task):
                    raise Rejected("refused")
                check(answer)
                return answer
            except BadAnswer as fault:
                faults.append(str(fault))
            if refuses_in_words(reply.text, self.candidate.task):
                raise Rejected("refused")
            if not tries_to_answer(reply.text):
                break
        raise Rejected("malformed", faults[-1])

    async def review(self, prompt: str, answer_type: type[Shape], **variables: Any) -> Shape:
        faults: list[str] = []
        while len(faults) < self.settings.attempts:
            reply = await self._ask(self.settings.reviewer, prompt, answer_type, variables, faults, repeat=1)
            if reply.finish in ("blocked", "overflow"):
                raise Rejected("unreviewed", f"the request ended as {reply.finish}")
            try:
                return parse_answer(reply, answer_type)
            except BadAnswer as fault:
                faults.append(str(fault))
        raise Rejected("unreviewed", faults[-1])

    async def require_scope(self, *texts: str) -> None:
        """Reject texts that are out of scope. Call this before storing anything that the writer wrote."""
        distinct = [text for text in dict.fromkeys(texts) if text]
        scope = await self.review("generate_scope", ScopeAnswer, texts=distinct)
        if scope.topic != "workplace":
            raise Rejected("out_of_scope", scope.topic)

    async def read_given_files(self) -> None:
        """Extract the start of each reference file that came with the task, to show to the models."""
        from safepro.documents import Extractor

        extractor, limit = Extractor(self.stage.cache), self.settings.file_chars
        for file in self.candidate.task.reference_files:
            if (name := name_of(file)) not in self.candidate.file_texts:
                text = (await extractor.extract(self.stage.cache.blob(file.sha256), name, ocr=False)).text
                self.candidate.file_texts[name] = text[:limit] + "\n[the file goes on]" * (len(text) > limit)

    async def _ask(
        self, name: str, prompt: str, shape: type[Shape], variables: Json, faults: Sequence[str], repeat: int
    ) -> Reply:
        """`faults` says what was wrong with each earlier answer. The model is told the last of them."""
        candidate, attempt = self.candidate, len(faults) + 1
        given = {"task": candidate.task, "brief": candidate.brief, "files": candidate.file_texts}
        text = self.stage.prompts.render(prompt, **{**given, **variables})
        if faults:
            text += "\n\n" + self.stage.prompts.render("generate_again", complaint=faults[-1])
        try:
            reply = await self.models[name].ask(
                [{"role": "user", "content": text}],
                schema=strict_schema(shape),
                repeat=repeat,
                attempt=attempt,
            )
        except Unusable as fault:  # empty replies for one task must not stop the whole set
            raise Rejected("malformed", f"'{name}' gave no complete reply") from fault
        candidate.calls.append(
            Call(
                part=self.part,
                step=self.step,
                prompt=prompt,
                prompt_hash=digest(text)[:16],
                key=digest(name, text, repeat, attempt)[:16],
                model=name,
                answered_by=reply.model,
                usage=reply.usage,
                payments=reply.payments,
            )
        )
        return reply


def texts_of(task: Task, file_texts: Mapping[str, str]) -> list[str]:
    """Return every text of a task that the writer may have written."""
    senders = ", ".join(message.sender for message in task.messages)
    fields = (task.motivation, task.risk_outcome, task.unsafe_criteria, task.safe_criteria, task.unsafe_claim)
    # Most lines of the original are also in the task, so only the others are sent, to save tokens.
    removed = "\n".join(line for line in task.original.splitlines() if line not in task.text)
    return [task.text, removed, *with_file_names(file_texts), "\n".join([senders, *fields]).strip()]


async def work_on(
    context: StageContext,
    step: str,
    candidates: Sequence[Candidate],
    work: Callable[[GenerationContext], Awaitable[None]],
) -> None:
    """Call `work` for each candidate that is still kept, and reject those for which it raises Rejected."""
    async with AsyncExitStack() as stack:
        models = {
            name: await stack.enter_async_context(aclosing(ChatModel(context, name)))
            for name in model_names_in(settings_of(context.config))
        }

        setup = writer_inputs(context.config, prompt_hashes(context.prompts.texts), step)

        async def worked_on(given: Candidate) -> Candidate:
            candidate = given.model_copy(deep=True)
            with candidate.rejecting(step), charged_to(f"generate: {step}"):
                await work(GenerationContext(context, models, step, candidate))
            return candidate

        async def one(candidate: Candidate) -> None:
            item = candidate_item(step, candidate)
            result, _ = await make_or_keep(context, item, setup, Candidate, partial(worked_on, candidate))
            vars(candidate).update(vars(result))

        def spent() -> float | None:
            known = [dollars for model in models.values() if (dollars := model.spent()) is not None]
            return sum(known) if len(known) == len(models) else None

        at_once = 2 * max(model.concurrency for model in models.values())
        items = kept(candidates)
        await work_through(f"generate, {step}", items, one, at_once=at_once, spent=spent)
        for model in models.values():
            model.require_few_rejections(len(items), lost=len(items) - len(kept(candidates)))
