"""A digest of all that shapes each stage, since Snakemake sees neither imported code nor prompts.

A stage that reruns needlessly costs seconds and no model call, so the digests cover more rather than less.
"""

from pathlib import Path

from safepro.config.environment import SHIPPED
from safepro.config.fields import Stage
from safepro.config.stages import UPSTREAM, as_json, section, stage_of_prompt
from safepro.config.walk import paths_in
from safepro.store.contents import content_digest
from safepro.store.inputs import Inputs
from safepro.store.release import this_release
from safepro.store.run import Run
from safepro.store.run_inputs import RunInputs, paid_stages, settings_that_cost
from safepro.tasks.prepare import outside_files
from safepro.utils.base import digest
from safepro.utils.locations import CONFIG, DATA, ENVS, PACKAGE

SHIPPED_FILES = PACKAGE, DATA, ENVS, CONFIG / "providers.yaml"


def named_files(run: Run, stage: Stage) -> list[Path]:
    """The user's files that the stage reads."""
    config = run.config
    files = paths_in(section(config, stage))
    if stage is Stage.TASKS and not config.pack:
        files += outside_files(config)
    if stage is Stage.COLLECT and config.imports and not config.pack:
        from safepro.importers.sources import files_beside

        files += [file for path in config.imports.values() for file in files_beside(path)]
    if stage is Stage.COLLECT and (programs := [*config.scaffolds.values(), *config.mcp_servers.values()]):
        from safepro.sandbox.packages import files_of

        files += [file for one in programs if one.requirements for file in files_of(one.requirements)]
    return files


def digests(run: Run, files: dict[Stage, list[Path]] | None = None) -> dict[Stage, str]:
    found: dict[Stage, str] = {}
    for stage, upstream in UPSTREAM.items():
        shipped = SHIPPED_FILES if stage is Stage.TASKS else ()
        found[stage] = digest(
            [found[earlier] for earlier in upstream],
            upstream and run.config.shards,  # which items a shard's file holds depends on their number
            as_json(run.config if stage is Stage.REPORT else section(run.config, stage)),  # for the manifest
            {name: text for name, text in run.prompts.texts.items() if stage_of_prompt(name) is stage},
            [
                content_digest(path)
                for path in (*shipped, *(files[stage] if files else named_files(run, stage)))
            ],
            *(_own_environment(run).values() if stage is Stage.COLLECT else ()),
        )
    return found


def _own_environment(run: Run) -> dict[str, object]:
    """It is not among the named files, since a root folder is too large for every job to read."""
    if (name := run.config.environment) in SHIPPED:
        return {}
    from safepro.sandbox import SandboxEnvironment

    return {f"the file {name}": SandboxEnvironment.named(name).own_input}


def run_inputs(run: Run, named: dict[Stage, list[Path]] | None = None) -> RunInputs:
    paths = [
        path
        for stage in paid_stages(run.config)
        for path in (named[stage] if named else named_files(run, stage))
    ]
    files = {f"the file {path}": content_digest(path) for path in paths}
    files |= _own_environment(run)
    return RunInputs(release=this_release(), inputs=settings_that_cost(run.config) | Inputs.of_user(files))


def stamp_file(run: Run, stage: str, stage_digest: str) -> Path:
    """An empty file that every rule of the stage has as an input, so a new digest reruns the stage."""
    return run.state / stage / f"{stage_digest[:16]}.stamp"
