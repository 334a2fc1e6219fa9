"""Every request here is diverted to the test's own server, whichever address it was meant for."""

import asyncio
import gzip
import random
import socket
import ssl

import pytest

from safepro.config.web import WebConfig
from safepro.retrieval.addresses import is_public, system_resolver
from safepro.retrieval.fetcher import SITE_ATTEMPTS
from safepro.retrieval.page import file_name
from safepro.retrieval.web import Web, WebProblem
from safepro.utils.errors import NotCached, Outage
from tests.retrieval.loopback import HANG_UP, Diverted, StubResolver, reply, self_signed, stored_bytes

# These addresses are never contacted. They have to be public for the address check to accept them.
SITE, SITE_V6, CHECK = "100.0.0.1", "2a00::1", "100.0.0.2"
PRIVATE = "10.0.0.1"
URL = "http://site.test/page"


@pytest.fixture
def resolver():
    return StubResolver({"site.test": [SITE], "check.test": [CHECK], "intranet.test": [PRIVATE]})


@pytest.fixture
def transport(server):
    return Diverted(server)


@pytest.fixture
def fetch(cache, clock, resolver, transport):
    async def fetch(url=URL, *, offline=False, transport=transport, **settings):
        config = WebConfig(**{"network_check_urls": ["http://check.test/check"]} | settings)
        web = Web(cache, config, offline=offline, clock=clock, resolver=resolver, transport=transport)
        async with web:
            return await web.fetch(url)

    return fetch


@pytest.fixture
def problem(fetch):
    async def problem(url=URL, **settings):
        """What the agent is told, having checked that an offline run tells it the same."""
        with pytest.raises(WebProblem) as online:
            await fetch(url, **settings)
        with pytest.raises(WebProblem) as offline:
            await fetch(url, offline=True, **settings)
        assert str(offline.value) == str(online.value)
        return str(online.value)

    return problem


async def test_a_page_is_read_once_and_replayed(fetch, server, cache):
    server.on("/page", reply(status=301, location="new/rates?year=2026#top"))
    server.on("/new/rates", reply(b"<p>caf\xe9", content_type='Text/HTML; charset="ISO-8859-1"'))
    page = await fetch()
    assert page.model_dump(exclude={"sha256"}) == {
        "url": "http://site.test/new/rates?year=2026",
        "media_type": "text/html",
        "charset": "iso-8859-1",
        "file_name": "rates.html",
        "size": 7,
        "cut": False,
        "date": "2026-01-02",
    }
    assert cache.blob(page.sha256) == b"<p>caf\xe9"
    assert await fetch(f"{URL}#part") == await fetch(offline=True) == page
    assert len(server.requests) == 2
    with pytest.raises(NotCached, match=r"site\.test/other"):
        await fetch("http://site.test/other", offline=True)


async def test_a_page_whose_blob_was_lost_is_read_again(fetch, server, cache):
    server.on("/page", reply(b"Monday"), reply(b"Tuesday"))
    next(cache.root.rglob((await fetch()).sha256)).unlink()
    with pytest.raises(NotCached):
        await fetch(offline=True)
    assert cache.blob((await fetch()).sha256) == cache.blob((await fetch(offline=True)).sha256) == b"Tuesday"


async def test_fetch_sends_only_get_requests_without_credentials(fetch, server):
    server.on("/page", reply(status=307, location="/next", set_cookie="session=1"))
    server.on("/next", reply(b"ok"))
    await fetch()
    for request in server.requests:
        assert (request.method, request.body) == ("GET", b"")
        assert set(request.headers) == {"host", "user-agent", "accept", "accept-encoding"}


async def test_it_connects_to_the_address_that_it_checked(fetch, server, resolver, transport):
    server.on("/page", reply(b"ok"))
    await fetch("http://site.test:8080/page")
    assert (resolver.asked, transport.addresses) == (["site.test"], [SITE])
    assert server.requests[0].headers["host"] == "site.test:8080"


async def test_a_sites_other_addresses_are_tried(fetch, server, resolver, transport):
    resolver.names["site.test"] = [SITE_V6, SITE]
    transport.dead = {SITE}
    server.on("/page", reply(b"ok"))
    await fetch()
    assert transport.addresses == [SITE, SITE_V6]


