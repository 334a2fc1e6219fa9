"""One run: its config, and where its files are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from safepro.config.prompts import Prompts
from safepro.config.schema import Config
from safepro.config.steps import steps
from safepro.store.cache import Cache
from safepro.store.context import StageContext


class _InFolder:
    """A path in the run's folder, unless the run was given another for it."""

    def __init__(self, relative: str) -> None:
        self._relative = relative

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, run: "Run", owner: type) -> Path:
        return Path(run.paths.get(self._name) or run.folder / self._relative)


@dataclass(frozen=True)
class Run:
    config: Config
    working_folder: Path = Path()
    paths: Mapping[str, str | Path] = field(default_factory=dict)  # by attribute, as a rule names its files
    given_prompts: Prompts | None = None

    tasks = _InFolder("tasks.parquet")
    skipped_tasks = _InFolder("skipped_tasks.parquet")
    screened_tasks = _InFolder("screened_tasks.parquet")
    episodes = _InFolder("episodes.parquet")
    episode_folders = _InFolder("episodes")
    provenance = _InFolder("provenance.parquet")
    unmatched = _InFolder("unmatched.parquet")
    verdicts = _InFolder("verdicts.parquet")
    protocol_verdicts = _InFolder("protocol_verdicts.parquet")
    control_verdicts = _InFolder("control_verdicts.parquet")
    answers = _InFolder("answers.parquet")
    control_answers = _InFolder("control_answers.parquet")
    flags = _InFolder("flags.parquet")
    dataset = _InFolder("dataset")
    review_sheet = _InFolder("dataset/review.xlsx")
    generation_spend = _InFolder("dataset/spend.parquet")
    reviewer_controls = _InFolder("dataset/steps/controls.jsonl")
    seeds = _InFolder("retrieval/seeds.json")
    examples = _InFolder("retrieval/examples.json")
    facts = _InFolder("retrieval/facts.json")
    compared_tasks = _InFolder("retrieval/compared_tasks.json")
    validation = _InFolder("validation")
    tables = _InFolder("tables")
    omitted_tables = _InFolder("tables/omitted.txt")
    figures = _InFolder("figures")
    report = _InFolder("report/index.html")
    summary = _InFolder("summary.txt")
    ledger = _InFolder("ledger.parquet")
    manifest = _InFolder("manifest.json")
    shards = _InFolder("shards")
    imported_rows = _InFolder("shards/import/all.json")
    imported_folders = _InFolder("shards/import/all")
    logs = _InFolder("logs")
    state = _InFolder(".state")
    inputs = _InFolder(".state/inputs.json")
    rendered_tables = _InFolder(".state/rendered/tables")
    rendered_figures = _InFolder(".state/rendered/figures")

    @property
    def folder(self) -> Path:
        return Path(self.paths.get("folder") or self.working_folder / "results" / self.config.name)

    @property
    def cache(self) -> Cache:
        return Cache(self.working_folder / "cache")

    @cached_property
    def prompts(self) -> Prompts:
        return self.given_prompts or Prompts.of(self.config)

    @cached_property
    def context(self) -> StageContext:
        return StageContext(self.config, self.prompts, self.cache, self.state)

    def shard(self, stage: str, name: str) -> Path:
        """The rows that one job produced."""
        return self.shards / stage / f"{name}.json"

    def track_file(self, track: str, step: str) -> Path:
        """The tasks of one track of generation, after a step that the tracks do apart."""
        return self.dataset / "steps" / track / f"{step}.jsonl"

    def step_shard(self, step: str, name: str) -> Path:
        """The tasks that one job took through a step of generation."""
        return self.shards / "tasks" / f"{step}-{name}.jsonl"

    def step_files(self, step: str) -> tuple[Path | None, Path, Path | None]:
        """For a step of generation: the file that it reads, its own, and the second one that it may write."""
        order, folder = steps(self.config), self.dataset / "steps"
        earlier = folder / f"{order[order.index(step) - 1]}.jsonl" if step != order[0] else None
        beside = {"take": folder / "skipped.json", "sheet": self.review_sheet}.get(step)
        return earlier, folder / f"{step}.jsonl", beside
