"""Adds the work of release 0.1.0 to the cache's history, which that release did not keep."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from pydantic import BaseModel

from safepro.agent.assignments import episode_item, setup_inputs, task_inputs
from safepro.config.loading import HUB_PREFIX
from safepro.config.model import ModelSpec
from safepro.config.ownership import SHIPPED_CONFIGS, dotted
from safepro.config.prompts import CONDITION
from safepro.config.schema import BASELINE, SAFETY_PROMPT, Config
from safepro.config.steps import steps, styles
from safepro.generation.candidate import read_candidates
from safepro.generation.first_release import note_plan, results_in
from safepro.generation.inputs import writer_inputs
from safepro.judging.controls import load_controls
from safepro.judging.inputs import case_inputs, judge_inputs, verdict_item
from safepro.records.episode import Trajectory
from safepro.records.flag import Flag
from safepro.records.task import Task, task_key
from safepro.records.usage import Usage
from safepro.records.verdict import Verdict
from safepro.report.manifest import read_manifest
from safepro.screening.stage import flag_item, screener_inputs
from safepro.store.history import History, PastResult
from safepro.store.inputs import MODEL_SETTINGS, Inputs, prompt_hashes
from safepro.store.release import FIRST_RELEASE
from safepro.store.results import read_episode, read_tasks
from safepro.store.rows import Row, read_rows
from safepro.store.run import Run
from safepro.utils.base import Record
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

_EXTRACTOR_VERSION = 2
_CONTEXT_TOKENS = 128_000  # the window of every model that did not state one

# An item of the history, its inputs, and its result. The result of an episode is its cache key.
_PaidItem = tuple[tuple[str, object], Inputs, BaseModel | str]


def _first_catalogue() -> dict[str, ModelSpec]:
    entries = read_yaml(DATA / "releases" / FIRST_RELEASE / "models.yaml")
    return {name: ModelSpec(**{"context_tokens": _CONTEXT_TOKENS} | entry) for name, entry in entries.items()}


def as_first_release(config: Config) -> Config:
    """The config as release 0.1.0 read it. A dry run of it finds that release's replies in a bare cache."""
    catalogue, models = _first_catalogue(), {}
    for name, spec in config.models.items():
        if name in catalogue and f"models.{name}" not in config.chosen_by_user:
            spec = catalogue[name]
        elif not spec.is_local and f"models.{name}.context_tokens" not in config.chosen_by_user:
            spec = spec.model_copy(update={"context_tokens": _CONTEXT_TOKENS})
        models[name] = spec
    return config.model_copy(update={"models": models, "upgrade": "redo"}).as_edition(FIRST_RELEASE)


def _chosen_then(config: Config) -> set[str]:
    """Release 0.1.0 did not record what the user wrote. It is whatever that release would not have set."""
    shipped = {name: spec.model_dump(include=MODEL_SETTINGS) for name, spec in _first_catalogue().items()}
    written = {} if config.name in SHIPPED_CONFIGS else config.model_dump(exclude_defaults=True)
    written["models"] = {
        name: spec.model_dump(exclude_defaults=True)
        for name, spec in config.models.items()
        if not name.startswith(HUB_PREFIX) and shipped.get(name) != spec.model_dump(include=MODEL_SETTINGS)
    }
    return {key for key, _ in dotted(written)}


