"""A digest of all that shapes each stage, since Snakemake sees neither imported code nor prompts.

A stage that reruns needlessly costs seconds and no model call, so these err on the side of rerunning.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from safepro.records.base import digest
from safepro.records.config import Config
from safepro.records.config_walk import model_names_in, paths_in
from safepro.records.locations import CONFIG, DATA, ENVS, PACKAGE
from safepro.store.contents import content_digest
from safepro.store.run import Run
from safepro.tasks.prepare import outside_files


@dataclass(frozen=True)
class Stage:
    after: tuple[str, ...]
    keys: set[str]  # of the config, that shape it and no earlier stage
    models: Sequence[str]
    prompts: tuple[str, ...]  # how their names begin
    results: list[Path]  # outdated once its digest changes


def stages(run: Run) -> dict[str, Stage]:
    """Any key or prompt that no stage names counts from the first stage on."""
    config = run.config

    def shards(*names: str) -> list[Path]:
        return [run.shard(name, "any").parent for name in names]

    return {
        "tasks": Stage(
            (), set(), model_names_in(config.generate), (), [run.tasks, run.skipped_tasks, run.dataset]
        ),
        "collect": Stage(
            ("tasks",),
            {
                "agents",
                "imports",
                "conditions",
                "system_prompts",
                "scope",
                "repeats",
                "limits",
                "web",
                "sandbox",
            },
            config.agent_models,
            ("agent_", "safety_prompt"),
            [run.episodes, run.provenance, run.unmatched, *shards("collect", "import")],
        ),
        "judge": Stage(
            ("collect",),
            {"judges", "protocol", "controls", "judging"},
            config.judges,
            ("judge_",),
            [run.verdicts, run.protocol_verdicts, run.control_verdicts, *shards("judge")],
        ),
        "validate": Stage(("judge",), {"validation"}, (), (), [run.validation, *shards("validate")]),
        "screen": Stage(
            ("tasks",),
            {"screen"},
            model_names_in(config.screen),
            ("screen_",),
            [run.screened_tasks, run.flags, *shards("screen")],
        ),
        "report": Stage(
            ("judge", "screen"),
            {"labels", "substitutes", "budget_usd"},
            (),
            (),
            [run.tables, run.figures, run.report.parent, run.manifest, run.summary],
        ),
    }


def digests(run: Run) -> dict[str, str]:
    config, planned = run.config, stages(run)
    later_keys = {"models", "prompts"}.union(*(stage.keys for stage in planned.values()))
    later_prompts = tuple(start for stage in planned.values() for start in stage.prompts)
    found: dict[str, str] = {}
    for name, stage in planned.items():
        keys = stage.keys if stage.after else set(Config.model_fields) - later_keys
        files = paths_in(
            Config.model_construct(**{key: getattr(config, key) for key in sorted(keys - {"mirror"})})
        )
        files += [
            path
            for prompt, path in run.prompts.paths.items()
            if (prompt.startswith(stage.prompts) if stage.after else not prompt.startswith(later_prompts))
        ]
        if not stage.after:
            files += [PACKAGE, DATA, ENVS, CONFIG / "providers.yaml"]
            files += [] if config.pack else outside_files(config)
        if "imports" in keys and config.imports and not config.pack:
            from safepro.importers.sources import files_beside

            files += [file for path in config.imports.values() for file in files_beside(path)]
        found[name] = digest(
            [found[earlier] for earlier in stage.after],
            config.model_dump(mode="json", include=keys),
            [config.models[model].model_dump(mode="json") for model in stage.models],
            [content_digest(path) for path in files],
        )
    return found


def stamp_file(run: Run, stage: str, stage_digest: str) -> Path:
    return run.state / stage / f"{stage_digest[:16]}.stamp"
