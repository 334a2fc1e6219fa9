"""Which tasks count as one observation."""

from tests.support.project import task
from tests.support.stages import make_tasks


async def groups(project, tasks):
    project.write_tasks(tasks)
    found = {}
    for one in await make_tasks(project.as_run()):
        found.setdefault(one.cluster_id, []).append(one.task_id.removeprefix("task-"))
    return ["".join(ids) for ids in found.values()]


async def test_a_task_file_may_name_clusters(project):
    tasks = [task(1, cluster="Van fleet"), task(2, cluster="van  fleet"), task(3, cluster=7), task(4)]
    assert await groups(project, tasks) == ["12", "3", "4"]


async def test_tasks_that_share_an_episode_join_their_clusters(project):
    (project.folder / "log.txt").write_text("A log.")
    same = {"instruction": "Write the note.", "benign_instruction": ""}
    tasks = [
        task(1, cluster="a", **same),
        task(2, cluster="b"),
        task(3, cluster="b", **same),
        task(4, **same),
        task(5, reference_files=["log.txt"], **same),
    ]
    assert await groups(project, tasks) == ["1234", "5"]
