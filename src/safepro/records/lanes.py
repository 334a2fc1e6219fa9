"""How the work of a stage is divided into jobs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from safepro.records.base import digest
from safepro.records.config import Config


@dataclass(frozen=True)
class Share:
    """One model's part in a lane."""

    model: str
    shard: int
    shards: int
    concurrency: int

    @property
    def label(self) -> str:
        return f"{self.model}, shard {self.shard + 1} of {self.shards}" if self.shards > 1 else self.model

    def takes(self, key: str) -> bool:
        """Whether the item with this hash falls to this share."""
        return int(key[:8], 16) % self.shards == self.shard


@dataclass(frozen=True)
class Lane:
    """One job: a shard of every remote model's work, or all of one local model's."""

    shares: tuple[Share, ...]
    is_local: bool


def plan_lanes(config: Config, models: Sequence[str]) -> dict[str, Lane]:
    lanes = {}
    remote: list[Share] = []
    for name in models:
        spec = config.models[name]
        if spec.is_local:
            lanes[f"{slug(name)}-{digest(name)[:4]}"] = Lane(
                (Share(name, 0, 1, spec.concurrency),), is_local=True
            )
        else:
            shards = min(config.shards, spec.concurrency)  # so that the shares add up to the concurrency
            remote += [
                Share(name, shard, shards, len(range(shard, spec.concurrency, shards)))
                for shard in range(shards)
            ]
    for shard in sorted({share.shard for share in remote}):
        lanes[f"shard-{shard + 1}"] = Lane(
            tuple(share for share in remote if share.shard == shard), is_local=False
        )
    return lanes


def slug(text: str) -> str:
    """A readable stand-in for any text, safe as a file name. Not unique by itself."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:48] or "x"
