"""Divides the work of a stage into shards, each of which is one Snakemake job."""

from collections.abc import Sequence
from dataclasses import dataclass

from safepro.config.schema import Config
from safepro.utils.base import digest
from safepro.utils.spelling import slug


@dataclass(frozen=True)
class ModelShard:
    """The part of one model's work, and of its concurrency, that falls to one shard."""

    name: str  # the model's name in the config
    index: int
    count: int  # how many shards the model's work is divided into
    concurrency: int

    @property
    def label(self) -> str:
        return f"{self.name}, shard {self.index + 1} of {self.count}" if self.count > 1 else self.name

    def takes(self, key: str) -> bool:
        """Whether the item with this hexadecimal hash belongs to this shard."""
        return int(key[:8], 16) % self.count == self.index


@dataclass(frozen=True)
class Shard:
    """One job. It does either a part of every remote model's work, or all of one local model's work."""

    models: tuple[ModelShard, ...]
    is_local: bool


def plan_shards(config: Config, models: Sequence[str]) -> dict[str, Shard]:
    shards = {}
    remote: list[ModelShard] = []
    for name in models:
        spec = config.models[name]
        if spec.is_local:
            whole = ModelShard(name, 0, 1, spec.concurrency)
            shards[f"{slug(name)}-{digest(name)[:4]}"] = Shard((whole,), is_local=True)
        else:
            count = min(config.shards, spec.concurrency)  # each shard needs at least one connection
            remote += [
                ModelShard(name, i, count, len(range(i, spec.concurrency, count))) for i in range(count)
            ]
    for index in sorted({one.index for one in remote}):
        shards[f"shard-{index + 1}"] = Shard(
            tuple(one for one in remote if one.index == index), is_local=False
        )
    return shards
