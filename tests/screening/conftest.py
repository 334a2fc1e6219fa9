import pytest

from tests.screening.screeners import SCREENERS, script


@pytest.fixture
def screened(project):
    """A project with a screener of every kind."""
    project.server.script = script
    names = {name for models in SCREENERS.values() for name in models} - {"agent"}
    project.config["models"] |= {name: project.server.model(name) for name in sorted(names)}
    project.config["screen"] = dict(SCREENERS)
    return project
