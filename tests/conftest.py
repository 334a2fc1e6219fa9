import pytest

from tests.support.project import Project, usual_script
from tests.support.scripted import ScriptedServer


@pytest.fixture
def model_server():
    with ScriptedServer(usual_script) as server:
        yield server


@pytest.fixture
def project(tmp_path, model_server, monkeypatch):
    folder = tmp_path / "a project"  # paths with spaces must work
    folder.mkdir()
    monkeypatch.chdir(folder)
    return Project(folder, model_server)


@pytest.fixture
def no_backoff(monkeypatch):
    """For stages that run in the test's own process."""
    monkeypatch.setattr("safepro.models.retries._backoff", lambda tries: 0)