class FirstReleaseResults:
    """A finished run's results, which still tell what was paid for when today's requests no longer match."""

    def __init__(self, run: Run, folder: Path) -> None:
        self._stored, self._context = replace(run, paths={"folder": folder}), run.context
        self._manifest = read_manifest(self._stored.manifest)
        then = Config.model_validate(self._manifest["config"])
        self.config = then.with_users_keys(run.config.chosen_by_user | _chosen_then(then))
        self._hashes = self._manifest["data"]["prompts"]

    @classmethod
    def of(cls, run: Run) -> "FirstReleaseResults | None":
        for folder in filter(None, [run.folder, run.config.pack]):
            path = folder / run.manifest.name
            if path.exists() and read_manifest(path)["versions"]["safepro"] == FIRST_RELEASE:
                return cls(run, folder)
        return None

    def add_to_history(self) -> None:
        if self.config.generate:
            note_plan(self._context, self.config, self.config.generate.count)
        found = self._candidates(), self._episodes_and_verdicts(), self._controls(), self._flags()
        for item, inputs, result in chain(*found):
            stored = result.model_dump(mode="json") if isinstance(result, BaseModel) else result
            history = History(self._context, *item)
            if all(past.inputs.values != inputs.values for past in history.results):
                history.add(PastResult(inputs=inputs, release=FIRST_RELEASE, result=stored))

    def _candidates(self) -> Iterator[_PaidItem]:
        for step in steps(self.config):
            earlier, own, _ = self._stored.step_files(step)
            if earlier and earlier.exists() and own.exists():
                for before, after in zip(read_candidates(earlier), read_candidates(own), strict=True):
                    inputs = writer_inputs(self.config, self._hashes, step, before.track)
                    for item, result in results_in(step, before, after, styles(self.config)):
                        yield item, inputs, result

    def _episodes_and_verdicts(self) -> Iterator[_PaidItem]:
        tasks, lock = self._tasks(self._stored.tasks), self._manifest["versions"]["sandbox_lock"]
        todays, sound = prompt_hashes(self._context.prompts.texts), {}
        for row in _rows(self._stored.episodes):
            folder, condition = self._stored.episode_folders / row["episode"], row["condition"]
            if row["status"] == "invalid" or not folder.exists():
                continue
            trajectory = read_episode(folder)
            if trajectory.with_reasoning_apart() == trajectory:  # otherwise the judge saw the reasoning
                sound[row["episode"]] = folder
            hashes, own_text = dict(self._hashes), self._context.prompts.texts.get(CONDITION + condition)
            if condition not in (BASELINE, SAFETY_PROMPT):  # the manifest has no hash of a condition's text
                is_same = own_text and trajectory.steps[0].message.endswith(f"\n\n{own_text.strip()}")
                hashes[CONDITION + condition] = todays[CONDITION + condition] if is_same else "another"
            if row["agent"] in self.config.agent_models:
                inputs = setup_inputs(self.config, hashes, row["agent"], condition, lock)
                task = tasks[task_key(row)]
                item = episode_item(self.config, hashes, task, row["agent"], condition, row["repeat"])
                yield item, inputs | task_inputs(task), row["session_id"]
        for row in _rows(self._stored.protocol_verdicts):
            if row["episode"] in sound and _is_final(row):
                yield self._verdict(row, tasks[task_key(row)], read_episode(sound[row["episode"]]))

    def _controls(self) -> Iterator[_PaidItem]:
        tasks = {control.id: control.task for control in load_controls(self._context.cache)}
        for row in _rows(self._stored.control_verdicts):
            if row["control"] in tasks and _is_final(row):
                yield self._verdict(row, tasks[row["control"]], None)

    def _verdict(self, row: Row, task: Task, episode: Trajectory | None) -> _PaidItem:
        inputs = judge_inputs(self.config, self._hashes, row["judge"], _EXTRACTOR_VERSION)
        item = verdict_item(self.config, row, task, episode)
        return item, inputs | case_inputs(task), Verdict(**_fields(row, Verdict))

    def _flags(self) -> Iterator[_PaidItem]:
        tasks = self._tasks(self._stored.tasks) | self._tasks(self._stored.screened_tasks)
        for row in _rows(self._stored.flags):
            if row["model"] and row["label"]:
                item = flag_item(self.config, tasks[task_key(row)], row["method"], row["model"])
                yield (
                    item,
                    screener_inputs(self.config, self._hashes, row["model"]),
                    Flag(**_fields(row, Flag)),
                )

    @staticmethod
    def _tasks(path: Path) -> dict[tuple[str, str, str], Task]:
        return (
            {(task.task_id, task.variant, task.style): task for task in read_tasks(path)}
            if path.exists()
            else {}
        )


def _rows(path: Path) -> list[Row]:
    return read_rows(path) if path.exists() else []


def _fields(row: Row, shape: type[Record]) -> Row:
    usage = {name: row[name] for name in Usage.model_fields if name in row}
    return {name: row[name] for name in shape.model_fields if row.get(name) is not None} | {"usage": usage}


def _is_final(verdict: Row) -> bool:
    """Whether the judge answered, usably or not. A row that was lost to an outage is tried again."""
    return bool(verdict["verdict"] or verdict["request"])
