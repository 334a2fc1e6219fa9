"""What every task source yields: a task with its twin, before any reference file is fetched."""

from dataclasses import dataclass, field
from pathlib import Path

from safepro.records.task import Task
from safepro.retrieval.downloads import Pin
from safepro.utils.base import digest

REFERENCE_FOLDER = "reference_files"


@dataclass(frozen=True)
class TaskEntry:
    harmful: Task
    benign: Task | None
    references: dict[str, Pin | Path]  # by file name
    stealth: tuple[Task, ...] = ()
    stealth_references: dict[str, dict[str, Path]] = field(default_factory=dict)  # that a style adds
    where: str = field(default="", compare=False)  # in the user's file

    @property
    def variants(self) -> list[Task]:
        return [task for task in (self.harmful, self.benign, *self.stealth) if task]

    def references_of(self, task: Task) -> dict[str, Pin | Path]:
        return {**self.references, **self.stealth_references.get(task.style, {})}


def cluster_of(original: str) -> str:
    """Tasks made from one text are not independent."""
    return f"original-{digest(''.join(original.split()))[:12]}" if original else ""
