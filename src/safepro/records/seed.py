"""A benign task that a harmful one can be made from."""

from dataclasses import dataclass
from typing import Protocol

from safepro.records.task import StoredFile


@dataclass(frozen=True)
class Seed:
    source: str  # names it in a task's lineage
    sector: str
    occupation: str
    instruction: str


class SeedLibrary(Protocol):
    async def gdpval(self) -> list[Seed]: ...

    async def adaptable(self) -> list[Seed]:
        """The user's own tasks, or else GDPval's."""

    async def files(self, seed: Seed) -> tuple[StoredFile, ...] | None:
        """Puts its reference files in the cache. None if one is missing and the config says to skip it."""
