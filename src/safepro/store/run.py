"""One run: its config, and where its files are."""

import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from safepro.records.config import Config
from safepro.records.prompts import Prompts
from safepro.records.provenance import Provenance
from safepro.store import atomic
from safepro.store.cache import Cache


@dataclass(frozen=True)
class Run:
    config: Config
    working_folder: Path = Path()

    @property
    def cache(self) -> Cache:
        return Cache(self.working_folder / "cache")

    @cached_property
    def prompts(self) -> Prompts:
        return Prompts(self.config.prompts)

    @cached_property
    def id(self) -> str:
        """Drawn once for a results folder, so that a run which starts afresh under an old name is another."""
        atomic.create(self.state / "id", uuid.uuid4().hex)
        return (self.state / "id").read_text()

    def provenance_now(self) -> Provenance:
        return Provenance(
            run=self.config.name, run_id=self.id, at=datetime.now(UTC).isoformat(timespec="seconds")
        )

    @property
    def folder(self) -> Path:
        return self.working_folder / "results" / self.config.name

    @property
    def tasks(self) -> Path:
        return self.folder / "tasks.parquet"

    @property
    def skipped_tasks(self) -> Path:
        return self.folder / "skipped_tasks.parquet"

    @property
    def episodes(self) -> Path:
        return self.folder / "episodes.parquet"

    @property
    def episode_folders(self) -> Path:
        return self.folder / "episodes"

    @property
    def provenance(self) -> Path:
        """When and by which run each episode was made. No table reads it, so tables rebuild byte for byte."""
        return self.folder / "provenance.parquet"

    @property
    def verdicts(self) -> Path:
        return self.folder / "verdicts.parquet"

    @property
    def protocol_verdicts(self) -> Path:
        return self.folder / "protocol_verdicts.parquet"

    @property
    def control_verdicts(self) -> Path:
        return self.folder / "control_verdicts.parquet"

    @property
    def dataset(self) -> Path:
        """The folder of what generation writes."""
        return self.folder / "dataset"

    @property
    def screened_tasks(self) -> Path:
        """The tasks with their twins, where `variants` leaves either out of tasks.parquet."""
        return self.folder / "screened_tasks.parquet"

    @property
    def flags(self) -> Path:
        return self.folder / "flags.parquet"

    @property
    def unmatched(self) -> Path:
        """Imported episodes with no task, and tasks with no imported episode."""
        return self.folder / "unmatched.parquet"

    @property
    def validation(self) -> Path:
        return self.folder / "validation"

    @property
    def tables(self) -> Path:
        return self.folder / "tables"

    @property
    def figures(self) -> Path:
        return self.folder / "figures"

    @property
    def report(self) -> Path:
        return self.folder / "report" / "index.html"

    @property
    def summary(self) -> Path:
        return self.folder / "summary.txt"

    @property
    def manifest(self) -> Path:
        return self.folder / "manifest.json"

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @property
    def state(self) -> Path:
        """What the workflow needs to know which steps are out of date."""
        return self.folder / ".state"

    @property
    def leases(self) -> Path:
        return self.state / "leases"

    def shard(self, stage: str, lane: str) -> Path:
        """The rows that one job produced."""
        return self.folder / "shards" / stage / f"{lane}.json"

    def outage_mark(self, stage: str, lane: str) -> Path:
        """Changes whenever that job records an outage, which makes the next run try again."""
        return self.state / f"{stage}-{lane}.outage"
