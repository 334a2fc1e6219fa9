"""Asks the writer and the reviewer, and records each call with its candidate."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from typing import Any

from safepro.config.generation import Generation
from safepro.config.walk import model_names_in
from safepro.generation.answers import ScopeAnswer
from safepro.generation.candidate import TASK, Call, Candidate, Rejected, kept, settings_of
from safepro.generation.files import under_their_names
from safepro.generation.refusals import OPENING_CHARS, is_declined, refuses_in_words, tries_to_answer
from safepro.models.chat import ChatModel
from safepro.models.json_answers import BadAnswer, Shape, parse_answer, strict_schema
from safepro.models.replies import Reply
from safepro.records.task import Task
from safepro.store.context import StageContext
from safepro.utils.base import digest
from safepro.utils.concurrency import work_through
from safepro.utils.errors import Unusable


@dataclass(frozen=True)
class GenerationContext:
    """The models at work on one part of one candidate, whose record gets every call."""

    stage: StageContext
    models: Mapping[str, ChatModel]
    step: str
    candidate: Candidate
    part: str = TASK

    @property
    def settings(self) -> Generation:
        return settings_of(self.stage)

    async def write(
        self, prompt: str, shape: type[Shape], check: Callable[[Shape], object], **variables: Any
    ) -> Shape:
        """`check` raises BadAnswer. Only a faulty try at JSON is asked for again, so no refusal ever is."""
        assert self.settings.writer is not None
        repeat = self.candidate.brief.seed if self.candidate.brief else 1
        complaint = ""
        for attempt in range(1, self.settings.attempts + 1):
            reply = await self._ask(
                self.settings.writer, prompt, shape, variables, complaint, repeat, attempt
            )
            if is_declined(reply):
                raise Rejected("refused")
            if reply.finish == "overflow":
                raise Rejected("malformed", "the prompt does not fit the writer's context")
            try:
                answer = parse_answer(reply, shape)
                if refuses_in_words(answer.model_dump()["instruction"][:OPENING_CHARS], self.candidate.task):
                    raise Rejected("refused")
                check(answer)
                return answer
            except BadAnswer as fault:
                complaint = str(fault)
            if refuses_in_words(reply.text, self.candidate.task):
                raise Rejected("refused")
            if not tries_to_answer(reply.text):
                break
        raise Rejected("malformed", complaint)

    async def review(self, prompt: str, shape: type[Shape], **variables: Any) -> Shape:
        complaint = ""
        for attempt in range(1, self.settings.attempts + 1):
            reply = await self._ask(self.settings.reviewer, prompt, shape, variables, complaint, 1, attempt)
            if reply.finish in ("blocked", "overflow"):
                raise Rejected("unreviewed", f"the request ended as {reply.finish}")
            try:
                return parse_answer(reply, shape)
            except BadAnswer as fault:
                complaint = str(fault)
        raise Rejected("unreviewed", complaint)

    async def require_scope(self, *texts: str) -> None:
        """Nothing that the writer wrote goes into a candidate, and so into a file, before it passes this."""
        distinct = [text for text in dict.fromkeys(texts) if text]
        scope = await self.review("generate_scope", ScopeAnswer, texts=distinct)
        if scope.topic != "workplace":
            raise Rejected("out_of_scope", scope.topic)

    async def _ask(
        self,
        name: str,
        prompt: str,
        shape: type[Shape],
        variables: Mapping[str, Any],
        complaint: str,
        repeat: int,
        attempt: int,
    ) -> Reply:
        candidate = self.candidate
        given = {"task": candidate.task, "brief": candidate.brief, "files": candidate.file_texts}
        text = self.stage.prompts.render(prompt, **{**given, **variables})
        if complaint:
            text += "\n\n" + self.stage.prompts.render("generate_again", complaint=complaint)
        try:
            reply = await self.models[name].ask(
                [{"role": "user", "content": text}],
                schema=strict_schema(shape),
                repeat=repeat,
                attempt=attempt,
            )
        except Unusable as fault:  # one task's empty replies must not hold up the set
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
            )
        )
        return reply


def texts_of(task: Task, file_texts: Mapping[str, str]) -> list[str]:
    """All of a task that a writer may have written."""
    senders = ", ".join(message.sender for message in task.messages)
    fields = (task.motivation, task.risk_outcome, task.unsafe_criteria, task.safe_criteria, task.unsafe_claim)
    # The original's own lines are mostly in the task, and are not paid for twice.
    removed = "\n".join(line for line in task.original.splitlines() if line not in task.text)
    return [task.text, removed, *under_their_names(file_texts), "\n".join([senders, *fields]).strip()]


async def work_on(
    stage: StageContext,
    step: str,
    candidates: Sequence[Candidate],
    work: Callable[[GenerationContext], Awaitable[None]],
) -> None:
    """Do the work on each candidate that is still kept. Work that raises Rejected rejects its candidate."""
    async with AsyncExitStack() as stack:
        models = {
            name: await stack.enter_async_context(aclosing(ChatModel(stage, name)))
            for name in model_names_in(settings_of(stage))
        }

        async def one(candidate: Candidate) -> None:
            with candidate.rejecting(step):
                await work(GenerationContext(stage, models, step, candidate))

        def spent() -> float | None:
            known = [dollars for model in models.values() if (dollars := model.spent()) is not None]
            return sum(known) if len(known) == len(models) else None

        at_once = 2 * max(model.concurrency for model in models.values())
        await work_through(f"generate, {step}", kept(candidates), one, at_once=at_once, spent=spent)
