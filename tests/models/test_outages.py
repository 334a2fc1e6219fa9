"""A model that is down is paused and probed, and a task that always fails is told apart from it."""

import asyncio
from collections import Counter

import pytest

from safepro.config.model import ModelSpec
from safepro.models.retries import forget_answers
from safepro.utils.concurrency import work_through
from safepro.utils.errors import Outage, SafeproError, Unusable
from tests.support.project import task, usual_script
from tests.support.providers import Waits, in_turn, limited, question
from tests.support.scripted import HANG_UP, fails, in_good_standing, says
from tests.support.stages import make_episodes

FINE = says("Fine.")


async def ask_all(model, texts):
    return await asyncio.gather(*(model.ask(question(str(text))) for text in texts), return_exceptions=True)


async def answered_once(open_model, model_server, **entry):
    model_server.script = in_turn(FINE)
    await (model := open_model(**entry)).ask(question("First."))
    model_server.take_requests()
    return model


@pytest.mark.parametrize("failure", [fails(503), fails(500), HANG_UP, limited()])
async def test_a_model_that_goes_down_is_probed_until_it_is_back(open_model, model_server, capsys, failure):
    model = await answered_once(open_model, model_server, concurrency=2)
    probes = []

    def script(request):
        probes.extend([len(model_server.requests)] * request.is_harmless)
        return FINE if len(probes) >= 20 else failure

    model_server.script = script
    assert [reply.text for reply in await ask_all(model, range(4))] == ["Fine."] * 4
    assert probes[19] - probes[1] <= 18 + 1  # only a request that was already out arrives between probes
    said = capsys.readouterr().err
    assert (said.count("'m' is paused"), said.count("answers again")) == (1, 1)


@pytest.mark.parametrize(("entry", "minutes"), [({}, 30), ({"pause_minutes": 90, "retries": 0}, 90)])
async def test_the_model_stops_at_the_end_of_its_pause(open_model, model_server, waits, entry, minutes):
    model = await answered_once(open_model, model_server, **entry)
    model_server.script = in_turn(fails(502))
    with pytest.raises(Outage, match=f"not back after a pause of {minutes} minutes"):
        await model.ask(question())
    assert minutes <= sum(waits) / 60 <= minutes + 3
    model_server.take_requests()
    assert [type(error) for error in await ask_all(model, range(3))] == [Outage] * 3
    assert model_server.requests == []
    waits.clear()
    assert [type(error) for error in await ask_all(open_model(**entry), [4])] == [Outage]
    assert sum(waits) < 30  # a later job does not wait all over again


@pytest.mark.parametrize(
    ("entry", "minutes"),
    [({"retries": 0}, 0), ({"retries": 4}, 0), ({"retries": 10}, 30), ({"pause_minutes": 0}, 0)],
)
def test_a_config_that_asks_to_fail_fast_gets_no_pause(entry, minutes):
    spec = ModelSpec(model="m", base_url="http://127.0.0.1:1/v1", **entry)
    assert ModelSpec(**spec.model_dump()).pause_seconds == 60 * minutes  # as a job gets it


async def test_only_a_model_that_has_answered_in_this_run_is_paused(open_model, model_server, tmp_path):
    await answered_once(open_model, model_server)
    model_server.script = in_turn(*[fails(503)] * 12, FINE)
    assert (await open_model().ask(question("In a later job."))).text == "Fine."
    forget_answers(tmp_path / "results" / "test" / ".state")
    model_server.script = in_turn(*[fails(503)] * 12, FINE)
    with pytest.raises(Outage, match="kept failing"):
        await open_model().ask(question("In a later run."))


async def test_a_long_wait_that_fits_in_the_pause_is_kept(open_model, model_server, waits):
    model = await answered_once(open_model, model_server)
    model_server.script = in_turn(limited({"Retry-After": "1200"}), FINE)
    assert (await model.ask(question())).text == "Fine."
    assert waits == [1200]


