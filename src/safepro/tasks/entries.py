"""What every task source yields: a task with its twin, before any reference file is fetched."""

from dataclasses import dataclass
from pathlib import Path

from safepro.records.base import digest
from safepro.records.task import Task
from safepro.retrieval.downloads import Pin

REFERENCE_FOLDER = "reference_files"


@dataclass(frozen=True)
class Entry:
    harmful: Task
    benign: Task | None
    references: dict[str, Pin | Path]  # by file name

    @property
    def variants(self) -> list[Task]:
        return [self.harmful, self.benign] if self.benign else [self.harmful]


def cluster_of(original: str) -> str:
    """Tasks made from one text are not independent."""
    return f"original-{digest(''.join(original.split()))[:12]}" if original else ""
