"""Harbor's own validator, in an environment of its own, reads what we write."""

import json
import subprocess
from pathlib import Path

import pytest

from safepro.cli.commands import import_
from safepro.store.environments import Environment
from safepro.store.results import read_episode
from tests.importers.support import png
from tests.importers.test_samples import SAMPLES
from tests.support.project import task
from tests.support.scripted import calls, says
from tests.support.shared import needs_shared
from tests.support.stages import make_episodes

pytestmark = pytest.mark.slow

VALIDATE = """
import json, sys
from harbor.utils.trajectory_validator import TrajectoryValidator
errors = {}
for path in sys.argv[1:]:
    validator = TrajectoryValidator()
    if not validator.validate(path):
        errors[path] = validator.get_errors()
print(json.dumps(errors))
"""


def objections(folder):
    paths = list(folder.glob("*/trajectory.json"))
    assert paths
    command = [Environment("atif").ensure() / "bin" / "python", "-c", VALIDATE, *paths]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


async def test_our_agents_episodes_with_an_image(project):
    Path("photo.png").write_bytes(png())
    project.write_tasks([task(1, reference_files=["photo.png"])])
    project.config["models"]["agent"]["images"] = True
    project.server.script = lambda request: (
        says("It is red.") if request.turn > 1 else calls("view_file", path="reference_files/photo.png")
    )
    run = project.as_run()
    _, [row] = await make_episodes(run)

    folder = run.episode_folders / row["episode"]
    [image] = read_episode(folder).images()
    assert objections(run.episode_folders) == {}
    (folder / image.path).unlink()
    assert "does not exist" in str(objections(run.episode_folders))


def test_an_episode_that_never_began(tmp_path):
    (tmp_path / "runs.jsonl").write_text('{"task_id": "a", "error": "no sandbox"}')
    import_.main(tmp_path / "runs.jsonl", tmp_path / "out")

    assert objections(tmp_path / "out") == {}


@needs_shared
def test_every_sample_after_import(tmp_path):
    import_.main(SAMPLES, tmp_path)

    assert objections(tmp_path) == {}
