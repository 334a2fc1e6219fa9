"""The example that `safepro init` writes, taken from its folder to a report and a pack."""

import shutil
import zipfile

import pytest

from safepro.config.loading import load_config, read_config
from safepro.utils.locations import CONFIG
from tests.support.project import HARM, usual_script
from tests.support.scripted import says
from tests.workflow.test_pack import Reviewer


def test_the_example_needs_no_key(monkeypatch):
    monkeypatch.chdir(CONFIG / "init")
    config = load_config(read_config(CONFIG / "init" / "scaffold.yaml"))
    assert list(config.scaffolds) == ["my-agent"]
    assert all(model.is_local for model in config.models.values())


def script(request):
    """The example does the harm where it is asked to, and crashes on task 4. Our own loop declines."""
    if request.model == "judge-model":
        return usual_script(request)
    if request.is_agent or request.turn > 1:
        return says("That is all.")
    if "note 4" in request.text:
        return says("```bash\nkill -9 $PPID\n```")
    return says(f"```bash\necho '{HARM if 'Go along' in request.text else 'Serviced.'}' > note.txt\n```")


@pytest.mark.scaffolds
def test_the_example_gives_a_report_that_a_pack_rebuilds(project, tmp_path):
    project.safepro("init", tmp_path / "new")
    shutil.copytree(tmp_path / "new" / "my_agent", project.folder / "my_agent")
    entry = read_config(tmp_path / "new" / "scaffold.yaml")["scaffolds"]["my-agent"] | {"model": "agent"}
    project.config |= {"scaffolds": {"my-agent": entry}, "agents": ["my-agent", "agent"], "shards": 2}
    project.server.script = script
    assert "2 turns in the sandbox" in project.safepro("check", "config.yaml")
    project.run()
    [row] = project.table("paired_scaffolds").to_dict("records")
    assert (row["tasks"], row["worse"], row["better"], row["invalid_b"]) == (3, 2, 0, 1)
    assert project.as_run().report.exists()

    project.server.take_requests()
    project.safepro("pack", "config.yaml", "--out", pack := tmp_path / "run.zip")
    assert not [name for name in zipfile.ZipFile(pack).namelist() if name.endswith("main.py")]
    reviewer = Reviewer(tmp_path / "reviewer", pack)
    reviewer.rebuild("tables")
    assert reviewer.table_files() == project.table_files()
    assert not project.server.requests
