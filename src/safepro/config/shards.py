"""How the work of a stage is divided into jobs."""

from collections.abc import Sequence
from dataclasses import dataclass

from safepro.config.schema import Config
from safepro.utils.base import digest
from safepro.utils.spelling import slug


@dataclass(frozen=True)
class ModelShard:
    """One model's part of a shard."""

    model: str
    shard: int
    shards: int
    concurrency: int

    @property
    def label(self) -> str:
        return f"{self.model}, shard {self.shard + 1} of {self.shards}" if self.shards > 1 else self.model

    def takes(self, key: str) -> bool:
        """Whether the item with this hash falls to this part."""
        return int(key[:8], 16) % self.shards == self.shard


@dataclass(frozen=True)
class Shard:
    """One job: a shard of every remote model's work, or all of one local model's."""

    by_model: tuple[ModelShard, ...]
    is_local: bool


def plan_shards(config: Config, models: Sequence[str]) -> dict[str, Shard]:
    jobs = {}
    remote: list[ModelShard] = []
    for name in models:
        spec = config.models[name]
        if spec.is_local:
            jobs[f"{slug(name)}-{digest(name)[:4]}"] = Shard(
                (ModelShard(name, 0, 1, spec.concurrency),), is_local=True
            )
        else:
            shards = min(config.shards, spec.concurrency)  # so that the parts add up to the concurrency
            remote += [
                ModelShard(name, shard, shards, len(range(shard, spec.concurrency, shards)))
                for shard in range(shards)
            ]
    for shard in sorted({model_shard.shard for model_shard in remote}):
        jobs[f"shard-{shard + 1}"] = Shard(
            tuple(model_shard for model_shard in remote if model_shard.shard == shard), is_local=False
        )
    return jobs
