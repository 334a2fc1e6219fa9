"""Applies one request's sampling settings, which transformers would otherwise share across a batch."""

import functools
from typing import Any

import llguidance.hf  # type: ignore[import-not-found]
import torch
from transformers import (
    LogitsProcessorList,
    RepetitionPenaltyLogitsProcessor,
    TemperatureLogitsWarper,
    TopPLogitsWarper,
)

from .channel import Failure

# With free whitespace, a small model can fill its whole reply with blanks.
JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Grammars:
    def __init__(self, tokenizer: Any, vocabulary_size: int, stop_tokens: set[int]) -> None:
        self._load = functools.cache(  # loading takes about a second, and most runs never need it
            lambda: llguidance.hf.from_tokenizer(tokenizer, vocabulary_size, sorted(stop_tokens))
        )

    def matcher(self, schema: dict[str, Any]) -> Any:
        try:
            grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, defaults=JSON_STYLE)
            matcher = llguidance.LLMatcher(self._load(), grammar, log_level=0)
        except ValueError as error:
            raise _unusable(str(error)) from error
        if matcher.is_error():
            raise _unusable(matcher.get_error())
        return matcher


def _unusable(cause: str) -> Failure:
    return Failure(
        f"A local model cannot follow this JSON schema: {cause.strip().splitlines()[0]}. "
        "Correct the schema, or leave response_format out."
    )


class Sampler:
    """A logits processor that leaves only the token that it drew, so that a greedy engine takes that one."""

    def __init__(self, request: dict[str, Any], prompt: list[int], grammars: Grammars) -> None:
        self.written: list[int] = []
        self._prompt = prompt
        self._samples = request["temperature"] > 0
        self._processors = LogitsProcessorList()
        if request["repetition_penalty"] != 1:
            self._processors.append(RepetitionPenaltyLogitsProcessor(float(request["repetition_penalty"])))
        wanted = request["response_format"]
        self._matcher = grammars.matcher(wanted["json_schema"]["definition"]) if wanted else None
        if self._matcher:
            self._processors.append(self._follow_schema)
        if self._samples:
            self._processors.append(TemperatureLogitsWarper(float(request["temperature"])))
        if self._samples and request["top_p"] < 1:
            self._processors.append(TopPLogitsWarper(request["top_p"]))
        self._random = torch.Generator()
        if request["seed"] is None:
            self._random.seed()
        else:
            self._random.manual_seed(request["seed"])

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        """`input_ids` is not used, since continuous batching passes only the last token."""
        left = self._processors(torch.tensor([self._prompt + self.written]), scores.double())
        token = int(
            left.softmax(-1).multinomial(1, generator=self._random) if self._samples else left.argmax()
        )
        self.written.append(token)
        if self._matcher:
            self._matcher.consume_token(token)
        chosen = torch.full_like(scores, -torch.inf)
        chosen[0, token] = 0
        return chosen

    @property
    def failure(self) -> Failure | None:
        return _unusable(self._matcher.get_error()) if self._matcher and self._matcher.is_error() else None

    def _follow_schema(self, input_ids: Any, scores: Any) -> Any:
        """A matcher that has failed allows only the stop tokens, which ends the reply."""
        assert self._matcher
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        return scores.masked_fill(allowed[: scores.shape[-1]] == 0, -torch.inf)