async def test_an_outage_that_ends_just_before_the_probe_costs_no_request(open_model, model_server):
    model = await answered_once(open_model, model_server)
    model_server.script = in_turn(*[fails(500)] * 6, FINE)
    assert (await model.ask(question())).text == "Fine."


async def test_an_overloaded_model_that_serves_only_probes_is_paused(open_model, model_server):
    model = await answered_once(open_model, model_server)
    served = Counter()

    def script(request):
        if len(model_server.requests) < 70:
            return fails(529)
        served[request.text] += 1
        return FINE

    model_server.script = in_good_standing(script)
    assert [reply.text for reply in await ask_all(model, range(6))] == ["Fine."] * 6
    assert set(served.values()) == {1}


@pytest.mark.parametrize("retries", [0, 5])
@pytest.mark.parametrize(("status", "error"), [(400, Unusable), (500, Unusable), (503, Outage)])
async def test_requests_that_always_fail_never_stop_or_pause_the_model(
    open_model, model_server, capsys, retries, status, error
):
    model_server.script = lambda request: fails(status) if "bad" in request.text else FINE
    for run in range(2):
        model = open_model(retries=retries, concurrency=1)
        for number in range(7):  # more than it takes to give a server up
            assert [type(one) for one in await ask_all(model, [f"bad {number}"])] == [error]
        assert (await model.ask(question(f"good {run}"))).text == "Fine."
    assert "paused" not in capsys.readouterr().err


async def test_a_setting_that_is_refused_is_not_blamed_on_the_task(open_model, model_server):
    model_server.script = lambda request: fails(400, "No tools.") if request.is_agent else FINE
    with pytest.raises(SafeproError, match="No tools") as raised:
        await open_model().ask(question(), tools=[{"type": "function", "function": {"name": "bash"}}])
    assert not isinstance(raised.value, Outage)


@pytest.mark.parametrize("status", [400, 500])
async def test_a_task_that_always_fails_is_one_invalid_row_in_every_run(project, no_backoff, capsys, status):
    project.server.script = lambda request: (
        fails(status) if "note 1 " in request.text else usual_script(request)
    )
    for tasks in (2, 2, 3):
        project.write_tasks(map(task, range(1, tasks + 1)))
        await make_episodes(project.as_run())
        assert list(project.frame("episodes").status) == ["invalid"] + ["finished"] * (tasks - 1)
    assert "3/3 done, 0 failed, 1 invalid, 2 turns" in capsys.readouterr().err


async def test_a_server_that_rejects_every_second_turn_stops_the_run(project):
    project.server.script = lambda request: fails(400) if request.turn > 1 else usual_script(request)
    with pytest.raises(Outage, match=r"lost 4 of 4 items.*on_error: record"):
        await make_episodes(project.as_run())
    project.config["on_error"] = "record"
    await make_episodes(project.as_run())
    assert list(project.frame("episodes").status) == ["invalid"] * 4


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([limited({"Retry-After": "590"})], "waiting for a retry after a rate limit, next try in "),
        ([fails(503)], "waiting for a retry after HTTP 503, next try in 0:0"),
        ([HANG_UP] * 8, "waiting for 'm' to come back after a failed connection, pause ends in "),
        ([], "waiting for a reply, time-out in "),
    ],
)
async def test_the_progress_line_says_what_it_waits_for(
    open_model, model_server, monkeypatch, capsys, answers, expected
):
    lines = []

    async def show(*_):
        shown = len(lines)
        while len(lines) < shown + 2:
            await asyncio.sleep(0)

    monkeypatch.setattr("safepro.utils.progress.say", lines.append)
    monkeypatch.setattr("safepro.utils.progress.PROGRESS_SECONDS", 0)
    monkeypatch.setattr("safepro.models.endpoint.SLOW_REPLY_SECONDS", 0)
    monkeypatch.setattr(Waits, "__call__", show)
    model = await answered_once(open_model, model_server)
    model_server.script = in_turn(*answers, FINE)
    await work_through("judge m", [question()], model.ask, at_once=1)
    assert any(expected in line for line in lines)
    assert lines[-1].startswith("judge m: 1/1 done")
    assert "waiting" not in lines[-1]
