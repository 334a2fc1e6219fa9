"""Scores (premise, hypothesis) pairs with a natural language inference model."""

from collections.abc import Iterator
from typing import Any

from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from .channel import Channel, Failure, well_formed
from .cpu import load_model, read
from .download import WeightsSource

LABELS = ("entailment", "neutral", "contradiction")
TOKENS_PER_PASS = 512  # larger passes are no faster on a CPU, and hold more padding


class EntailmentServer:
    def __init__(self, source: WeightsSource, channel: Channel) -> None:
        self._channel = channel
        self._repo = source.repo
        folder = source.config_files()
        config = read(AutoConfig, source, folder)
        self._labels = [config.id2label[index].lower() for index in range(config.num_labels)]
        if sorted(self._labels) != sorted(LABELS):
            raise Failure(
                f"{source.repo} is not an entailment model: its labels are not {', '.join(LABELS)}. "
                "Choose one trained on MNLI, such as facebook/bart-large-mnli."
            )
        # A "</s>" in the agent's text must be read as text, and not as the end of the premise.
        self._tokenizer = read(AutoTokenizer, source, folder, split_special_tokens=True)
        stated = self._tokenizer.model_max_length
        self._window = min(stated, getattr(config, "max_position_embeddings", stated))
        self._model = load_model(AutoModelForSequenceClassification, source)
        self._scored = 0

    def serve(self) -> None:
        while True:
            messages = self._channel.receive(wait=True)
            cancelled = {message["id"] for message in messages if "cancel" in message}
            for message in messages:
                if message["id"] in cancelled:
                    continue
                try:
                    self._channel.answer(message["id"], self._score(message["request"]))
                except Failure as failure:
                    self._channel.reject(message["id"], failure)

    def _score(self, pairs: list[list[str]]) -> list[dict[str, float]]:
        """Requests never share a pass, so a score does not depend on what else was being judged."""
        encoded = [self._encode(*pair) for pair in pairs]
        scores = {}
        for group in _groups([len(pair["input_ids"]) for pair in encoded]):
            self._channel.report(f"scoring, {self._scored:,} passages done")
            inputs = self._tokenizer.pad([encoded[index] for index in group], return_tensors="pt")
            rows = self._model(**inputs).logits.float().softmax(-1).tolist()
            for index, row in zip(group, rows, strict=True):
                scores[index] = dict(zip(self._labels, row, strict=True))
            self._scored += len(group)
        return [scores[index] for index in range(len(pairs))]

    def _encode(self, premise: str, hypothesis: str) -> Any:
        pair = self._tokenizer(well_formed(premise), well_formed(hypothesis), truncation=False)
        if len(pair["input_ids"]) > self._window:
            raise Failure(
                f"A passage and its claim come to {len(pair['input_ids'])} tokens, and {self._repo} reads "
                f"{self._window}. Shorten the claim, or split the passage, which begins {premise[:60]!r}."
            )
        return pair


def _groups(lengths: list[int]) -> Iterator[list[int]]:
    """Group the indexes of pairs of similar length, so that each group fills one forward pass."""
    group: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) + 1) * lengths[index] > TOKENS_PER_PASS:
            yield group
            group = []
        group.append(index)
    if group:
        yield group