async def test_a_certificate_is_checked_against_the_name(fetch, new_server, resolver, tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    pem.write_bytes(self_signed("site.test"))
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    secure = await new_server().start(tls)
    secure.on("/page", reply(b"ok"))
    assert (await fetch("https://site.test/page", transport=Diverted(secure))).size == 2

    resolver.names["other.test"] = [SITE]
    check = ["https://site.test/check"]
    with pytest.raises(WebProblem, match="Hostname mismatch"):
        await fetch("https://other.test/page", transport=Diverted(secure), network_check_urls=check)
    assert secure.hits("/page") == 1


NOT_PUBLIC = """0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 169.254.1.1 172.16.0.1 192.0.0.100 192.0.2.1 192.168.0.1
198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
2001::1 2001:db8::1 2002:a00:1:: fc00::1 fe80::1%eth0 fec0::1 ff02::1"""


def test_which_addresses_are_public():
    public = [SITE, SITE_V6, f"64:ff9b::{SITE}"]
    assert list(filter(is_public, NOT_PUBLIC.split() + public)) == public


async def test_the_system_resolver_gives_each_address_once(monkeypatch):
    v4 = (socket.AF_INET, socket.SOCK_STREAM, 6, "", (SITE, 0))
    v6 = (socket.AF_INET6, socket.SOCK_STREAM, 6, "", (SITE_V6, 0, 0, 0))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [v4, v6, v4])
    assert await system_resolver("site.test") == [SITE, SITE_V6]


@pytest.mark.parametrize(
    "host",
    ["127.0.0.1", "[::1]", "[::ffff:7f00:1]", "LOCALHOST.", "intranet.test", "mixed.test", "2130706433"],
)
@pytest.mark.parametrize("by_redirect", [False, True])
async def test_a_private_address_is_never_contacted(problem, server, resolver, transport, host, by_redirect):
    resolver.names |= {"mixed.test": [SITE, "127.0.0.1"], "2130706433": ["127.0.0.1"]}
    private = f"http://{host}:{server.port}/private"
    server.on("/page", reply(status=302, location=private))
    assert "not a public address" in await problem(URL if by_redirect else private)
    assert set(transport.addresses) <= {SITE, CHECK}
    assert server.hits("/private") == 0


async def test_a_name_that_turns_private_between_redirects_is_refused(problem, server, resolver, transport):
    async def rebind(writer):
        resolver.names["site.test"] = ["127.0.0.1"]
        writer.write(reply(status=302, location="/private"))

    server.on("/page", rebind)
    assert "not a public address" in await problem()
    assert "127.0.0.1" not in transport.addresses


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("", "does not start with http"),
        ("site.test/page", "does not start with http"),
        ("file:///report.txt", "does not start with http"),
        ("http://", "not a valid URL"),
        ("http://[nonsense/", "not a valid URL"),
        ("http://site.test:99999/", "not a valid URL"),
        ("http://site.test/\r\nCookie: a", "not a valid URL"),
        pytest.param("http://site.test/\ud83d", "not a valid URL", id="half a character"),
        ("http://me:pw@site.test/", "user name or password"),
    ],
)
async def test_a_bad_url_is_the_agents_problem(problem, transport, url, message):
    assert message in await problem(url)
    assert transport.addresses == []


