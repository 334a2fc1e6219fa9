import shutil

import pytest

from tests.support.project import task, usual_script
from tests.support.scripted import fails


@pytest.mark.slow
def test_after_a_prune_each_run_rebuilds_or_resumes_and_a_deleted_runs_work_is_gone(project):
    def cached():
        """Runs whose agents have one name share their history, which lists every model that had it."""
        paths = (project.folder / "cache").glob("*/*/*")
        return b"".join(path.read_bytes() for path in paths if "history" not in path.parts)

    project.write_tasks(map(task, (1, 2)))
    project.config["shards"] = 1
    project.run("tables")
    tables, kept = project.table_files(), dict(project.config)

    def run_as(name, *arguments, **options):
        models = kept["models"] | {"agent": project.server.model(f"{name}-model")}
        project.config = kept | {"name": name, "models": models}
        project.run("episodes", *arguments, **options)

    run_as("deleted")
    shutil.rmtree(project.results)
    project.server.script = lambda request: fails(401) if request.turn > 1 else usual_script(request)
    run_as("stopped", succeeds=False)
    paid = {request.text for request in project.server.take_requests() if request.model == "stopped-model"}

    assert b"deleted-model" in cached()
    assert "Removed" in project.safepro("cache", "--prune", "--yes")
    assert b"deleted-model" not in cached()

    project.server.script = usual_script
    run_as("stopped")
    assert paid
    assert not [one for one in project.server.take_requests() if one.turn == 1 and one.text in paid]
    project.config = kept | {"offline": True}
    shutil.rmtree(project.results)
    project.run("tables")
    assert project.table_files() == tables
