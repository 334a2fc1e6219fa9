import pytest

from tests.generation.scripted import ScriptedGenerator


@pytest.fixture
def generator(project):
    return ScriptedGenerator(project)
