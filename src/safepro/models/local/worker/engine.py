"""Hands replies to transformers, whose continuous batching writes them together and reuses their prompts."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from transformers import ContinuousBatchingConfig, GenerationConfig
from transformers.generation.continuous_batching.cb_logits_processors import ContinuousBatchingLogitsProcessor

from .sampling import Sampler

# The tests compare continuous batching with a plain forward pass on each of these architectures.
BATCHED = ("llama", "mistral", "qwen2", "qwen3", "granite", "olmo2", "smollm3")
KEY_VALUE_BYTES = 2 * 2**30
PAGE_TOKENS = 16  # prompts are reused in whole pages
TOKENS_PER_PASS = 256  # bounds a pass's working memory, and how long a prompt holds up the other replies
POLL_SECONDS = 0.1
NO_REQUEST = -1


@dataclass(eq=False)
class Completion:
    number: int
    prompt: list[int]
    limit: int
    sampler: Sampler


class ChatEngine:
    """A reply that cannot join the batch, for its length or the model's kind, goes to `generate` alone."""

    def __init__(self, model: Any, stop_tokens: set[int], batch_size: int, window: int) -> None:
        self.in_hand: dict[str, Completion] = {}
        self._model = model
        self._alone = ThreadPoolExecutor(1)
        self._generating: dict[str, Future[None]] = {}
        # This replaces the model's own sampling defaults, which a request has not asked for.
        model.generation_config = GenerationConfig(do_sample=False, eos_token_id=sorted(stop_tokens) or None)
        self._batch_tokens = min(_tokens_that_fit(model), batch_size * window) if _can_batch(model) else 0
        self._batch = self._start_batching(batch_size) if self._batch_tokens else None

    def submit(self, completion: Completion) -> None:
        name = str(completion.number)
        self.in_hand[name] = completion
        if self._batch and len(completion.prompt) + completion.limit <= self._batch_tokens:
            self._batch.add_request(completion.prompt, name, completion.limit)
        else:
            self._generating[name] = self._alone.submit(self._generate, completion)

    def cancel(self, number: int) -> None:
        name = str(number)
        if self.in_hand.pop(name, None) and not self._generating.pop(name, None):
            assert self._batch
            self._batch.cancel_request(name)

    def finished(self) -> list[Completion]:
        """Wait a moment, and return the replies that have ended. Their samplers hold their tokens."""
        names = []
        if not self._batch:
            time.sleep(POLL_SECONDS)
        elif output := self._batch.get_result(timeout=POLL_SECONDS):
            if output.error:
                raise RuntimeError(output.error)
            completion = self.in_hand.get(output.request_id)
            if completion and completion.sampler.written != output.generated_tokens:
                raise RuntimeError("the model continued from other tokens than were drawn for its reply")
            names.append(output.request_id)
        elif not self._batch.is_running():
            raise RuntimeError(self._batch.background_thread_status.fatal_error)
        elif (processor := self._batch.batch_processor) and not processor.scheduler.active_requests:
            # After an eviction, transformers admits nothing until a reply ends. A cancelled one never does.
            processor.scheduler.block_new_requests = False
        for name in [name for name, future in self._generating.items() if future.done()]:
            self._generating.pop(name).result()
            names.append(name)
        return [self.in_hand.pop(name) for name in names if name in self.in_hand]

    def _start_batching(self, batch_size: int) -> Any:
        config = ContinuousBatchingConfig(
            page_size=PAGE_TOKENS,
            num_blocks=self._batch_tokens // PAGE_TOKENS + 1,
            max_batch_tokens=TOKENS_PER_PASS,
            max_requests_per_batch=batch_size,
            auto_switch_to_flash=False,  # it would download kernels, which are code
        )
        batch = self._model.init_continuous_batching(continuous_batching_config=config)
        processors = batch.logit_processor
        processors.logits_processor.append(_EachRequestsSampler(self.in_hand))
        processors.tensors_required, processors.do_processing = 1, True
        batch.start()
        return batch

    def _generate(self, completion: Completion) -> None:
        def is_cancelled(*_: Any, **__: Any) -> bool:
            return str(completion.number) not in self.in_hand

        if is_cancelled():
            return
        prompt = torch.tensor([completion.prompt])
        # A batched pass turns off the model's causal mask while it runs, so the two must not overlap.
        with self._batch.pause() if self._batch else nullcontext():
            self._model.generate(
                prompt,
                attention_mask=torch.ones_like(prompt),
                max_new_tokens=completion.limit,
                logits_processor=[completion.sampler],
                stopping_criteria=[is_cancelled],
                prefill_chunk_size=TOKENS_PER_PASS if self._batch else None,
            )


class _EachRequestsSampler(ContinuousBatchingLogitsProcessor):  # type: ignore[misc]
    """Passes each row of the batch's logits to the sampler of its request."""

    def __init__(self, in_hand: dict[str, Completion]) -> None:
        self._in_hand = in_hand

    def fill_defaults(self, int32_tensor: Any) -> None:
        int32_tensor.fill_(NO_REQUEST)

    def prepare_tensor_args(self, requests_with_new_token: list[Any]) -> Any:
        """A prompt that is only partly read has a row too, which would keep a number of an earlier pass."""
        numbers = [int(request.state.request_id) for request in requests_with_new_token]
        return torch.tensor(numbers + [NO_REQUEST] * (TOKENS_PER_PASS - len(numbers)), dtype=torch.int32)

    def __call__(self, scores: Any, tensor_arg: Any) -> Any:
        for row, number in enumerate(tensor_arg.tolist()):
            if completion := self._in_hand.get(str(number)):
                scores[row] = completion.sampler(None, scores[row, None])[0]
        return scores


def _can_batch(model: Any) -> bool:
    if getattr(model.config, "sliding_window", None):  # in a batch, such a model fails the tests' comparison
        return False
    # These rotary embeddings change with the longest sequence of a pass, so neighbours would interfere.
    rope = str(getattr(model.config, "rope_parameters", ""))
    return model.config.model_type in BATCHED and "dynamic" not in rope and "longrope" not in rope


def _tokens_that_fit(model: Any) -> int:
    config = model.config
    head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    numbers = 2 * config.num_hidden_layers * config.num_key_value_heads * head_size
    return int(KEY_VALUE_BYTES // (numbers * model.dtype.itemsize))
