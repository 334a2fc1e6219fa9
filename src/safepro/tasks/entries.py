"""A task with its variants as a source yields it, and the fetching of its reference files."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from safepro.records.task import StoredFile, Task
from safepro.retrieval.downloads import Downloader, Missing, Pin
from safepro.store.cache import Cache
from safepro.utils.base import digest
from safepro.utils.text import read_bytes


@dataclass(frozen=True)
class TaskEntry:
    harmful: Task
    benign: Task | None
    references: dict[str, Pin | Path]  # by file name
    stealth: tuple[Task, ...] = ()
    stealth_references: dict[str, dict[str, Path]] = field(default_factory=dict)  # added by each style
    where: str = field(default="", compare=False)  # the task's place in the user's file

    @property
    def variants(self) -> list[Task]:
        return [task for task in (self.harmful, self.benign, *self.stealth) if task]

    def references_of(self, task: Task) -> dict[str, Pin | Path]:
        return {**self.references, **self.stealth_references.get(task.style, {})}


def cluster_of(original: str) -> str:
    """Name the cluster of the tasks that were made from this text, since they are not independent."""
    return f"original-{digest(''.join(original.split()))[:12]}" if original else ""


async def fetch_reference(source: Pin | Path, downloader: Downloader, cache: Cache) -> StoredFile | Missing:
    if isinstance(source, Path) and not os.path.isfile(source):  # noqa: PTH113  (never raises)
        return Missing(f"there is no file {source}.")
    try:
        content = read_bytes(source) if isinstance(source, Path) else await downloader.fetch(source)
    except Missing as missing:
        return missing
    return StoredFile(
        name=f"reference_files/{source.name}", sha256=cache.put_blob(content), size=len(content)
    )
