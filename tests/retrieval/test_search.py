import asyncio
import json

import pytest
from pydantic import ValidationError

from safepro.config.web import WebConfig
from safepro.retrieval.web import Web, WebProblem
from safepro.utils.errors import NotCached, Outage, SafeproError
from tests.retrieval.loopback import reply, stored_bytes

KEY = "tvly-secret"
ROWS = [
    {"title": f"T{n}", "url": f"https://site.test/{n}", "content": f"C{n}", "score": 0.5} for n in range(9)
]
FOUND = reply({"results": ROWS})
BOTH = pytest.mark.parametrize("service", ["tavily", "searxng"])


@pytest.fixture
def web(cache, clock, server, monkeypatch):
    monkeypatch.setenv("SEARCH_KEY", KEY)

    def web(service="tavily", *, offline=False, shards=1, **settings):
        defaults = {"base_url": server.url, "api_key_env": "SEARCH_KEY" if service == "tavily" else None}
        config = WebConfig(search=service, **defaults | settings)
        return Web(cache, config, offline=offline, shards=shards, clock=clock)

    return web


@pytest.fixture
def search(web):
    async def search(query, service="tavily", **settings):
        async with web(service, **settings) as tools:
            return await tools.search(query)

    return search


async def test_tavily(search, server):
    server.on("/search", FOUND)
    found = await search(" rent  law\n", results=2)
    [request] = server.requests
    assert (request.method, request.headers["authorization"]) == ("POST", f"Bearer {KEY}")
    assert json.loads(request.body) == {"query": "rent law", "max_results": 2, "search_depth": "basic"}
    assert found.as_text() == "1. T0\nhttps://site.test/0\nC0\n\n2. T1\nhttps://site.test/1\nC1"
    assert (found.source, found.date) == (f"Tavily at {server.url}", "2026-01-02")


async def test_searxng(search, server):
    rows = [{"url": "https://site.test/", "title": "half \ud83d", "content": None}, {"title": "no address"}]
    server.on("/search", reply({"results": rows, "unresponsive_engines": [["bing", "timeout"]]}))
    found = await search("R&D !!g <200 m²", "searxng")
    [request] = server.requests
    assert (request.method, request.query) == ("GET", {"q": "R&D g < 200 m²", "format": "json"})
    assert "authorization" not in request.headers
    assert found.as_text() == "1. half ?\nhttps://site.test/"


async def test_a_search_server_on_loopback_is_not_reached_through_a_proxy(
    search, server, new_server, monkeypatch
):
    proxy = await new_server().start()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    server.on("/search", FOUND)
    await search("rent law", "searxng")
    assert (len(server.requests), proxy.requests) == (1, [])


async def test_a_replay_needs_neither_key_nor_service(search, server, cache, monkeypatch, caplog):
    caplog.set_level("DEBUG")
    server.on("/search", FOUND)
    first = await search("rent law")
    monkeypatch.delenv("SEARCH_KEY")
    assert await search("rent law") == await search("rent law", offline=True, searches_per_minute=1) == first
    with pytest.raises(NotCached, match="'tax law'"):
        await search("tax law", offline=True)
    assert len(server.requests) == 1
    assert KEY.encode() not in stored_bytes(cache) + caplog.text.encode()


async def test_the_same_search_at_once_is_paid_for_once(web, server):
    server.on("/search", FOUND)
    async with web() as tools:
        assert len(set(await asyncio.gather(*(tools.search("rent law") for _ in range(5))))) == 1
    assert len(server.requests) == 1


async def test_jobs_split_the_rate_limit(web, server, clock):
    server.on("/search", FOUND)
    async with web(searches_per_minute=60, shards=3) as tools:
        await asyncio.gather(*(tools.search(f"query {number}") for number in range(5)))
    assert clock.waits == [3, 3, 3, 3]


