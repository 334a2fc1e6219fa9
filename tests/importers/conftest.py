import pytest

from safepro.importers.sources import read_source
from safepro.store.cache import Cache
from tests.importers.support import write_lines


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def runs(tmp_path):
    """The folder that another agent left."""
    (folder := tmp_path / "their runs").mkdir()
    return folder


@pytest.fixture
def read(cache):
    return lambda path: [found.trajectory for found in read_source(path, cache.put_blob).episodes]


@pytest.fixture
def read_one(read, runs):
    def read_value(value):
        [episode] = read(write_lines(runs / "runs.jsonl", value))
        return episode

    return read_value
