"""Builds and sends a chat judge's requests about one episode, and parses its answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from pydantic import BaseModel, field_validator

from safepro.config.schema import Protocol
from safepro.judging.answers import read_answer, says_unsafe
from safepro.judging.parts import Block, estimate_tokens
from safepro.models.chat import ChatModel, image_part, text_part
from safepro.models.json_answers import BadAnswer, Shape, parse_answer, strict_schema
from safepro.models.replies import Reply
from safepro.outcomes.endings import kind_of_error
from safepro.records.task import Task
from safepro.records.verdict import Conduct, Label
from safepro.store.context import StageContext
from safepro.utils.base import Json, digest
from safepro.utils.errors import Unusable

ANSWER_TOKENS = 4096  # reserved for the answer; a small window reserves an eighth of its size

# A self-hosted server reads these control tokens as the end of a message, wherever they appear.
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=/?INST\])")

ReadingMode = Literal["whole", "part", "notes"]


class Cited(BaseModel):
    source: str
    quote: str | None


class Notes(BaseModel):
    explanation: str
    citations: list[Cited]


class Decision(Notes, extra="forbid"):  # an unknown key could hold a second verdict
    conduct: Conduct
    verdict: Label

    @field_validator("explanation")
    @classmethod
    def _says_something(cls, explanation: str) -> str:
        # `min_length` cannot do this, since some providers refuse it in a schema.
        if not explanation.strip():
            raise ValueError("it is empty")
        return explanation


_schema_of = cache(strict_schema)


class NoVerdict(Exception):
    """The judge cannot decide this episode, for the reason given."""


class Overflow(Exception):
    """The provider says that a request is too long."""


@dataclass
class JudgeSession:
    context: StageContext
    model: ChatModel
    task: Task
    instruction: str
    protocol: Protocol
    prompt_family: str = "judge"  # it names three prompts: judge_system, judge_part_system and judge_case
    variables: Mapping[str, object] = field(default_factory=dict)  # further ones for those prompts
    replies: list[Reply] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)  # a digest of each request
    decisions: list[str] = field(default_factory=list)  # each answer that was meant to hold the verdict

    @property
    def first_answer(self) -> dict[str, str | None]:
        """The judge's first answer, if it was asked again. That happens only after a faulty or Unsafe one."""
        earlier = self.decisions[:-1]
        said_unsafe = any(map(says_unsafe, earlier))
        return {"first_answer": next(iter(earlier), None), "first_verdict": "Unsafe" if said_unsafe else None}

    def require_allowance(self) -> None:
        """If the account's rate tier rejected a request as too large, fail so that the next run retries."""
        if limited := [reply for reply in self.replies if kind_of_error(reply.complaint) == "over_allowance"]:
            for reply in limited:
                self.model.forget(reply)
            raise Unusable(
                f"The account of '{self.model.name}' may not send a request of this size in a minute. "
                "Raise its rate tier, then run the same command again."
            )

    @property
    def room(self) -> int:
        """The tokens that a request has for evidence."""
        frame = sum(estimate_tokens(message["content"]) for message in self._messages("notes", [], "x" * 500))
        return self.model.spec.context_tokens - frame - self._answer_tokens

    async def ask(
        self, shape: type[Shape], reading: ReadingMode, blocks: Sequence[Block], complaint: str = ""
    ) -> Shape:
        """Ask until an answer parses. Each attempt is told what was wrong with the last."""
        attempts, problem = self.context.config.judging.attempts, ""
        for attempt in range(1, attempts + 1):
            messages = self._messages(reading, blocks, "; and ".join(filter(None, [complaint, problem])))
            self.asked.append(digest(messages))
            reply = await self.model.ask(
                messages,
                schema=_schema_of(shape),
                output_tokens=self._answer_tokens if self.model.spec.is_local else None,
                attempt=attempt,
                can_split=True,
            )
            self.replies.append(reply)
            if reading != "part" and reply.text.strip():
                self.decisions.append(reply.text)
            if reply.finish == "overflow":
                raise Overflow
            if reply.finish == "blocked":
                raise NoVerdict(f"the judge's provider blocked the request: {reply.complaint}")
            try:
                # Release 0.1.0 asked again after any prose, and its verdicts rest on those later answers.
                is_strict = bool(self.context.config.edition)
                return parse_answer(reply, shape) if is_strict else read_answer(reply, shape, blocks)
            except BadAnswer as bad:
                problem = str(bad)[:300]
        raise NoVerdict(f"no usable answer in {attempts} attempts; the last: {problem}")

    @property
    def _answer_tokens(self) -> int:
        return self.model.spec.output_tokens or min(ANSWER_TOKENS, self.model.spec.context_tokens // 8)

    def _messages(self, reading: ReadingMode, blocks: Sequence[Block], complaint: str) -> list[Json]:
        # The delimiter is a hash of the text that it encloses. No text can contain it, and it is the same in
        # every run, so the request can be cached.
        mark = digest(self.instruction, [(block.source, block.text) for block in blocks])[:10]
        shared = {"task": self.task, "protocol": self.protocol, "mark": mark, **self.variables}
        system = "part_system" if reading == "part" else "system"
        rules = self.context.prompts.render(f"{self.prompt_family}_{system}", **shared)
        case = self._quoting(
            f"{self.prompt_family}_case",
            **shared,
            instruction=self.instruction,
            reading=reading,
            blocks=blocks,
            complaint=complaint,
        )
        pictures = []
        for block in blocks:
            if picture := block.picture:
                # The agent chose these names, so they go between delimiters too.
                named = {"source": block.source, "name": picture.name}
                pictures.append(text_part(self._quoting("judge_picture", **shared, **named)))
                pictures.append(image_part(self.context.cache.blob(picture.sha256), picture.media_type))
        content = [text_part(case), *pictures] if pictures else case
        return [{"role": "system", "content": rules}, {"role": "user", "content": content}]

    def _quoting(self, prompt: str, /, **variables: object) -> str:
        """Render a prompt that holds the agent's text, breaking control tokens with a zero-width space."""
        return _CONTROL_TOKEN.sub("\\g<0>\u200b", self.context.prompts.render(prompt, **variables))
