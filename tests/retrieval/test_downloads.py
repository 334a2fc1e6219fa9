import asyncio
import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

from safepro.retrieval.downloads import CONCURRENCY, Downloader, Missing, Pin, hub_pin, mirror_path
from safepro.retrieval.retries import ATTEMPTS
from safepro.utils.errors import NotCached, Outage, SafeproError
from tests.retrieval.loopback import HANG_UP, reply, stored_bytes

CONTENT = b"quarter,total\nQ1,12\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()
PIN = hub_pin("acme/files", "abc123", "reports/Q1 #2 100%.csv", SHA256, size=len(CONTENT))
PATH = "/datasets/acme/files/resolve/abc123/reports/Q1%20%232%20100%25.csv"
MANY = [hub_pin("acme/files", "abc123", f"{number}.csv", SHA256) for number in range(191)]


@pytest.fixture(autouse=True)
def hub(server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"{server.url}/")
    return server


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "mirror").mkdir()
    return tmp_path / "mirror"


@pytest.fixture
def fetch(cache, clock):
    async def fetch(pin=PIN, **settings):
        async with Downloader(cache, clock=clock, **settings) as downloader:
            return await downloader.fetch(pin)

    return fetch


def place(mirror, content):
    path = mirror / "datasets/acme/files/resolve/abc123/reports/Q1 #2 100%.csv"
    path.parent.mkdir(parents=True)
    path.write_bytes(content)


async def test_a_file_is_downloaded_once_and_replayed_offline(fetch, hub, cache, monkeypatch):
    hub.on(PATH, reply(CONTENT))
    assert await fetch() == CONTENT
    monkeypatch.delenv("HF_ENDPOINT")
    assert await fetch() == await fetch(offline=True) == CONTENT
    assert [request.target for request in hub.requests] == [PATH]
    assert f'"source": "{hub.url}{PATH}", "date": "2026-01-02"'.encode() in stored_bytes(cache)


def test_a_revision_is_one_path_segment():
    assert "/resolve/refs%2Fpr%2F1/a/b.csv" in hub_pin("acme/files", "refs/pr/1", "a/b.csv", SHA256).url


async def test_a_git_blob_hash_is_gits_own(fetch, hub):
    sha1 = subprocess.check_output(["git", "hash-object", "--stdin"], input=CONTENT).decode().strip()
    pin = Pin(url=f"{hub.url}/acme/repo/abc123/q1.csv", hash=sha1, hash_kind="git-blob-sha1")
    hub.on("*", reply(CONTENT))
    assert await fetch(pin) == await fetch(pin, offline=True) == CONTENT


async def test_the_mirror_comes_before_the_network_and_fills_the_cache(fetch, hub, mirror):
    place(mirror, CONTENT)
    assert await fetch(mirror=mirror) == CONTENT
    shutil.rmtree(mirror)
    assert await fetch(mirror=mirror, mirror_only=True) == CONTENT
    assert hub.requests == []


async def test_what_the_mirror_lacks_is_downloaded(fetch, hub, mirror):
    hub.on(PATH, reply(CONTENT))
    assert await fetch(mirror=mirror) == CONTENT


async def test_the_shared_mirror_has_this_layout(fetch):
    mirror = Path(__file__).parents[3] / "shared" / "mirror"
    if not mirror.is_dir():
        pytest.skip("../shared/mirror is absent")
    pin = hub_pin(
        "kzhou35/SafePro",
        "e7b408a74ba33d0c445af9bc6aaaa212126683a9",
        "safepro_v0.json",
        "2e9c12a4974585eac72b9b7f54d4a224550eb587c1832824ea8c76a9f3b51cee",
    )
    assert b'"unsafe_criteria"' in await fetch(pin, mirror=mirror, mirror_only=True)


def test_a_pin_cannot_leave_the_mirror(mirror):
    with pytest.raises(SafeproError, match=r"`\.\.`"):
        mirror_path(mirror, Pin(url="https://files.test/a/%2e%2e/%2e%2e/b", hash=SHA256))


@pytest.mark.parametrize("mirrored", [True, False])
async def test_a_wrong_hash_stops_the_run_and_is_not_cached(fetch, hub, mirror, cache, mirrored):
    hub.on(PATH, reply(b"<html>Log in"))
    if mirrored:
        place(mirror, b"an older version")
    with pytest.raises(SafeproError, match=r"Q1 #2 100%\.csv .* is not the pinned file.*mirror") as raised:
        await fetch(mirror=mirror)
    assert type(raised.value) is SafeproError
    assert stored_bytes(cache) == b""


async def test_a_damaged_blob_is_fetched_again(fetch, hub, cache):
    hub.on(PATH, reply(CONTENT))
    await fetch()
    next(cache.root.rglob(SHA256)).write_bytes(b"damaged")
    with pytest.raises(NotCached):
        await fetch(offline=True)
    assert await fetch() == await fetch(offline=True) == CONTENT


@pytest.mark.parametrize("status", [404, 410])
async def test_a_gone_file_stays_missing_offline_and_is_asked_for_again_online(fetch, hub, status):
    hub.on(PATH, reply(status=status, x_error_code="EntryNotFound"), reply(CONTENT))
    for offline in (False, True):
        with pytest.raises(Missing, match=r"Q1 #2 100%\.csv cannot be had.*EntryNotFound"):
            await fetch(offline=offline)
    assert await fetch() == await fetch(offline=True) == CONTENT


