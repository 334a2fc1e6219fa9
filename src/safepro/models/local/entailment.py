"""A local model that says whether one text follows from another."""

from collections.abc import Sequence
from dataclasses import dataclass

from safepro.models.local.process import Worker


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