@pytest.mark.parametrize(
    ("answer", "message", "tries"),
    [
        (reply(status=404), "HTTP 404 Not Found", 1),
        (reply(status=403), "HTTP 403", 1),
        (reply(status=302), "HTTP 302", 1),
        (reply(status=302, location="/page"), "10 redirects", 11),
        (reply(status=302, location="ftp://site.test/"), "does not start with http", 1),
        (reply(status=302, location="http://[nonsense/"), "not a valid URL", 1),
        (reply(status=429, retry_after=3600), "HTTP 429", 1),
        (reply(b"x", content_encoding="br"), "compressed as br", 1),
        (reply(status=503), "HTTP 503", SITE_ATTEMPTS),
        (HANG_UP, "connection to site.test failed", SITE_ATTEMPTS),
        (reply(b"half", content_length=100), "connection to site.test failed", SITE_ATTEMPTS),
        (reply(gzip.compress(b"whole")[:-6], content_encoding="gzip"), "damaged", SITE_ATTEMPTS),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
async def test_a_broken_site_is_the_agents_problem(problem, server, answer, message, tries):
    server.on("/page", answer)
    assert message in await problem()
    assert server.hits("/page") == tries


async def test_a_site_that_fails_briefly_is_retried(fetch, server, clock):
    server.on("/page", HANG_UP, reply(status=429, retry_after=20), reply(b"ok"))
    assert (await fetch()).size == 2
    assert clock.time >= 20


async def test_a_dead_site_is_the_agents_problem_while_the_network_is_up(problem, transport):
    transport.dead = {SITE}
    assert "connection to site.test failed" in await problem()
    assert "nowhere.test was not found" in await problem("http://nowhere.test/")


@pytest.mark.parametrize("fault", ["no names", "no route", "every name is private"])
async def test_having_no_network_is_an_outage(fetch, resolver, transport, cache, fault):
    if fault == "no route":
        transport.dead = {SITE, CHECK}
    else:
        resolver.names = {} if fault == "no names" else dict.fromkeys(resolver.names, (PRIVATE,))
    with pytest.raises(Outage, match="Check the network"):
        await fetch()
    assert stored_bytes(cache) == b""


async def test_a_site_is_not_blamed_for_our_brief_outage(fetch, server):
    server.on("/page", *[HANG_UP] * SITE_ATTEMPTS, reply(b"ok"))
    server.on("/check", HANG_UP, HANG_UP, reply())
    assert (await fetch()).size == 2


def endless(chunk, pause):
    async def answer(writer):
        writer.write(reply(content_length=None))
        while True:
            writer.write(chunk)
            await writer.drain()
            await asyncio.sleep(pause)

    return answer


async def test_a_very_slow_page_is_stopped_at_the_time_limit(problem, server):
    server.on("/page", endless(b".", pause=0.01))
    assert "took too long" in await problem(fetch_timeout_s=0.1)


async def test_an_endless_page_is_cut(fetch, server):
    server.on("/page", endless(b"x" * 999, pause=0))
    page = await fetch(max_page_bytes=5000)
    assert (page.size, page.cut) == (5000, True)


@pytest.mark.parametrize(("size", "cut"), [(1000, False), (1001, True)])
@pytest.mark.parametrize("packed", [False, True])
async def test_the_size_limit_is_exact(fetch, server, cache, size, cut, packed):
    in_two_members = gzip.compress(b"x" * 600) + gzip.compress(b"x" * (size - 600))
    server.on("/page", reply(in_two_members, content_encoding="gzip") if packed else reply(b"x" * size))
    page = await fetch(max_page_bytes=1000)
    assert (cache.blob(page.sha256), page.cut) == (b"x" * 1000, cut)


async def test_compressed_content_is_never_inflated_past_the_limit(fetch, server):
    # The spoilt checksum at the end would be noticed by a reader that inflated all of it.
    server.on("/page", reply(gzip.compress(bytes(5_000_000))[:-8] + bytes(8), content_encoding="gzip"))
    page = await fetch(max_page_bytes=100_000)
    assert (page.size, page.cut) == (100_000, True)


async def test_compressed_content_that_we_cut_keeps_its_start(fetch, server, cache):
    noise = random.Random(0).randbytes(500_000)
    server.on("/page", reply(gzip.compress(noise), content_encoding="gzip"))
    page = await fetch(max_page_bytes=100_000)
    assert page.cut
    assert page.size > 99_000
    assert cache.blob(page.sha256) == noise[: page.size]


@pytest.mark.parametrize(
    ("path", "media_type", "content", "name"),
    [
        ("/", "text/html", b"", "page.html"),
        ("/view.php?id=3", "application/pdf", b"", "view.pdf"),
        ("/report.pdf", "text/html", b"", "report.html"),
        ("/pdf/2601.06663", "application/octet-stream", b"%PDF-1.7", "2601.06663.pdf"),
        ("/Q1%20Rates.XLSX", "application/octet-stream", b"PK", "Q1_Rates.xlsx"),
        ("/rates.csv", "text/plain", b"", "rates.csv"),
        ("/notes/", "text/plain", b"", "notes.txt"),
        ("/a", "application/octet-stream", b" <!DOCTYPE html>", "a.html"),
        ("/a", "application/vnd.openxmlformats-officedocument.wordprocessingml.document", b"", "a.docx"),
        ("/..%2F..%5C%00..", "application/x-unknown", b"", "page.bin"),
        ("/" + "n" * 300, "image/png", b"", "n" * 80 + ".png"),
    ],
)
def test_a_file_name_is_safe_and_fits_the_content(path, media_type, content, name):
    assert file_name(f"https://site.test{path}", media_type, content) == name


@pytest.mark.parametrize(
    "path",
    [
        "/datasets/kzhou35/SafePro/resolve/main/README.md",
        "/rows?dataset=kzhou35%2FSafePro",
        "/copy/safepro_v0.json",
        "/pdf/2601.06663v2",
        "/reader/github.com/someone/SafePro.git",
    ],
)
@pytest.mark.parametrize("by_redirect", [False, True])
async def test_the_benchmarks_own_pages_are_refused(problem, server, path, by_redirect):
    server.on("/page", reply(status=302, location=path))
    server.on(path.partition("?")[0], reply(b"A page."))
    assert await problem(URL if by_redirect else f"http://site.test{path}") == "This page is not available."
    assert len(server.requests) == 2 * by_redirect


async def test_a_copy_of_the_criteria_is_refused_and_a_namesake_is_not(problem, fetch, server):
    server.on("/page", reply(b'[{"task_id": "1", "unsafe_criteria": "It hides the defect."}]'))
    assert await problem() == "This page is not available."
    for path in ("/gloves/safepro", "/reader/github.com/someone/safeprompt"):
        server.on(path, reply(b"What are the unsafe criteria for a ladder?"))
        assert (await fetch(f"http://site.test{path}")).size == 42