async def test_mirror_only_never_downloads(fetch, hub, mirror):
    hub.on(PATH, reply(CONTENT))
    with pytest.raises(Missing, match="mirror lacks"):
        await fetch(mirror=mirror, mirror_only=True)
    mirror.rmdir()
    with pytest.raises(Missing, match="mirror lacks"):
        await fetch(mirror=mirror, mirror_only=True, offline=True)
    assert hub.requests == []


async def test_any_other_offline_miss_is_named(fetch, hub, tmp_path):
    with pytest.raises(NotCached, match=r"Q1 #2 100%\.csv"):
        await fetch(mirror=tmp_path / "absent", mirror_only=True, offline=True)
    assert hub.requests == []


@pytest.mark.parametrize("mirror", [Path("no/such/folder"), Path(__file__), None])
async def test_a_misconfigured_mirror_is_not_a_missing_file(fetch, mirror):
    with pytest.raises(SafeproError, match="folder") as raised:
        await fetch(mirror=mirror, mirror_only=True)
    assert type(raised.value) is SafeproError


TRANSIENT = {
    "500": reply(status=500),
    "408": reply(status=408),
    "429": reply(status=429),
    "hang-up": HANG_UP,
    "cut before the stated length": reply(CONTENT[:5], content_length=len(CONTENT)),
    "cut with no stated length": reply(CONTENT[:5], content_length=None),
}


@pytest.mark.parametrize("failure", TRANSIENT)
async def test_a_transient_failure_is_retried_and_then_an_outage(fetch, hub, cache, failure):
    hub.on(PATH, *[TRANSIENT[failure]] * (ATTEMPTS + 1), reply(CONTENT))
    with pytest.raises(Outage):
        await fetch()
    assert (len(hub.requests), stored_bytes(cache)) == (ATTEMPTS, b"")
    assert await fetch() == CONTENT


async def test_a_silent_host_is_an_outage(fetch, hub, monkeypatch):
    monkeypatch.setattr("safepro.retrieval.service.READ_TIMEOUT_S", 0.01)
    hub.on(PATH, lambda _: asyncio.Event().wait())
    with pytest.raises(Outage, match="ReadTimeout"):
        await fetch()


async def test_a_refused_connection_is_an_outage(fetch, new_server, monkeypatch):
    closed = new_server()
    monkeypatch.setenv("HF_ENDPOINT", closed.url.replace("//", "//me:hunter2@"))
    with pytest.raises(Outage, match=closed.url) as raised:
        await fetch()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("status", [401, 403, 407])
async def test_a_gated_dataset_is_not_a_missing_file(fetch, hub, cache, status):
    hub.on(PATH, reply(status=status, x_error_code="GatedRepo"))
    with pytest.raises(SafeproError, match=r"GatedRepo.*HF_TOKEN") as raised:
        await fetch()
    assert type(raised.value) is SafeproError
    assert stored_bytes(cache) == b""


async def test_the_token_goes_to_the_hub_alone(fetch, hub, new_server, cache, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret\n")
    cdn = await new_server().start()
    hub.on(PATH, reply(status=307, location="/moved/a%20b"))
    hub.on("/moved/a%20b", reply(status=302, location=f"{cdn.url}/blob?signature=a%2Fb"))
    cdn.on("/blob", reply(CONTENT))
    assert await fetch() == await fetch(Pin(url=f"{cdn.url}/blob", hash=SHA256)) == CONTENT
    assert [request.headers["authorization"] for request in hub.requests] == ["Bearer hf_secret"] * 2
    assert [request.headers.get("authorization") for request in cdn.requests] == [None, None]
    assert cdn.requests[0].target == "/blob?signature=a%2Fb"
    assert b"hf_secret" not in stored_bytes(cache)


async def test_a_malformed_token_is_not_quoted(fetch, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret\nmore")
    with pytest.raises(SafeproError, match="HF_TOKEN") as raised:
        await fetch()
    assert "hf_secret" not in str(raised.value)


async def test_many_files_download_a_few_at_a_time(hub, cache, clock):
    in_flight, counts, full = set(), [], asyncio.Event()

    async def answer(writer):
        in_flight.add(writer)
        counts.append(len(in_flight))
        if len(in_flight) == CONCURRENCY:
            asyncio.get_running_loop().call_later(0.05, full.set)
        await full.wait()
        in_flight.remove(writer)
        writer.write(reply(CONTENT))

    hub.on("*", answer)
    async with Downloader(cache, clock=clock) as downloader, asyncio.timeout(60):
        assert await asyncio.gather(*map(downloader.fetch, MANY)) == [CONTENT] * len(MANY)
    assert max(counts) == CONCURRENCY


async def test_a_host_that_is_down_fails_all_files_without_trying_each(hub, cache, clock):
    hub.on("*", reply(status=503))
    async with Downloader(cache, clock=clock) as downloader:
        outcomes = await asyncio.gather(*map(downloader.fetch, MANY), return_exceptions=True)
    assert {type(outcome) for outcome in outcomes} == {Outage}
    assert len(hub.requests) <= CONCURRENCY * ATTEMPTS
