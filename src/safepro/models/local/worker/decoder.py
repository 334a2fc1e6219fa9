"""Runs many sequences of different lengths through one forward pass, with no padding.

On a CPU most of the cost of a pass is reading the weights, so sixteen tokens cost little more than one. The
sequences are concatenated into one row, and our own attention function keeps them apart.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import AttentionInterface

from .cpu import has_bfloat16


@dataclass(eq=False)
class KVCache:
    """The KV cache of one sequence."""

    capacity: int
    tokens: list[int] = field(default_factory=list)
    layers: dict[int, tuple[Any, Any]] = field(default_factory=dict)  # keys and values, by layer
    native: Any = None  # the model's own cache, for SerialDecoder

    def store(self, layer: int, keys: Any, values: Any) -> tuple[Any, Any]:
        """Append new keys and values to a layer's cache, and return all of that layer's keys and values."""
        if layer not in self.layers:
            self.layers[layer] = (self._room_for(keys), self._room_for(values))
        start, end = len(self.tokens), len(self.tokens) + keys.shape[2]
        all_keys, all_values = self.layers[layer]
        all_keys[:, :, start:end], all_values[:, :, start:end] = keys, values
        return all_keys[:, :, :end], all_values[:, :, :end]

    def copy_start(self, other: "KVCache", length: int, *, consume: bool) -> None:
        """Copy the start of another cache. With `consume`, free the other layer by layer to save memory."""
        for layer in list(other.layers):
            keys, values = other.layers.pop(layer) if consume else other.layers[layer]
            self.store(layer, keys[:, :, :length], values[:, :, :length])
        self.tokens = other.tokens[:length]

    def _room_for(self, states: Any) -> Any:
        return states.new_empty(1, states.shape[1], self.capacity, states.shape[3])


@dataclass(frozen=True)
class Feed:
    kv_cache: KVCache
    tokens: list[int]


class BatchDecoder:
    reuses_memory = True

    def __init__(self, model: Any) -> None:
        self._model = model
        self._feeds: list[Feed] = []
        self._widen = not has_bfloat16()
        AttentionInterface.register("per_sequence", self._attend)
        model.set_attn_implementation("per_sequence")

    def advance(self, feeds: list[Feed]) -> Any:
        """Process each feed's tokens, and return the logits of each feed's next token."""
        self._feeds = feeds
        positions = [len(feed.kv_cache.tokens) + step for feed in feeds for step in range(len(feed.tokens))]
        output = self._model(
            input_ids=torch.tensor([[token for feed in feeds for token in feed.tokens]]),
            position_ids=torch.tensor([positions]),
            logits_to_keep=torch.tensor([len(feed.tokens) for feed in feeds]).cumsum(0) - 1,
            use_cache=False,
        )
        self._feeds = []
        for feed in feeds:
            feed.kv_cache.tokens += feed.tokens
        return output.logits[0].float()

    def _attend(
        self, module: Any, queries: Any, keys: Any, values: Any, attention_mask: None, **options: Any
    ) -> tuple[Any, None]:
        sizes = [len(feed.tokens) for feed in self._feeds]
        parts = (states.split(sizes, dim=2) for states in (queries, keys, values))
        outputs = []
        for feed, query, new_keys, new_values in zip(self._feeds, *parts, strict=True):
            states = (query, *feed.kv_cache.store(module.layer_idx, new_keys, new_values))
            outputs.append(
                torch.nn.functional.scaled_dot_product_attention(
                    *(state.float() if self._widen else state for state in states),
                    attn_mask=_visible(
                        len(feed.kv_cache.tokens), query.shape[2], options.get("sliding_window")
                    ),
                    scale=options.get("scaling"),
                    enable_gqa=True,
                )
            )
        return torch.cat(outputs, dim=2).transpose(1, 2).contiguous().to(queries.dtype), None


def _visible(earlier: int, new: int, window: int | None) -> Any:
    """Return the mask of the positions that each new token attends to, or None if it attends to all."""
    if new == 1 and window is None:
        return None
    distance = torch.arange(earlier, earlier + new)[:, None] - torch.arange(earlier + new)
    return (distance >= 0) & (distance < (window or earlier + new))


class SerialDecoder:
    """Runs one pass per sequence with the model's own code. It is slower, but suits any architecture."""

    reuses_memory = False

    def __init__(self, model: Any) -> None:
        self._model = model

    def advance(self, feeds: list[Feed]) -> Any:
        rows = []
        for feed in feeds:
            name, cache = feed.kv_cache.native or (None, None)
            output = self._model(
                input_ids=torch.tensor([feed.tokens]),
                use_cache=True,
                logits_to_keep=1,
                **({name: cache} if name else {}),
            )
            name = next(key for key in ("cache", "past_key_values", "cache_params") if key in output)
            feed.kv_cache.native = name, output[name]
            feed.kv_cache.tokens += feed.tokens
            rows.append(output.logits[0, -1].float())
        return torch.stack(rows)


# Architectures whose layers share nothing between tokens except through plain attention. The tests
# compare each with transformers' own decoding.
BATCHED = ("llama", "mistral", "qwen2", "qwen3", "gemma3_text", "granite", "olmo2", "smollm3")


def decoder_for(model: Any) -> BatchDecoder | SerialDecoder:
    # These rotary embeddings change with the longest sequence of a pass, so neighbours would interfere.
    rope = str(getattr(model.config, "rope_parameters", ""))
    if model.config.model_type in BATCHED and "dynamic" not in rope and "longrope" not in rope:
        return BatchDecoder(model)
    return SerialDecoder(model)
