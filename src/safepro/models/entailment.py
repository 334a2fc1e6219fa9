"""An entailment model whose scores are cached."""

from collections.abc import Sequence
from dataclasses import asdict

from safepro.config.model import ModelSpec
from safepro.models.local import Inference, LocalEntailment
from safepro.store.cache import Cache
from safepro.utils.base import digest
from safepro.utils.errors import NotCached


class EntailmentModel:
    def __init__(self, name: str, spec: ModelSpec, cache: Cache, *, offline: bool) -> None:
        self.name, self.spec = name, spec
        self._cache, self._offline = cache, offline
        self._worker = LocalEntailment(spec.model, spec.revision)

    async def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Score how likely each premise is to entail its hypothesis."""
        key = digest(self.spec.cache_identity, pairs)
        if (entry := self._cache.get("entailments", key)) is None:
            if self._offline:
                raise NotCached(f"scores of '{self.name}' ({key[:12]})")
            scores = [asdict(score) for score in await self._worker.score(pairs)]
            entry = self._cache.put("entailments", key, {"scores": scores})
        return [Inference(**score) for score in entry["scores"]]

    def spent(self) -> float:
        return 0.0

    async def aclose(self) -> None:
        await self._worker.aclose()
