"""What the Snakefile needs to know about a run before Snakemake builds its DAG."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from safepro.config.fields import Stage
from safepro.config.generation import GENERATED
from safepro.config.ownership import SHIPPED_CONFIGS
from safepro.config.shards import plan_shards
from safepro.config.stages import UPSTREAM, chosen_among, settings_for, stage_of_prompt
from safepro.config.steps import BRANCHES, generation_shards
from safepro.config.walk import model_names_in
from safepro.runtime.branches import Branch
from safepro.runtime.digests import digests, named_files, run_inputs, stamp_file
from safepro.runtime.outputs import filled_in_forms, require_apart, results_of
from safepro.store.release import other_releases, release_mark, this_release
from safepro.store.run import Run
from safepro.store.shards import recorded_outages
from safepro.utils.base import digest


class WorkflowPlan:
    """Rules name their files by `declared`, and Snakemake adds a module's prefix. `run` has that prefix."""

    def __init__(self, declared: Run, folder: Path) -> None:
        config = declared.config
        self._declared, self.run = declared, Run(config, folder.parents[1], {"folder": folder})
        called = {
            Stage.COLLECT: config.agent_models,
            Stage.JUDGE: config.judges,
            Stage.QUESTIONS: config.question_judges,
            Stage.SCREEN: model_names_in(config.screen),
        }
        self.shards = {stage: plan_shards(config, models) for stage, models in called.items()}
        self.branches: dict[str, Branch] = {}
        if config.generate and not config.pack:
            self.shards[Stage.TASKS] = generation_shards(config)
            if config.tasks.source == GENERATED:
                self.branches = {name: Branch(name, self.run) for name in BRANCHES}
        self._files = {stage: named_files(self.run, stage) for stage in UPSTREAM}
        self.digests = {str(stage): value for stage, value in digests(self.run, self._files).items()}
        self.forms = filled_in_forms(self.run)
        named = [path for paths in self._files.values() for path in paths if path not in self.forms]
        require_apart(named, self.run)
        # A stage that recorded an outage is run again like one that changed, so its old tables go too.
        outages = {stage: recorded_outages(self.run.shards / stage) for stage in UPSTREAM}
        self._stale_branches = [name for name, branch in self.branches.items() if not branch.is_current]
        self.changed = [
            stage
            for stage, upstream in UPSTREAM.items()
            if not stamp_file(self.run, stage, self.digests[stage]).exists()
            or any(outages[one] for one in (stage, *upstream))
            or self._stale_branches
        ]
        self.retry_stamps = [
            stamp_file(declared, stage, digest(marks)) for stage, marks in outages.items() if marks
        ]

    def stamps(self, *stages: Stage) -> list[Path]:
        return [stamp_file(self._declared, stage, self.digests[stage]) for stage in stages]

    def branch_stamps(self, *names: str) -> list[Path]:
        return [stamp_file(self._declared, Stage.TASKS, self.branches[name].digest) for name in names]

    @property
    def new_stamps(self) -> list[Path]:
        return [*self.stamps(*self.changed), *self.branch_stamps(*self._stale_branches), *self.retry_stamps]

    def outdated(self) -> list[str]:
        """The changed stages' results and older stamps. Going back to an earlier config must rerun too."""
        written = results_of(self.run, only_written=True)
        paths = [
            path for stage in self.changed for path in (*(self.run.state / stage).glob("*"), *written[stage])
        ]
        current = (branch for name, branch in self.branches.items() if name not in self._stale_branches)
        spared = {*self.forms, *(path for branch in current for path in branch.files)}
        return list(map(str, _without(paths, spared)))

    @property
    def may_be_upgrade(self) -> bool:
        """A shipped config may have changed without the code, and nothing tells who changed it."""
        if self.run.inputs.exists():
            return self.run.config.name in SHIPPED_CONFIGS or bool(other_releases(self.run.cache))
        return self.run.manifest.exists() or bool(other_releases(self.run.cache))

    @cached_property
    def inputs(self) -> str:
        return run_inputs(self.run, self._files).model_dump_json()

    def notes_for_later_releases(self) -> dict[str, str]:
        """The text of each file by which a later release tells its own changes from the user's."""
        notes = {str(release_mark(self.run.cache, this_release())): ""}
        # An offline run is not checked for spending, so the next run must still see the change of release.
        is_unchecked = self.run.config.offline and self.may_be_upgrade
        return notes if is_unchecked else notes | {str(self.run.inputs): self.inputs}

    def user_files(self, stage: Stage) -> list[str]:
        return [str(path) for path in self._files[stage] if path.is_file()]

    def context(self, stage: Stage, branch: str | None = None) -> dict[str, Any]:
        """The `params` from which a job makes its StageContext.

        They hold the prompts' texts, so a prompt that is edited while the run goes on does not affect it.
        """
        stages, run = (stage, *UPSTREAM[stage]), self.branches[branch].run if branch else self.run
        stage_digest = self.branches[branch].digest if branch else self.digests[stage]
        settings = settings_for(run.config, stage)
        return {
            "config": settings,
            "chosen_by_user": chosen_among(run.config, settings),
            "prompts": {n: text for n, text in run.prompts.texts.items() if stage_of_prompt(n) in stages},
            "working_folder": str(self.run.working_folder),
            "folder": str(self.run.folder),
            "stamp": str(stamp_file(self.run, stage, stage_digest)),
        }


def _without(paths: Iterable[Path], spared: set[Path]) -> Iterator[Path]:
    """A folder that holds a spared file gives way to its other contents."""
    for path in paths:
        if any(path in file.parents for file in spared):
            yield from _without(sorted(path.glob("*")), spared)
        elif path not in spared:
            yield path


def allow_spaces_in_python_path() -> None:
    """Snakemake puts `sys.executable` into shell commands unquoted, so no script runs if it has a space."""
    if shlex.quote(sys.executable) != sys.executable:
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = os.pathsep.join([folder, *os.get_exec_path()])
