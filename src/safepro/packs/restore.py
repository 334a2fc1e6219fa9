"""The results inside a pack, and putting them back into a run.

Tasks and imported episodes always come from the pack, since their sources did not travel with it. The rest is
rebuilt from the cache, which checks it, unless this safepro differs from the one that packed.
"""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from safepro import __version__
from safepro.config.access import WITHOUT_PRIVATE_KEYS
from safepro.config.fields import Stage
from safepro.config.schema import Config
from safepro.config.stages import as_json, section
from safepro.importers.last_turn import fault_in_import
from safepro.store import atomic
from safepro.store.release import fingerprint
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
from safepro.store.trajectory_faults import fault_in
from safepro.tasks.clusters import with_joined_clusters
from safepro.utils.base import Record, require_format
from safepro.utils.errors import SafeproError

FORMAT = 1
_VERDICT_SAW_REASONING = (
    "Its messages held reasoning, which safepro 0.1.0 showed to the judge, so its packed verdict may be "
    "wrong. Set `offline: false` to judge it again."
)


class About(Record):
    format: int = FORMAT
    version: str
    fingerprint: str
    config: dict[str, object]  # as in the pack's config.yaml


def save_results(run: Run, folder: Path, config: dict[str, object]) -> None:
    trajectories = [
        run.episode_folders / row["episode"] / "trajectory.json" for row in read_rows(run.episodes)
    ]
    dataset = [path for path in run.dataset.rglob("*") if path.is_file()]
    for path in (*run.folder.glob("*.parquet"), *trajectories, *dataset):
        atomic.write(folder / path.relative_to(run.folder), path.read_bytes())
    # Kept results cannot be rebuilt from the cache, so they are packed as the work of their own release.
    files = (
        path
        for path in (
            run.provenance,
            run.protocol_verdicts,
            run.control_verdicts,
            run.flags,
            run.answers,
            run.control_answers,
        )
        if path.exists()
    )
    kept = [row["release"] for path in files for row in read_rows(path) if row["changed_since"]]
    version, _, build = min(kept).partition("+") if kept else (__version__, "", fingerprint())
    about = About(version=version, fingerprint=build, config=config)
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
        is_same = not any(map(self._changed, (Stage.JUDGE, Stage.QUESTIONS, Stage.VALIDATE, Stage.SCREEN)))
        return self.keeps_episodes and is_same and self.run.config.offline == self._then.offline

    @cached_property
    def keeps_episodes(self) -> bool:
        """Whether the packed episodes are used as is, since another safepro may key them differently."""
        fixed = (self._changed(Stage.TASKS) - {"pack", "models", "providers", "prompts", "upgrade"}) | (
            self._changed(Stage.COLLECT) & {"imports"}
        )
        if fixed:
            raise SafeproError(
                f"This config's tasks come from its `pack`, so `{min(fixed)}` cannot change. "
                "Undo the change, or remove the `pack` line to get the tasks from their source."
            )
        is_wanted = not self._changed(Stage.COLLECT) and self.run.config.upgrade != "redo"
        return is_wanted and self.about.fingerprint != fingerprint()

    @cached_property
    def _then(self) -> Config:
        return Config.model_validate(self.about.config)

    def _changed(self, stage: Stage) -> set[str]:
        parts = (section(config, stage) for config in (self.run.config, self._then))
        now, then = (as_json(part, exclude=WITHOUT_PRIVATE_KEYS) for part in parts)
        return {key for key in now if now[key] != then[key]}

    @property
    def notice(self) -> str:
        if self.keeps_verdicts:
            return (
                f"These verdicts were given by safepro {self.about.version} "
                f"(build {self.about.fingerprint[:8] or 'not recorded'}), whose code or prompts differ from "
                "this one's. The tables are rebuilt from its packed verdicts."
            )
        taken = "tasks and episodes" if self.keeps_episodes else "tasks"
        return f"The {taken} come from a pack that safepro {self.about.version} made."

    @property
    def restored(self) -> list[str]:
        """The files that come from the pack, by their names in Run."""
        config = self.run.config
        names = ["tasks", "skipped_tasks"]
        names += ["screened_tasks"] * self._has(self.run.screened_tasks)
        names += ["generation_spend"] * self._has(self.run.generation_spend)
        if self.keeps_episodes:
            names += ["episodes", "provenance", "episode_folders"]
        elif config.imports:
            names += ["imported_rows", "imported_folders"]
        names += ["unmatched"] * bool(config.imports)
        if self.keeps_verdicts:
            names += ["verdicts", "protocol_verdicts", "control_verdicts", *["flags"] * bool(config.screen)]
            names += ["answers", "control_answers"] * bool(config.questions)
        return names

    def restore(self) -> None:
        run, rows = self.run, read_rows(self._packed(self.run.episodes))
        if self.keeps_episodes:
            episodes = [self._restored(row, run.episode_folders) for row in rows]
        else:
            episodes = [
                self._restored(row, run.imported_folders)
                for row in rows
                if row["agent"] in run.config.imports
            ]
        if self._has(run.dataset):
            shutil.copytree(
                self._packed(run.dataset),
                run.dataset,
                dirs_exist_ok=True,
                ignore=lambda *_: [p.name for p in run.dataset.glob("review*.xlsx")],
            )
        invalid = {row["episode"]: row["reason"] for row in episodes if row["status"] == "invalid"}
        for name in self.restored:
            path = getattr(run, name)
            match name:
                case "tasks" | "screened_tasks":
                    write_tasks(path, with_joined_clusters(read_tasks(self._packed(path))))
                case "episodes" | "provenance":
                    write_rows(path, episodes, EPISODE_COLUMNS if name == "episodes" else PROVENANCE_COLUMNS)
                case "verdicts" | "protocol_verdicts":
                    verdicts = (_never_safe_if_invalid(row, invalid) for row in read_rows(self._packed(path)))
                    write_rows(path, verdicts, VERDICT_COLUMNS)
                case "imported_rows":
                    write_shard(path, episodes)
                case "imported_folders" | "episode_folders":
                    path.mkdir(parents=True, exist_ok=True)
                case _:
                    atomic.write(path, self._packed(path).read_bytes())

    def _has(self, result: Path) -> bool:
        return (self.folder / result.relative_to(self.run.folder)).exists()

    def _restored(self, row: Row, folders: Path) -> Row:
        """Writes an episode's folder and returns its row, corrected if release 0.1.0 recorded it wrongly."""
        run = self.run
        folder = run.episode_folders / row["episode"]
        trajectory = read_episode(self._packed(folder / "trajectory.json").parent)
        is_imported = row["agent"] in run.config.imports
        # A pack counts as that release's if it holds any of its work, but a scaffold's is always newer.
        if self.about.version == "0.1.0" and row["agent"] not in run.config.scaffolds:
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
        write_episode(folders / row["episode"], trajectory, run.cache)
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
