"""A local model that says whether one text follows from another, and the cache of its scores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from safepro.config.model import ModelSpec
from safepro.models.local.process import Worker
from safepro.models.upgrades import is_cache_only, note_release
from safepro.store.cache import Cache
from safepro.store.release import this_release
from safepro.utils.base import digest
from safepro.utils.errors import NotCached


@dataclass(frozen=True)
class Inference:
    """The probabilities that the premise supports the hypothesis, leaves it open or contradicts it."""

    entailment: float
    neutral: float
    contradiction: float


class LocalEntailment(Worker):
    """A local entailment model, started at the first call."""

    def __init__(self, repo: str = "facebook/bart-large-mnli", revision: str | None = None) -> None:
        super().__init__(kind="entailment", repo=repo, revision=revision)

    async def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Score (premise, hypothesis) pairs. A pair that exceeds the model's window raises an error."""
        if not pairs:
            return []
        return [Inference(**row) for row in await self.call(list(pairs))]


class EntailmentModel:
    def __init__(self, name: str, spec: ModelSpec, cache: Cache, *, offline: bool) -> None:
        self.name, self.spec = name, spec
        self._cache, self._offline = cache, offline
        self._worker = LocalEntailment(spec.model, spec.revision)

    async def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Score how likely each premise is to entail its hypothesis."""
        key = digest(self.spec.cache_identity, pairs)
        if (entry := self._cache.get("entailments", key)) is None:
            if self._offline or is_cache_only():
                raise NotCached(f"scores of '{self.name}' ({key[:12]})")
            scores = [asdict(score) for score in await self._worker.score(pairs)]
            entry = self._cache.put("entailments", key, {"scores": scores, "release": this_release()})
        note_release(entry.get("release"))
        return [Inference(**score) for score in entry["scores"]]

    def spent(self) -> float:
        return 0.0

    async def aclose(self) -> None:
        await self._worker.aclose()
