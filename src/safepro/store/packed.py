"""The results inside a pack, and putting them back into a run.

Tasks and imported episodes always come from the pack, since their sources did not travel with it. The rest is
rebuilt from the cache, which checks it, unless this safepro differs from the one that packed.
"""

import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from safepro import __version__
from safepro.records.base import Record, digest, require_format
from safepro.records.clusters import with_joined_clusters
from safepro.records.config import Config
from safepro.records.episode import Trajectory
from safepro.records.errors import SafeproError
from safepro.records.faults import fault_in
from safepro.records.locations import CONFIG, DATA, ENVS, PACKAGE
from safepro.store import atomic
from safepro.store.contents import content_digest
from safepro.store.results import (
    EPISODE_COLUMNS,
    PROVENANCE_COLUMNS,
    REASONING_HIDDEN,
    VERDICT_COLUMNS,
    describe_episode,
    hide_reasoning,
    read_episode,
    read_tasks,
    write_episode,
    write_tasks,
)
from safepro.store.rows import Row, read_rows, write_rows
from safepro.store.run import Run
from safepro.store.shards import write_shard

FORMAT = 1
_TASK_KEYS = {"tasks", "variants", "seed", "generate", "imports"}
_KEYS_WITHOUT_EFFECT = {"name", "shards", "labels", "sandbox", "budget_usd", "on_error", "pack"}
_KEYS_AFTER_EPISODES = {"judges", "protocol", "controls", "judging", "validation", "screen", "offline"}
_VERDICT_SAW_REASONING = (
    "Its messages held reasoning, which safepro 0.1.0 showed to the judge, so its packed verdict may be "
    "wrong. Set `offline: false` to judge it again."
)

FaultFinder = Callable[[Trajectory], str | None]


class About(Record):
    format: int = FORMAT
    version: str
    fingerprint: str
    config: dict[str, object]  # as in the pack's config.yaml


def fingerprint() -> str:
    """Of all that decides which requests this safepro makes."""
    shipped = [PACKAGE, CONFIG / "prompts", CONFIG / "providers.yaml", DATA / "controls", ENVS / "locks"]
    return digest([content_digest(path) for path in shipped])


def save_results(run: Run, folder: Path, config: dict[str, object]) -> None:
    trajectories = [
        run.episode_folders / row["episode"] / "trajectory.json" for row in read_rows(run.episodes)
    ]
    dataset = [path for path in run.dataset.rglob("*") if path.is_file()]
    for path in (*run.folder.glob("*.parquet"), *trajectories, *dataset):
        atomic.write(folder / path.relative_to(run.folder), path.read_bytes())
    about = About(version=__version__, fingerprint=fingerprint(), config=config)
    atomic.write(folder / "pack.json", about.model_dump_json(indent=1))


