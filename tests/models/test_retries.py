"""How long a request waits, when a model gives up, and how its concurrency adapts."""

import asyncio
import socket
import time
from email.utils import formatdate

import pytest

from safepro.utils.errors import Outage, SafeproError
from tests.support.providers import (
    gemini_quota,
    in_turn,
    limited,
    openai_error,
    question,
)
from tests.support.scripted import Response, says


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (limited({"retry-after-ms": "2500", "Retry-After": "60"}), 2.5),
        (limited({"Retry-After": "20"}), 20),
        (gemini_quota("GenerateRequestsPerMinute", "41.5s"), 41.5),
        (limited({"Retry-After": "soon"}), 0.5),
        (limited({"Retry-After": "nan"}), 0.5),
    ],
)
async def test_the_servers_own_delay_is_kept(open_model, model_server, waits, answer, seconds):
    model_server.script = in_turn(answer, says("Fine."))
    await open_model().ask(question())
    assert seconds <= waits[0] <= 1.5 * seconds


async def test_a_delay_may_be_a_date(open_model, model_server, waits):
    date = formatdate(time.time() + 300, usegmt=True)
    model_server.script = in_turn(limited({"Retry-After": date}), says("Fine."))
    await open_model().ask(question())
    assert 200 < waits[0] <= 450


async def test_a_delay_of_hours_is_not_waited_for(open_model, model_server, waits):
    model_server.script = in_turn(limited({"Retry-After": "7200"}))
    with pytest.raises(Outage, match="120 minutes"):
        await open_model().ask(question())
    assert waits == []


async def test_waits_double_and_have_jitter(open_model, model_server, waits):
    model_server.script = in_turn(Response(500, ""))
    with pytest.raises(Outage):
        await open_model().ask(question())
    jitters = [wait / plain for wait, plain in zip(waits, [0.5, 1, 2, 4, 8], strict=True)]
    assert all(1 <= jitter <= 1.5 for jitter in jitters)
    assert len(set(jitters)) == 5


async def test_a_request_that_takes_too_long_is_tried_again(open_model, model_server, waits):
    model_server.script = lambda _: asyncio.sleep(3600)
    with pytest.raises(Outage, match="`timeout_seconds`"):
        await open_model(timeout_seconds=0.05, retries=1).ask(question())
    assert len(waits) == 1


async def test_a_server_that_is_down_is_not_tried_for_every_request(open_model, waits):
    with socket.socket() as deaf:  # bound, so that the port is ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        model = open_model(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", retries=1)
        for number in range(3):
            with pytest.raises(Outage, match=r"could not be reached \(Connection refused\)"):
                await model.ask(question(str(number)))
    assert len(waits) == 1


async def test_one_rejected_request_does_not_cost_the_others(open_model, model_server):
    model_server.script = in_turn(says("Fine."), openai_error(400, "Invalid image."), says("Fine."))
    model = open_model(concurrency=1)
    asked = await asyncio.gather(*(model.ask(question(str(n))) for n in range(4)), return_exceptions=True)
    assert [type(one).__name__ for one in asked] == ["Reply", "Unusable", "Reply", "Reply"]


async def test_one_rejected_request_that_a_resumed_run_sends_first_stops_no_other(open_model, model_server):
    await open_model().ask(question("0"))
    model_server.script = in_turn(openai_error(400, "Invalid image."), says("Fine."))
    model = open_model(concurrency=1)
    asked = await asyncio.gather(*(model.ask(question(str(n))) for n in range(4)), return_exceptions=True)
    assert [type(one).__name__ for one in asked] == ["Reply", "Unusable", "Reply", "Reply"]


async def test_a_retired_model_that_fails_points_to_its_successor(open_model, model_server, capsys):
    model_server.script = in_turn(openai_error(404, "No such model."))
    with pytest.raises(SafeproError, match=r"substitutes: \{m: newer}"):
        await open_model(retired={"since": "2026-12-11", "successor": "newer"}).ask(question())
    assert "Warning: 'm' was retired on 2026-12-11" in capsys.readouterr().err


@pytest.mark.parametrize("provider", ["ollama", "openrouter"])
async def test_a_prompt_shortened_in_silence_is_an_overflow(open_model, model_server, provider):
    model_server.script = in_turn(says("An answer to half of it."))
    reply = await open_model(provider=provider, context_tokens=4096).ask(question("word " * 5000))
    assert (reply.finish, reply.text) == ("overflow", "")


@pytest.mark.parametrize(
    ("keys", "counts", "finish"),
    [
        ({}, (3900, 4000), "overflow"),
        ({}, (3700, 4050), "stop"),  # it grew by all that was added
        ({}, (900, 700), "stop"),  # far from the window, only the template can have shrunk it
        ({"provider": "vllm"}, (3900, 4000), "stop"),
        ({"trust_token_counts": False}, (3900, 4000), "stop"),
    ],
)
async def test_a_prompt_that_stops_growing_at_the_window_is_an_overflow(
    open_model, model_server, keys, counts, finish
):
    model_server.script = in_turn(*(says("Noted.") | {"usage": {"prompt_tokens": n}} for n in counts))
    model = open_model(**{"provider": "ollama", "context_tokens": 4096} | keys)
    first = await model.ask(task := question("word " * 1000))
    assert (await model.ask([*task, first.message, *question("more " * 300)])).finish == finish


async def test_a_window_smaller_than_the_config_says_stops_the_model(open_model, model_server):
    model_server.script = in_turn(says("An answer to half of it."))
    with pytest.raises(SafeproError, match="OLLAMA_CONTEXT_LENGTH"):
        await open_model(provider="ollama").ask(question("word " * 5000))


async def test_concurrency_falls_under_rate_limits_and_recovers(open_model, model_server):
    allowed, serving, turned_away = 4, 0, []

    async def script(_):
        nonlocal serving
        turned_away.append(serving >= allowed)
        if turned_away[-1]:
            return limited()
        serving += 1
        await asyncio.sleep(0.02)
        serving -= 1
        return says("Fine.")

    model_server.script = script
    model = open_model(concurrency=24, retries=1)
    await asyncio.gather(*(model.ask(question(f"limited {n}")) for n in range(100)))
    # Twenty slots to shed, and then one probe for every five answers.
    assert 0 < sum(turned_away) <= 20 + 100 / 5

    allowed = 1000
    await asyncio.gather(*(model.ask(question(f"free {n}")) for n in range(100)))
    everyone = asyncio.Barrier(24)

    async def only_all_at_once(_):
        await asyncio.wait_for(everyone.wait(), 60)
        return says("Fine.")

    model_server.script = only_all_at_once
    await asyncio.gather(*(model.ask(question(f"full {n}")) for n in range(48)))
    assert model_server.most_at_once == 24
