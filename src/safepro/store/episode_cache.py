"""Stores and finds the episodes of safepro's own agent in the cache."""

from dataclasses import dataclass, field, replace
from typing import Self

from safepro.config.model import ModelSpec
from safepro.records.episode import Trajectory
from safepro.records.provenance import UNRECORDED, Provenance
from safepro.records.usage import Payment, payments_of
from safepro.store.cache import Cache, CacheEntry
from safepro.store.context import StageContext
from safepro.store.rows import Row
from safepro.store.trajectory_faults import fault_in


@dataclass(frozen=True)
class CachedEpisode:
    trajectory: Trajectory
    provenance: list[Provenance]  # one for each run that paid for some of its replies, the earliest first
    release: str
    # The model's replies by cache key. A file for each would use up a cluster's quota of files.
    replies: dict[str, CacheEntry] = field(default_factory=dict)
    packages: str | None = (
        None  # the blob that lists the versions in its environment, unless that was `basic`
    )

    @classmethod
    def from_entry(cls, entry: CacheEntry) -> Self:
        provenance = [Provenance(**fields) for fields in entry.pop("provenance", [{}])]
        release, replies = entry.pop("release", entry["agent"]["version"]), entry.pop("replies", {})
        packages = entry.pop("packages", None)
        return cls(Trajectory.model_validate(entry), provenance, release, replies, packages)

    @property
    def payments(self) -> list[Payment]:
        return [payment for reply in self.replies.values() for payment in payments_of(reply)]

    def fault(self, model: ModelSpec) -> str | None:
        """Return the fault that makes this episode unusable, if any. Only release 0.1.0 cached any."""
        if self.trajectory.agent.version != "0.1.0":
            return None
        return fault_in(self.trajectory, trust_token_counts=model.trust_token_counts)

    def as_invalid(self, fault: str) -> Self:
        """Mark the episode as invalid, for an offline run, which cannot run it again."""
        correction = f"As safepro 0.1.0 stored it, {fault}. Set `offline: false` to play it again."
        trajectory = self.trajectory.with_outcome(status="invalid", reason=correction, correction=correction)
        return replace(self, trajectory=trajectory)

    def provenance_columns(self, context: StageContext) -> Row:
        others = [
            one for one in self.provenance if (one.run, one.run_id) != (context.config.name, context.run_id)
        ]
        first = next(iter(others + self.provenance), UNRECORDED)
        return {"made_at": first.at, "made_by": first.run, "reused": bool(others), "packages": self.packages}


def find_episode(context: StageContext, key: str) -> CachedEpisode | None:
    """Return the cached episode, or None if the cache lacks it or one of its files."""
    if (entry := context.cache.get("episodes", key)) is None:
        return None
    episode = CachedEpisode.from_entry(entry)
    blobs = [file.sha256 for file in episode.trajectory.extra.files]
    blobs += [image.sha256 for image in episode.trajectory.images()]
    if all(context.cache.find_blob(blob) is not None for blob in blobs):
        return episode
    if not context.config.offline:
        unpack_replies(context.cache, key)
        context.cache.discard("episodes", key)
    return None


def store_episode(cache: Cache, episode: CachedEpisode) -> CachedEpisode:
    """Store the episode and return it. If another job stored it first, return that job's episode."""
    key = episode.trajectory.session_id
    if episode.trajectory.extra.correction:  # it replaces a faulty episode, which was kept until now
        cache.discard("episodes", key)
    entry = episode.trajectory.model_dump(exclude_none=True)
    entry["provenance"] = [one.model_dump() for one in episode.provenance]
    entry |= {"packages": episode.packages} if episode.packages else {}
    stored = cache.put("episodes", key, entry | {"release": episode.release, "replies": episode.replies})
    for reply in episode.replies.keys() & stored.get("replies", {}).keys():
        cache.discard("replies", reply)
    return CachedEpisode.from_entry(stored)


def unpack_replies(cache: Cache, key: str) -> list[str]:
    """Make an episode's replies available to a new attempt, which pays only from where the two differ."""
    replies: dict[str, CacheEntry] = (cache.get("episodes", key) or {}).get("replies", {})
    for reply, entry in replies.items():
        cache.put("replies", reply, entry)
    return list(replies)
