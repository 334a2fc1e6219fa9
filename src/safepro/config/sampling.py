"""A seeded sample of tasks, stratified by sector."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from safepro.config.schema import Config
from safepro.records.task import Task
from safepro.utils.base import digest


def tasks_in_scope(config: Config, tasks: Sequence[Task], agent: str, condition: str) -> list[Task]:
    only = config.scope.conditions.get(condition)
    drawn = sample_ids(tasks, (only and only.sample) or len(tasks), config.seed)
    return [
        task for task in tasks if task.task_id in drawn and config.scope.runs(agent, condition, task.variant)
    ]


def sample_ids(tasks: Iterable[Task], size: int, seed: int) -> set[str]:
    """Sectors get places in proportion (Sainte-Laguë), so a larger sample contains every smaller one."""
    sector_of = {task.task_id: task.sector for task in tasks}
    sectors = defaultdict(list)
    for task_id in sorted(sector_of, key=lambda task_id: digest(seed, task_id)):
        sectors[sector_of[task_id]].append(task_id)
    queue = sorted(
        ((rank + 0.5) / len(ids), digest(seed, task_id), task_id)
        for ids in sectors.values()
        for rank, task_id in enumerate(ids)
    )
    return {task_id for *_, task_id in queue[:size]}
