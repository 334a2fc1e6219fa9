import pytest

from tests.compat.models import well_behaved
from tests.compat.releases import RELEASES, built
from tests.compat.working_folder import make_working_folder
from tests.support.scripted import ScriptedServer


@pytest.fixture(scope="session", params=RELEASES)
def release(request):
    """A released safepro. `release.run(tmp_path, config)` runs it in a fresh folder."""
    return built(request.param)


@pytest.fixture(scope="session")
def lasting_server():
    """Its address is part of the cache keys, so it has to last as long as the stored working folder."""
    with ScriptedServer(well_behaved) as server:
        yield server


@pytest.fixture(scope="session")
def stored(release, lasting_server, tmp_path_factory):
    """The release's working folder. Tests work on a copy of it."""
    return make_working_folder(release, lasting_server, tmp_path_factory.mktemp("released"))


@pytest.fixture
def server(stored, lasting_server):
    """The server of the stored working folder, with no request on its record."""
    lasting_server.take_requests()
    return lasting_server
