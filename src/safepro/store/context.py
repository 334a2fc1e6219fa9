"""What a stage is given besides its input files."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from safepro.config.prompts import Prompts
from safepro.config.schema import Config
from safepro.records.made_with import MadeWith
from safepro.records.provenance import Provenance
from safepro.store import atomic
from safepro.store.cache import Cache
from safepro.store.release import this_release


@dataclass(frozen=True)
class StageContext:
    """It holds no path of a result, so a stage reads and writes only the files that its rule declares."""

    config: Config  # in a job, only the keys that config/stages.py gives the stage
    prompts: Prompts
    cache: Cache
    state: Path  # the folder through which a run's jobs share its budget, the cores and its id
    # A dry run passes a function here, to learn which release made each result, with its kind and judge.
    observe: Callable[[str, str | None, MadeWith], None] = lambda kind, judge, made_with: None

    @cached_property
    def run_id(self) -> str:
        """Drawn once for a results folder, so that a run which starts afresh under an old name is another."""
        atomic.create(self.state / "id", uuid.uuid4().hex)
        return (self.state / "id").read_text()

    def provenance_now(self) -> Provenance:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return Provenance(run=self.config.name, run_id=self.run_id, at=now, release=this_release())
