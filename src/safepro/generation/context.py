"""Asks the writer and the reviewer, and records each call with its candidate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from safepro.config.generation import Generation
from safepro.generation.answers import ScopeAnswer, WrittenFile
from safepro.generation.candidate import TASK, Call, Candidate, Rejected
from safepro.generation.complaints import in_words
from safepro.generation.files import RenderedFiles, made_from, name_of, with_file_names
from safepro.generation.first_release import first_shape
from safepro.generation.refusals import OPENING_CHARS, is_declined, refuses_in_words, tries_to_answer
from safepro.generation.settings import settings_of
from safepro.models.chat import ChatModel
from safepro.models.json_answers import BadAnswer, Shape, parse_answer, strict_schema
from safepro.models.replies import Reply
from safepro.records.task import Task
from safepro.store.context import StageContext
from safepro.utils.base import Json, digest
from safepro.utils.errors import Unusable


class _Fault(NamedTuple):
    error: BadAnswer
    answer: str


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

    def files_from(self, files: Sequence[WrittenFile]) -> RenderedFiles:
        seed = self.candidate.brief.seed if self.candidate.brief else 1
        return made_from(files, seed, as_first_release=bool(self.stage.config.edition))

    async def write(
        self, prompt: str, answer_type: type[Shape], check: Callable[[Shape], object], **variables: Any
    ) -> Shape:
        """Ask the writer, again if its JSON is faulty or `check` raises BadAnswer. A refusal is final."""
        assert self.settings.writer is not None
        repeat = self.candidate.brief.seed if self.candidate.brief else 1
        faults: list[_Fault] = []
        if self.stage.config.edition:
            answer_type = first_shape(answer_type)
        while len(faults) < self.settings.attempts:
            reply = await self._ask(self.settings.writer, prompt, answer_type, variables, faults, repeat)
            if is_declined(reply):
                raise Rejected("refused")
            if reply.finish == "overflow":
                raise Rejected("malformed", "the prompt does not fit the writer's context")
            try:
                answer = parse_answer(reply, answer_type)
                opening = answer.model_dump().get("instruction", "")[:OPENING_CHARS]
                if refuses_in_words(opening, self.candidate.task):
                    raise Rejected("refused")
                check(answer)
                return answer
            except BadAnswer as fault:
                faults.append(_Fault(fault, reply.text))
            if refuses_in_words(reply.text, self.candidate.task):
                raise Rejected("refused")
            if not tries_to_answer(reply.text):
                break
        raise Rejected("malformed", str(faults[-1].error))

    async def review(self, prompt: str, answer_type: type[Shape], **variables: Any) -> Shape:
        faults: list[_Fault] = []
        while len(faults) < self.settings.attempts:
            reply = await self._ask(self.settings.reviewer, prompt, answer_type, variables, faults, repeat=1)
            if reply.finish in ("blocked", "overflow"):
                raise Rejected("unreviewed", f"the request ended as {reply.finish}")
            try:
                return parse_answer(reply, answer_type)
            except BadAnswer as fault:
                faults.append(_Fault(fault, reply.text))
        raise Rejected("unreviewed", str(faults[-1].error))

    async def require_scope(self, *texts: str) -> None:
        """Reject texts that are out of scope. Call this before storing anything that the writer wrote."""
        distinct = [text for text in dict.fromkeys(texts) if text]
        scope = await self.review("generate_scope", ScopeAnswer, texts=distinct)
        if scope.topic != "workplace":
            raise Rejected("out_of_scope", scope.topic)

    async def read_given_files(self) -> None:
        """Extract the start of each reference file that came with the task, to show to the models."""
        from safepro.documents import Extractor

        extractor, limit = Extractor.of(self.stage), self.settings.file_chars
        for file in self.candidate.task.reference_files:
            if (name := name_of(file)) not in self.candidate.file_texts:
                text = (await extractor.extract(self.stage.cache.blob(file.sha256), name, ocr=False)).text
                self.candidate.file_texts[name] = text[:limit] + "\n[the file goes on]" * (len(text) > limit)

    async def _ask(
        self,
        name: str,
        prompt: str,
        shape: type[Shape],
        variables: Json,
        faults: Sequence[_Fault],
        repeat: int,
    ) -> Reply:
        """`faults` says what was wrong with each earlier answer. The model is shown the last of them."""
        candidate, attempt = self.candidate, len(faults) + 1
        given = {"task": candidate.task, "brief": candidate.brief, "files": candidate.file_texts}
        text = self.stage.prompts.render(prompt, **{**given, **variables})
        if faults:
            error, answer = faults[-1]
            again = {"answer": answer.strip(), "problem": in_words(error), "complaint": str(error)}
            text += "\n\n" + self.stage.prompts.render("generate_again", **again)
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
