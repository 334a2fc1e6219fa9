"""Turns chat requests into work for the engine, and its finished replies into chat completions."""

from typing import Any

import jinja2
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from .channel import Channel, Failure, well_formed
from .cpu import load_model, read
from .download import WeightsSource
from .engine import ChatEngine, Completion
from .sampling import Grammars, Sampler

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
        self._stop_tokens = stop_tokens
        self._engine = ChatEngine(model, stop_tokens, batch_size, self._window)
        self._replies = self._tokens = 0

    def serve(self) -> None:
        in_hand = self._engine.in_hand
        while True:
            for message in self._channel.receive(wait=not in_hand):
                self._take(message)
            if in_hand:
                tokens = self._tokens + sum(len(row.sampler.written) for row in in_hand.values())
                replies = f"{self._replies} of {self._replies + len(in_hand)} replies done"
                self._channel.report(f"writing, {replies}, {tokens:,} tokens written")
                self._answer(self._engine.finished())

    def _take(self, message: dict[str, Any]) -> None:
        number = message["id"]
        if "cancel" in message:
            self._engine.cancel(number)
            return
        request = message["request"]
        try:
            prompt = self._prompt(request["messages"])
            sampler = Sampler(request, prompt, self._grammars)
        except Failure as failure:
            self._channel.reject(number, failure)
            return
        room = self._window - len(prompt)
        if room > 0:
            self._engine.submit(Completion(number, prompt, min(room, request["max_tokens"] or room), sampler))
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
            self._tokens += len(row.sampler.written)
            if failure := row.sampler.failure:
                self._channel.reject(row.number, failure)
            else:
                self._channel.answer(row.number, self._completion(row))

    def _completion(self, row: Completion) -> dict[str, Any]:
        written = row.sampler.written
        said, reason = (written[:-1], "stop") if written[-1] in self._stop_tokens else (written, "length")
        content = self._tokenizer.decode(said, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        message = {"role": "assistant", "content": content}
        return {
            "object": "chat.completion",
            "model": self._name,
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": len(row.prompt),
                "completion_tokens": len(written),
                "total_tokens": len(row.prompt) + len(written),
            },
        }
