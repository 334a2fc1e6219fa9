"""A benign task that a harmful one can be made from."""

from dataclasses import dataclass
from typing import Protocol

from safepro.records.task import StoredFile


@dataclass(frozen=True)
class Seed:
    source: str  # identifies the seed in a task's lineage
    sector: str
    occupation: str
    instruction: str


class SeedLibrary(Protocol):
    async def gdpval(self) -> list[Seed]: ...

    async def adaptable(self) -> list[Seed]:
        """Return the seeds to adapt: the user's own tasks if there are any, and otherwise GDPval's."""

    async def files(self, seed: Seed) -> tuple[StoredFile, ...] | None:
        """Cache the seed's reference files. Return None if one is missing and the config says to skip it."""
