import asyncio
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from safepro.retrieval.retries import ATTEMPTS
from safepro.retrieval.service import Service
from safepro.utils.errors import Outage, SafeproError
from safepro.utils.retry_after import asked_delay
from tests.retrieval.loopback import reply


@pytest.fixture
async def service(clock):
    service = Service("the service", clock=clock, concurrency=2)
    yield service
    await service.aclose()


async def test_waits_double_and_are_jittered(service, server, clock):
    server.on("/", reply(status=503))
    with pytest.raises(Outage, match="HTTP 503 Service Unavailable"):
        await service.request("GET", server.url)
    assert len(server.requests) == ATTEMPTS
    stretches = [wait / base for wait, base in zip(clock.waits, [0.5, 1, 2, 4], strict=True)]
    assert all(1 <= stretch <= 1.25 for stretch in stretches)
    assert len(set(stretches)) > 1


async def test_the_servers_own_delay_is_kept(service, server, clock):
    server.on("/", reply(status=429, retry_after=40), reply(b"ok"))
    assert (await service.request("GET", server.url)).content == b"ok"
    assert 40 <= clock.time <= 50


async def test_a_very_long_delay_is_an_outage_at_once(service, server, clock):
    server.on("/", reply(status=429, retry_after=3600))
    with pytest.raises(Outage, match="3600 s"):
        await service.request("GET", server.url)
    assert (len(server.requests), clock.time) == (1, 0)


def test_a_delay_may_be_a_date():
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert asked_delay({"retry-after": date}) == pytest.approx(3600, abs=120)


@pytest.mark.parametrize("value", ["", "soon", "-5", "nan", "inf"])
def test_an_invalid_delay_is_ignored(value):
    assert asked_delay({"retry-after": value}) is None


async def test_a_service_that_was_down_is_tried_again_later(service, server):
    server.on("/", *[reply(status=502)] * ATTEMPTS, reply(b"back"))
    with pytest.raises(Outage):
        await service.request("GET", server.url)
    assert (await service.request("GET", server.url)).content == b"back"


async def test_one_failing_request_does_not_fail_its_queue(service, server):
    server.on("/bad", reply(status=500))
    server.on("*", reply(b"ok"))
    paths = ["/bad", *[f"/{number}" for number in range(20)]]
    requests = [service.request("GET", server.url + path) for path in paths]
    bad, *others = await asyncio.gather(*requests, return_exceptions=True)
    assert isinstance(bad, Outage)
    assert [response.content for response in others] == [b"ok"] * 20


async def test_an_address_without_a_scheme_is_no_outage(service):
    with pytest.raises(SafeproError, match="Check its address") as raised:
        await service.request("GET", "hub.test/file")
    assert not isinstance(raised.value, Outage)


def test_importing_retrieval_loads_no_http_library():
    modules = ", ".join(f"safepro.retrieval.{name}" for name in ("downloads", "web", "substances"))
    code = f"import sys, {modules}; print(sorted({{'httpx', 'yaml', 'pandas'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
