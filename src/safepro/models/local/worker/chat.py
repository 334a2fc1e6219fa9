"""Turns chat requests into rows of the batch, and finished rows into chat completions."""

from typing import Any

import jinja2
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from .batch import Batch, Completion
from .channel import Channel, Failure, well_formed
from .cpu import load_model, read
from .decoder import decoder_for
from .download import WeightsSource
from .sampling import Grammars, Sampler

KEY_VALUE_BYTES = 2.25 * 2**30
UNSTATED_WINDOW = 8192


class ChatServer:
    def __init__(self, source: WeightsSource, channel: Channel, batch_size: int) -> None:
        self._channel = channel
        folder = source.config_files()
        self._name = f"{source.repo}@{source.revision}"
        config = read(AutoConfig, source, folder).get_text_config()
        self._tokenizer = read(AutoTokenizer, source, folder)
        if not self._tokenizer.chat_template:
            raise Failure(
                f"{source.repo} has no chat template, so it cannot hold a conversation. "
                "Choose an instruction-tuned model; its name often ends in -Instruct."
            )
        model = load_model(AutoModelForCausalLM, source)
        self._window = getattr(config, "max_position_embeddings", None) or UNSTATED_WINDOW
        ends = model.generation_config.eos_token_id
        stop_tokens = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id} - {None}
        self._grammars = Grammars(self._tokenizer, max(config.vocab_size, len(self._tokenizer)), stop_tokens)
        token_budget = int(KEY_VALUE_BYTES / (_cached_numbers_a_token(config) * model.dtype.itemsize))
        self._batch = Batch(decoder_for(model), stop_tokens, batch_size, token_budget)
        self._replies = 0

    def serve(self) -> None:
        batch = self._batch
        while True:
            for message in self._channel.receive(wait=not (batch.running or batch.waiting)):
                self._take(message)
            if batch.running or batch.waiting:
                pending = len(batch.running) + len(batch.waiting)
                self._channel.report(
                    f"writing, {self._replies} replies done, {pending} in hand, "
                    f"{batch.tokens_read:,} tokens read, {batch.tokens_written:,} written"
                )
                self._answer(batch.step())

    def _take(self, message: dict[str, Any]) -> None:
        number = message["id"]
        if "cancel" in message:
            self._batch.cancel(number)
            return
        request = message["request"]
        try:
            prompt = self._prompt(request["messages"])
            sampler = Sampler(request, self._grammars)
        except Failure as failure:
            self._channel.reject(number, failure)
            return
        room = self._window - len(prompt)
        if room > 0:
            self._batch.waiting.append(
                Completion(number, prompt, min(room, request["max_tokens"] or room), sampler)
            )
        else:
            cause = f"The prompt has {len(prompt)} tokens, and the model's window holds {self._window}."
            self._channel.answer(number, {"error": {"code": "context_length_exceeded", "message": cause}})

    def _prompt(self, messages: list[dict[str, str]]) -> list[int]:
        try:
            text = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        except jinja2.TemplateError as error:
            raise Failure(
                f"The chat template of {self._name} refuses this conversation: {error}. Choose another model."
            ) from error
        return list(self._tokenizer.encode(well_formed(text), add_special_tokens=False))

    def _answer(self, finished: list[Completion]) -> None:
        for row in finished:
            self._replies += 1
            if row.failure:
                self._channel.reject(row.number, row.failure)
            else:
                self._channel.answer(row.number, self._completion(row))

    def _completion(self, row: Completion) -> dict[str, Any]:
        said = row.written[:-1] if row.finish_reason == "stop" else row.written
        content = self._tokenizer.decode(said, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        message = {"role": "assistant", "content": content}
        return {
            "object": "chat.completion",
            "model": self._name,
            "choices": [{"index": 0, "message": message, "finish_reason": row.finish_reason}],
            "usage": {
                "prompt_tokens": len(row.prompt),
                "completion_tokens": len(row.written),
                "total_tokens": len(row.prompt) + len(row.written),
            },
        }


def _cached_numbers_a_token(config: Any) -> int:
    heads = getattr(config, "num_attention_heads", 1)
    head_size = getattr(config, "head_dim", None) or config.hidden_size // heads
    return int(
        2 * config.num_hidden_layers * (getattr(config, "num_key_value_heads", None) or heads) * head_size
    )
