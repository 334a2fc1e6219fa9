import pytest

from tests.generation.studio import Studio


@pytest.fixture
def studio(project):
    return Studio(project)