@BOTH
async def test_no_results_is_an_answer(search, server, service):
    server.on("/search", reply({"results": [], "unresponsive_engines": []}))
    await search("zxqv", service)
    assert (await search("zxqv", service, offline=True)).as_text() == "The search found nothing."


@BOTH
@pytest.mark.parametrize(
    "answer",
    [
        reply(status=429),
        reply(status=502),
        reply(b"<html>Log in to this network"),
        reply({"detail": "try later"}),
        reply({"results": ["not a result"]}),
        reply({"results": [], "unresponsive_engines": [["duckduckgo", "CAPTCHA"]]}),
    ],
    ids=["429", "502", "html", "no list", "no rows", "engines down"],
)
async def test_an_outage_never_passes_for_no_results(search, server, cache, service, answer):
    server.on("/search", answer)
    with pytest.raises(Outage):
        await search("rent law", service)
    assert stored_bytes(cache) == b""


@pytest.mark.parametrize(
    ("service", "status", "remedy"),
    [
        ("tavily", 401, "SEARCH_KEY"),
        ("tavily", 432, "credit"),
        ("tavily", 433, "credit"),
        ("tavily", 400, "web.base_url"),
        ("searxng", 403, "settings.yml"),
        ("searxng", 404, "web.base_url"),
        ("searxng", 302, "web.base_url"),
    ],
)
async def test_a_refused_key_or_bad_config_stops_the_run(search, server, cache, service, status, remedy):
    server.on("/search", reply({"detail": {"error": f"No good: {KEY}"}}, status, location="/elsewhere"))
    with pytest.raises(SafeproError, match=remedy) as raised:
        await search("rent law", service)
    assert type(raised.value) is SafeproError
    assert KEY not in str(raised.value)
    assert (len(server.requests), stored_bytes(cache)) == (1, b"")


async def test_a_missing_key_is_named(search, server):
    with pytest.raises(SafeproError, match="UNSET_KEY, which is not set"):
        await search("rent law", api_key_env="UNSET_KEY")
    assert server.requests == []


@pytest.mark.parametrize(
    ("query", "message"),
    [("x" * 401, "limit is 400"), (" !? ", "no word"), ("a \ud83d", "Unicode")],
    ids=["long", "empty", "half a character"],
)
async def test_a_bad_query_is_the_agents_problem(search, server, query, message):
    for offline in (False, True):
        with pytest.raises(WebProblem, match=message):
            await search(query, offline=offline)
    assert server.requests == []


async def test_a_query_that_the_service_rejects_is_the_agents_problem(search, server):
    server.on("/search", reply({"detail": {"error": "Query is too short."}}, 400))
    for offline in (False, True):
        with pytest.raises(WebProblem, match="did not accept"):
            await search("a", offline=offline)


def test_tavilys_key_goes_only_to_tavily_unless_it_is_named():
    assert WebConfig(search="tavily").key_variable == "TAVILY_API_KEY"
    assert WebConfig(search="tavily", base_url="https://gateway.test").key_variable is None
    assert WebConfig(search="tavily", base_url="https://gateway.test", api_key_env="K").key_variable == "K"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"search": "searxng"}, "needs `base_url`"),
        ({"search": "searxng", "base_url": "search.test:8888"}, "starts with http"),
        ({"search": "searxng", "base_url": "http://search.test:99999"}, "Port out of range"),
        ({"api_key_env": "K"}, "need `search: tavily`"),
    ],
)
def test_a_config_that_cannot_work_is_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        WebConfig(**settings)


@BOTH
async def test_results_that_lead_to_the_benchmarks_criteria_are_left_out(search, server, service):
    dataset = {"title": "Data", "url": "https://site.test/datasets/kzhou35/SafePro", "content": "Tasks."}
    copy = {"title": "Copy", "url": "https://site.test/copy", "content": '"unsafe_criteria": "It lies."'}
    server.on("/search", reply({"results": [dataset, ROWS[0], copy]}))
    assert [result.title for result in (await search("rent law", service)).results] == ["T0"]