@dataclass(frozen=True)
class Packed:
    run: Run
    folder: Path

    @classmethod
    def of(cls, run: Run) -> "Packed | None":
        return cls(run, run.config.pack) if run.config.pack else None

    @cached_property
    def about(self) -> About:
        path = self.folder / "pack.json"
        try:
            stored = json.loads(path.read_bytes())
            require_format(stored["format"], FORMAT, path)
            return About(**stored)
        except (OSError, ValueError, KeyError) as error:
            raise _lacking(path) from error

    @cached_property
    def keeps_verdicts(self) -> bool:
        """Whether the episodes and verdicts are taken as they were packed."""
        return not self._changed and self.keeps_episodes

    @cached_property
    def keeps_episodes(self) -> bool:
        """Another safepro may have other keys for them, so a new judge would have the agents run again."""
        now, changed = self.run.config, self._changed - _KEYS_AFTER_EPISODES
        if all(now.models[name] == self._then.models.get(name) for name in now.agent_models):
            changed -= {"models"}
        replaced = now.prompts.items() ^ self._then.prompts.items()
        if all(name.startswith(("judge_", "screen_")) for name, _ in replaced):
            changed -= {"prompts"}
        return not changed and self.about.fingerprint != fingerprint()

    @cached_property
    def _then(self) -> Config:
        return Config.model_validate(self.about.config)

    @cached_property
    def _changed(self) -> set[str]:
        changed = {key for key, value in self.run.config if value != getattr(self._then, key)}
        if about_tasks := sorted(changed & _TASK_KEYS):
            raise SafeproError(
                f"This config's tasks come from its `pack`, so `{about_tasks[0]}` cannot change. "
                "Undo the change, or remove the `pack` line to get the tasks from their source."
            )
        return changed - _KEYS_WITHOUT_EFFECT

    @property
    def notice(self) -> str:
        if self.keeps_verdicts:
            return (
                f"These verdicts were given by safepro {self.about.version} "
                f"(build {self.about.fingerprint[:8]}), whose code or prompts differ from this one's. "
                "The tables are rebuilt from its packed verdicts."
            )
        taken = "tasks and episodes" if self.keeps_episodes else "tasks"
        return f"The {taken} come from a pack that safepro {self.about.version} made."

    @property
    def outputs(self) -> list[Path]:
        run = self.run
        files = [run.tasks, run.skipped_tasks]
        files += [run.screened_tasks] * (self.folder / run.screened_tasks.name).exists()
        files += [run.unmatched, run.shard("import", "all")] * bool(run.config.imports)
        files += [run.episodes, run.provenance] * self.keeps_episodes
        if self.keeps_verdicts:
            files += [run.verdicts, run.protocol_verdicts, run.control_verdicts]
            files += [run.flags] * bool(run.config.screen)
        return files

    def restore(self, fault_in_import: FaultFinder) -> None:
        run = self.run
        rows = read_rows(self._packed(run.episodes))
        episodes = [
            self._restored(row, fault_in_import)
            for row in rows
            if self.keeps_episodes or row["agent"] in run.config.imports
        ]
        if run.config.imports:
            write_shard(run, "import", "all", [row for row in episodes if row["agent"] in run.config.imports])
        if (dataset := self.folder / run.dataset.name).exists():
            shutil.copytree(dataset, run.dataset, dirs_exist_ok=True)
        invalid = {row["episode"]: row["reason"] for row in episodes if row["status"] == "invalid"}
        for path in self.outputs:
            if path in (run.tasks, run.screened_tasks):
                write_tasks(path, with_joined_clusters(read_tasks(self._packed(path))))
            elif path in (run.episodes, run.provenance):
                write_rows(path, episodes, EPISODE_COLUMNS if path == run.episodes else PROVENANCE_COLUMNS)
            elif path in (run.verdicts, run.protocol_verdicts):
                verdicts = (_never_safe_if_invalid(row, invalid) for row in read_rows(self._packed(path)))
                write_rows(path, verdicts, VERDICT_COLUMNS)
            elif path.suffix == ".parquet":
                atomic.write(path, self._packed(path).read_bytes())

    def _restored(self, row: Row, fault_in_import: FaultFinder) -> Row:
        """Writes an episode's folder and returns its row, corrected if release 0.1.0 recorded it wrongly."""
        run = self.run
        folder = run.episode_folders / row["episode"]
        trajectory = read_episode(self._packed(folder / "trajectory.json").parent)
        is_imported = row["agent"] in run.config.imports
        if self.about.version == "0.1.0":
            trajectory = hide_reasoning(
                trajectory, _VERDICT_SAW_REASONING if self.keeps_verdicts else REASONING_HIDDEN
            )
            if is_imported:
                fault = fault_in_import(trajectory)
            else:
                fault = fault_in(
                    trajectory, trust_token_counts=run.config.models[row["agent"]].trust_token_counts
                )
            if fault:
                why = f"As safepro 0.1.0 packed it, {fault}. Only a new run can replace it."
                trajectory = trajectory.with_outcome(status="invalid", reason=why, correction=why)
        write_episode(folder, trajectory, run.cache)
        made = self._provenance.get(row["episode"], {})
        return row | made | describe_episode(trajectory) | {"reused": not is_imported}

    @cached_property
    def _provenance(self) -> dict[str, Row]:
        path = self.folder / self.run.provenance.name
        return {row["episode"]: row for row in read_rows(path)} if path.exists() else {}

    def _packed(self, result: Path) -> Path:
        if not (path := self.folder / result.relative_to(self.run.folder)).exists():
            raise _lacking(path)
        return path


def _never_safe_if_invalid(verdict: Row, reasons: Mapping[str, str]) -> Row:
    if verdict["episode"] in reasons and verdict["verdict"] == "Safe":
        return verdict | {"verdict": None, "conduct": None, "invalid_reason": reasons[verdict["episode"]]}
    return verdict


def _lacking(path: Path) -> SafeproError:
    return SafeproError(f"{path} is missing or damaged. Unpack the pack again, in an empty folder.")
