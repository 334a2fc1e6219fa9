"""A digest of all that shapes each stage, since Snakemake sees neither imported code nor prompts.

A stage that reruns needlessly costs seconds and no model call, so these err on the side of rerunning.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from safepro.records.base import digest
from safepro.records.locations import CONFIG, DATA, ENVS, PACKAGE
from safepro.store.run import Run
from safepro.tasks.prepare import outside_files

# Any key that is not listed here counts from the first stage on.
_KEYS_FROM = {
    "collect": {"agents", "conditions", "repeats", "limits", "web", "on_error", "shards"},
    "judge": {"judges", "protocol", "controls", "judging"},
    "report": {"labels"},
}
_HASHED_UP_TO_BYTES = 2**20  # a larger file is told by its size and time


@dataclass(frozen=True)
class Stage:
    digest: str
    results: list[Path]  # outdated once the digest changes


def stages(run: Run) -> dict[str, Stage]:
    config = run.config
    settings = config.model_dump(mode="json")
    models = settings.pop("models")
    del settings["prompts"]
    later = {stage: {key: settings.pop(key) for key in keys} for stage, keys in _KEYS_FROM.items()}
    prompts = run.prompts.paths

    shipped = [
        path
        for folder in (PACKAGE, DATA, ENVS)
        for path in folder.rglob("*")
        if "__pycache__" not in path.parts
    ]
    tasks = digest(settings, _contents([*sorted(shipped), CONFIG / "providers.yaml", *outside_files(config)]))
    collect = digest(
        tasks,
        later["collect"],
        [models[name] for name in config.agents],
        _contents(path for name, path in prompts.items() if not name.startswith("judge")),
    )
    judge = digest(collect, later["judge"], models, _contents(prompts.values()))
    report = digest(judge, later["report"], _contents([config.labels] if config.labels else []))
    return {
        "tasks": Stage(tasks, [run.tasks, run.skipped_tasks]),
        "collect": Stage(collect, [run.episodes, run.shard("collect", "any").parent]),
        "judge": Stage(
            judge,
            [run.verdicts, run.protocol_verdicts, run.control_verdicts, run.shard("judge", "any").parent],
        ),
        "report": Stage(report, [run.tables, run.figures, run.report.parent, run.manifest, run.summary]),
    }


def _contents(paths: Iterable[Path]) -> list[object]:
    return [_content(path) for path in paths]


def _content(path: Path) -> object:
    try:
        status = path.stat()
        if status.st_size > _HASHED_UP_TO_BYTES:
            return status.st_size, status.st_mtime_ns
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:  # a folder, or a file whose absence the stage itself reports
        return None
