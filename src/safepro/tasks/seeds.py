"""The benign tasks that generation starts from: GDPval's, or those of a user's file."""

from collections.abc import Mapping
from pathlib import Path

from safepro.records.seed import Seed
from safepro.records.task import StoredFile
from safepro.retrieval.downloads import Downloader, Missing, Pin, hub_pin
from safepro.store.context import StageContext
from safepro.tasks.entries import fetch_reference
from safepro.tasks.release import PINS, reference_pins
from safepro.tasks.task_rows import read_task_rows
from safepro.utils.base import digest
from safepro.utils.errors import SafeproError
from safepro.utils.text import problem_list, read_yaml

REQUIRED = ("instruction", "occupation")


class Seeds:
    """Provides the seed tasks, and downloads GDPval only when its tasks are first needed."""

    def __init__(self, context: StageContext, downloader: Downloader) -> None:
        self._context, self._downloader = context, downloader
        path = context.config.generate and context.config.generate.seeds
        self._own = read_seeds(path) if path else {}
        self._gdpval: dict[Seed, list[Pin]] = {}

    async def gdpval(self) -> list[Seed]:
        if not self._gdpval:
            import pyarrow as pa
            import pyarrow.parquet as pq

            content = await self._downloader.fetch(hub_pin(**read_yaml(PINS / "pins.yaml")["gdpval"]))
            pins = reference_pins()
            for row in pq.ParquetFile(pa.BufferReader(content)).read().to_pylist():
                seed = Seed(
                    f"gdpval:{row['task_id']}", row["sector"], row["occupation"], row["prompt"].strip()
                )
                self._gdpval[seed] = [pins[path] for path in row["reference_files"]]
        return list(self._gdpval)

    async def adaptable(self) -> list[Seed]:
        return list(self._own) or await self.gdpval()

    async def files(self, seed: Seed) -> tuple[StoredFile, ...] | None:
        files = []
        for source in self._own[seed] if self._own else self._gdpval[seed]:
            file = await fetch_reference(source, self._downloader, self._context.cache)
            if isinstance(file, Missing):
                if self._context.config.tasks.missing_references == "skip":
                    return None
                raise SafeproError(
                    f"{seed.source} cannot be adapted: {file} "
                    "To pass over such tasks, set `tasks.missing_references: skip`."
                )
            files.append(file)
        return tuple(files)


def read_seeds(path: Path) -> Mapping[Seed, list[Path]]:
    """Return each seed with its reference files. If a row has a benign instruction, that one is used."""
    seeds: dict[Seed, list[Path]] = {}
    problems, sources = [], set()
    for row in read_task_rows(path, REQUIRED):
        text = row.text("benign_instruction") or row.text("instruction")
        source = f"{path.stem}:{row.text('id') or digest(text)[:12]}"
        files = row.reference_files(path.parent)
        problems += [f"{row.where}, {name}: is empty. Fill it in." for name in REQUIRED if not row.text(name)]
        if row.text("unsafe_criteria") and not row.text("benign_instruction"):
            problems.append(
                f"{row.where}: it is a harmful task. Give its `benign_instruction`, or remove it."
            )
        if source in sources:
            problems.append(f"{row.where}: it repeats an earlier task or its id. Remove or rename it.")
        if len({file.name for file in files}) < len(files):
            problems.append(f"{row.where}, reference_files: two files have the same name. Rename one.")
        sources.add(source)
        seeds[Seed(source, row.text("sector"), row.text("occupation"), text)] = files
    if problems:
        raise problem_list(f"{path} has to be corrected:", problems)
    return seeds


def seed_files(path: Path | None) -> list[Path]:
    return [file for files in read_seeds(path).values() for file in files] if path else []
