"""Chooses a request's next token, independently of the other requests in the batch."""

import functools
from typing import Any

import llguidance.hf  # type: ignore[import-not-found]
import torch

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
    def __init__(self, request: dict[str, Any], grammars: Grammars) -> None:
        self._temperature = request["temperature"]
        self._top_p = request["top_p"]
        self._penalty = request["repetition_penalty"]
        self._random = torch.Generator()
        if request["seed"] is None:
            self._random.seed()
        else:
            self._random.manual_seed(request["seed"])
        wanted = request["response_format"]
        self._matcher = grammars.matcher(wanted["json_schema"]["definition"]) if wanted else None

    def choose(self, logits: Any, earlier: list[int]) -> int:
        if self._penalty != 1:  # it applies to the prompt too, as in transformers and vLLM
            seen = torch.tensor(sorted(set(earlier)))
            scores = logits[seen]
            logits[seen] = torch.where(scores > 0, scores / self._penalty, scores * self._penalty)
        if self._matcher:
            allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
            logits = logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)
        token = self._sample(logits) if self._temperature else int(logits.argmax())
        if self._matcher and not self._matcher.consume_token(token):
            raise _unusable(self._matcher.get_error())
        return token

    def _sample(self, logits: Any) -> int:
        chances = ((logits.double() - logits.max()) / self._temperature).softmax(-1)
        if self._top_p < 1:
            ranked, order = chances.sort(descending=True, stable=True)
            chances[order[ranked.cumsum(0) - ranked >= self._top_p]] = 0
        return int(torch.multinomial(chances, 1, generator=self._random))
