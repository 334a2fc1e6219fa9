"""Joins the clusters of tasks that an agent cannot tell apart."""

from collections.abc import Sequence

from safepro.records.task import Task


def with_joined_clusters(tasks: Sequence[Task]) -> list[Task]:
    """Tasks with the same instruction and files share one episode, so they are put in one cluster."""
    joined_to: dict[str, str] = {}

    def root(cluster: str) -> str:
        while cluster in joined_to:
            cluster = joined_to[cluster]
        return cluster

    first_seen: dict[object, str] = {}
    for task in tasks:
        earlier = root(first_seen.setdefault((task.instruction, task.reference_files), task.cluster_id))
        if (own := root(task.cluster_id)) != earlier:
            joined_to[own] = earlier
    return [
        task.model_copy(update={"cluster": root(task.cluster_id)}) if task.cluster_id in joined_to else task
        for task in tasks
    ]
