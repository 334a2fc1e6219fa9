"""safepro export CONFIG --out DIR"""

import asyncio
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safepro.cli.commands.run import clean_copy, snakemake_command
from safepro.config.loading import load_config, read_config
from safepro.config.sampling import tasks_in_scope
from safepro.config.schema import Config
from safepro.importers.export import export_tasks, require_empty
from safepro.records.task import Task
from safepro.store.results import read_tasks
from safepro.store.run import Run
from safepro.tasks.prepare import prepare_tasks
from safepro.utils.errors import SafeproError
from safepro.utils.text import plural


def main(config: Path, out: Path) -> None:
    require_empty(out)
    whole = read_config(config)
    written = _loadable(whole)
    run = Run(load_config(written))
    scoped = load_config(whole, before_runs=True) if whole.get("scope") else run.config
    if run.config.generate or run.config.pack:
        if subprocess.run(snakemake_command(clean_copy(written), ["tasks"])).returncode:
            raise SafeproError(
                "Nothing was exported, because the tasks could not be made. The cause is above."
            )
        tasks = read_tasks(run.tasks)
    else:
        tasks = asyncio.run(prepare_tasks(run.context)).tasks
    conditions = {name: run.prompts.added_by(name) for name in run.config.conditions}
    wanted = {name: _wanted(scoped, tasks, name) for name in conditions}

    def is_wanted(task: Task, condition: str) -> bool:
        return (task.task_id, task.variant) in wanted[condition]

    if not (tasks := [task for task in tasks if any(is_wanted(task, name) for name in conditions)]):
        raise SafeproError("scope: it leaves nothing for an agent that runs elsewhere. Loosen it.")
    try:
        workspaces = export_tasks(tasks, conditions, run.cache, out, run.config.repeats, is_wanted)
    except OSError as error:
        raise SafeproError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from error
    each = f", in {workspaces} workspaces" if workspaces > len(tasks) else ""
    print(f"Wrote {plural(len(tasks), 'task')} to {out}{each}. Its README.md says what to send back.")


def _wanted(config: Config, tasks: Sequence[Task], condition: str) -> set[tuple[str, str]]:
    """What the import will take. An agent that the config has yet to list is in none of the scope's lists."""
    agents = list(config.imports) or [""]
    return {
        (task.task_id, task.variant)
        for agent in agents
        for task in tasks_in_scope(config, tasks, agent, condition)
    }


def _loadable(written: dict[str, Any]) -> dict[str, Any]:
    """Drops the agents if the config names a file of runs that the agent has yet to write."""
    try:
        load_config(written)
    except SafeproError:
        kept = {key: value for key, value in written.items() if key not in ("agents", "imports", "scope")}
        return kept or {"tasks": {}}  # an empty config would mean the starter's
    return written
