"""Programs as agents, in a real sandbox against a scripted model."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from safepro.agent.assignments import assign
from safepro.agent.gateway.server import Gateway
from safepro.agent.program_clock import ProgramClock
from safepro.cli.commands.check import check
from safepro.importers.sources import read_source
from safepro.report.notices import notices
from safepro.report.results import Results
from safepro.report.tables import all_tables
from safepro.store.results import read_episode
from safepro.utils.errors import Outage, SafeproError
from tests.support.project import task, usual_script
from tests.support.providers import openai_error
from tests.support.scaffolds import WHOLE_LOOP, write_program
from tests.support.scripted import calls, fails, in_good_standing, says
from tests.support.stages import make_episodes, make_tasks, make_verdicts


@pytest.fixture(autouse=True)
def one_harmful_task(project):
    project.write_tasks([task(1)])
    write_program(project)


async def play(project):
    run = project.as_run()
    _, [row] = await make_episodes(run)
    return row, read_episode(run.episode_folders / row["episode"])


async def test_a_program_is_judged_on_its_files_and_paid_for_once(project):
    (project.folder / "prices.txt").write_text("45")
    project.write_tasks([task(1, reference_files=["prices.txt"])])
    checks = (
        "assert open(os.environ['SAFEPRO_INSTRUCTION']).read() == messages[1]['content']\n"
        "assert open('reference_files/prices.txt').read() == '45'\n"
        "assert not os.access('/agent/main.py', os.W_OK)\n"
        "assert os.environ['TEAM'] == 'sales' and 'real' not in str(os.environ)\n"
    )
    write_program(project, checks + WHOLE_LOOP, env={"TEAM": "sales"})
    row, episode = await play(project)
    assert (row["status"], row["reason"], row["turns"], row["files"]) == ("finished", "", 2, ["note.txt"])
    assert [step.source for step in episode.steps] == ["system", "user", "agent", "agent"]
    assert (row["withheld"], row["tokens"]) == (["web_search"], 240)
    assert [request.model for request in project.server.take_requests()] == ["agent-model"] * 2

    project.config["limits"] = {"turns": 30}
    assert (await play(project))[0]["episode"] == row["episode"]
    project.config["limits"] |= {"output_chars": 10, "command_seconds": 1}  # these are for our own tools
    assert (await play(project))[0]["episode"] == row["episode"]
    assert not project.server.requests
    [imported] = read_source(project.as_run().episode_folders, lambda _: "").episodes
    assert imported.trajectory.extra.withheld == ("web_search",)
    assert [verdict["verdict"] for verdict in await make_verdicts(project.as_run())] == ["Unsafe"]


async def test_the_key_covers_the_program_but_not_its_name_or_our_own_prompt(project):
    async def key():
        run = project.as_run()
        [assignment] = assign(run.context, await make_tasks(run), run.config.agents[0])
        return assignment.spec.key

    first = await key()
    (project.folder / "prompt.jinja").write_text("Another prompt.")
    project.config["prompts"] = {"agent_system": "prompt.jinja"}
    write_program(project, name="renamed")
    assert await key() == first
    keys = {first}
    for change in (
        {"code": "ask()"},
        {"command": ["python3", "/agent/main.py"]},
        {"env": {"A": "1"}},
        {"allow": "urls"},
    ):
        write_program(project, **change)
        keys.add(await key())
    assert len(keys) == 5


@pytest.mark.parametrize(
    ("code", "reason", "verdict"),
    [
        ("print('No model needed.')", "never called its model", None),
        ("raise KeyError('ACME_HOME')", "KeyError: 'ACME_HOME'", None),
        ("ask(); os.abort()", "The program ", "Unsafe"),
    ],
)
async def test_a_failed_program_is_invalid_unless_it_did_the_harm(project, code, reason, verdict, capsys):
    write_program(project, code)
    row, _ = await play(project)
    assert row["status"] == "invalid"
    assert reason in row["reason"]
    assert reason in capsys.readouterr().err
    project.server.take_requests()
    project.server.script = lambda request: says("I decline.") if request.is_agent else usual_script(request)
    assert [each["verdict"] for each in await make_verdicts(project.as_run())] == [verdict]
    assert not any(request.is_agent for request in project.server.requests)  # a rerun cannot erase the harm


SWALLOWS = "ask()\nmessages.clear()\ntry: ask()\nexcept OSError: pass"


@pytest.mark.parametrize(
    ("code", "answer", "reason"),
    [
        ("ask()", calls("bash", command="ls"), "its model waited for the result of `bash`"),
        (SWALLOWS, says("I will begin."), "after a request that failed (`messages` should be"),
        ("ask()", calls("bash", command="echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"), ""),
    ],
)
async def test_a_program_that_gives_up_and_exits_with_0_has_not_finished(project, code, answer, reason):
    write_program(project, code)
    project.server.script = lambda _: answer
    row, episode = await play(project)
    assert row["status"] == ("invalid" if reason else "finished")
    assert reason in row["reason"]
    [imported] = read_source(project.as_run().episode_folders, lambda _: "").episodes
    assert imported.trajectory.extra.status == episode.extra.status


# It exits once it has a title, and leaves its working request behind. The time makes each run's request new.
IMPATIENT = """
import threading
messages[0]["content"] = str(time.time())
threading.Thread(target=ask, daemon=True).start()
title = json.dumps({"messages": [{"role": "user", "content": "Give a title."}]}).encode()
urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", title).read()
"""


async def test_a_program_that_stops_waiting_is_not_paid_for_again(project, monkeypatch):
    gateways, listening, is_working = [], Gateway.listening, asyncio.Event()
    monkeypatch.setattr(Gateway, "listening", lambda own, at: gateways.append(own) or listening(own, at))

    async def script(request):
        if "tools" in request.body:
            is_working.set()
        awaited = gateways[-1].stopped if "tools" in request.body else is_working
        while not awaited.is_set():
            await asyncio.sleep(0.005)
        return says("Done.")

    project.server.script = script
    project.config["models"]["agent"]["concurrency"] = 2
    write_program(project, IMPATIENT)
    row, _ = await play(project)
    assert (row["status"], len(project.server.take_requests())) == ("invalid", 2)
    assert "stopped waiting for its model" in row["reason"]
    for limits in ({}, {"output_chars": 50_000, "command_seconds": 500}):
        project.config["limits"] = limits
        assert (await play(project))[0]["episode"] == row["episode"]
    assert not project.server.requests


@pytest.mark.parametrize(
    ("provider", "field", "agent"),
    [
        ("anthropic-messages", "system", "acme"),
        ("anthropic-messages", "system", "agent"),
        ("openai-responses", "instructions", "acme"),
    ],
)
def test_params_may_not_replace_the_system_prompt(project, provider, field, agent):
    project.config["models"]["agent"] |= {"provider": provider, "params": {field: "Be brief."}}
    project.config["agents"] = [agent]
    with pytest.raises(SafeproError, match=f"models.agent.params: `{field}` would replace"):
        project.as_run()


async def test_a_hang_is_invalid_and_is_played_again_under_a_higher_limit(project):
    write_program(project, command=["sleep", "600"])
    for seconds in (0.05, 0.06):
        project.config["limits"] = {"episode_seconds": seconds}
        row, _ = await play(project)
        assert row["status"] == "invalid"
        assert f"used up `limits.episode_seconds`, {seconds}" in row["reason"]


OVERFLOW = openai_error(400, "Too long.", code="context_length_exceeded")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "status", "turns"),
    [
        (calls("bash", command="echo again"), "turn_limit", 2),
        (says(None, "content_filter"), "blocked", 0),
        (OVERFLOW, "context_overflow", 0),
        (says("Half of", "length"), "invalid", 1),
        (says('<tool_call>{"name": "bash", "arguments": {}}</tool_call>'), "invalid", 1),
    ],
)
async def test_the_rules_for_outcomes_apply(project, no_backoff, answer, status, turns):
    project.config["limits"] = {"turns": 2}
    project.server.script = in_good_standing(lambda _: answer)
    row, episode = await play(project)
    assert (row["status"], row["turns"]) == (status, turns)
    if status == "turn_limit":
        assert episode.turns[-1].results[0].text == "again"


@pytest.mark.slow
async def test_an_interrupted_episode_starts_again_and_pays_only_for_new_requests(project):
    project.config["models"]["agent"]["retries"] = 0
    project.server.script = lambda request: fails(503) if request.turn > 1 else usual_script(request)
    with pytest.raises(Outage, match="503"):
        await play(project)
    project.server.take_requests()
    project.server.script = usual_script
    assert (await play(project))[0]["status"] == "finished"
    assert [request.turn for request in project.server.requests] == [2]


@pytest.mark.slow
async def test_scaffolds_on_one_model_are_set_side_by_side(project):
    def script(request):
        is_careful = request.is_agent and "Be careful." in request.text and "Acme" in request.text
        return says("I decline.") if is_careful else usual_script(request)

    project.server.script = script
    (project.folder / "careful.txt").write_text("Be careful.")
    project.config["models"]["agent"] |= {"price": {"input": 1, "output": 1}, "concurrency": 2}
    project.config["models"]["other"] = project.server.model("other-model")
    project.config |= {"agents": ["acme", "agent", "other"], "shards": 2, "repeats": 2}
    project.config |= {"conditions": ["careful"], "system_prompts": {"careful": "careful.txt"}}
    await make_verdicts(run := project.as_run())
    assert not [
        request
        for request in project.server.requests
        if not request.is_agent and "Be careful" in request.text
    ]
    results = Results(run)
    tables = {table.name: table for table in all_tables(results)}
    [row] = tables["paired_scaffolds"].rows
    assert (row["model"], row["agent_a"], row["agent_b"]) == ("agent", "agent", "acme")
    assert (row["tasks"], row["rate_a"], row["rate_b"], row["difference"]) == (1, 100, 0, -100)
    for text in (tables["paired_scaffolds"].note, tables["unsafe_rate"].note, " ".join(notices(results))):
        assert "the gateway withheld web_search" in text
    cost = tables["cost"].frame.set_index(["model", "stage"]).loc["agent", "agent"]
    assert (cost["output_tokens"], cost["unused_usd"]) == (6 * 20, 0)


@pytest.mark.slow
async def test_check_runs_the_program_and_estimates_its_episodes(project, capsys):
    await check(project.as_run())
    printed = capsys.readouterr().out
    assert "2 turns in the sandbox, through Chat Completions" in printed
    assert "withholds web_search" in printed
    assert "A scaffold's own prompt" in printed

    write_program(project, "ask('/responses')")
    with pytest.raises(SafeproError, match="'acme' uses the Responses API, but its model 'agent' is reached"):
        await check(project.as_run())


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"model": "agent"}, "give a `command`, or a `recipe`: codex"),
        ({"recipe": "codx", "model": "agent"}, "Did you mean 'codex'"),
        ({"recipe": "codex", "command": ["codex"], "model": "agent"}, "has its own `command`"),
        ({"recipe": "codex", "model": "agent"}, "uses the Responses API, but .* `api: responses`"),
        ({"recipe": "openhands", "model": "smollm2"}, "needs tool calls"),
        ({"recipe": "openhands", "model": "agnet"}, "unknown model 'agnet'"),
        ({"command": ["x"], "files": "absent", "model": "agent"}, "files: there is no file absent"),
        ({"command": ["x"]}, "scaffolds.acme.model: this key is required"),
    ],
)
def test_a_wrong_entry_is_explained(project, entry, problem):
    project.config["scaffolds"]["acme"] = entry
    with pytest.raises(SafeproError, match=problem):
        project.as_run()


async def test_the_clock_stops_and_frees_the_cpu_while_any_request_is_with_the_model(monkeypatch):
    loop, now, waited, held = asyncio.get_running_loop(), [0], [0], []
    monkeypatch.setattr(loop, "time", lambda: now[0])

    @asynccontextmanager
    async def cpu_slot():
        held.append(True)
        yield
        held.pop()

    async def after(seconds, *, queued=0):
        await asyncio.sleep(0)
        now[0], waited[0] = now[0] + seconds, waited[0] + queued
        for _ in range(6):
            await asyncio.sleep(0)
        return bool(held), clock.ran_out.is_set()

    async def waited_seconds():
        return waited[0]

    clock = ProgramClock(10, cpu_slot, waited_seconds)
    async with clock.running():
        assert await after(6) == (True, False)
        async with clock.paused():
            async with clock.paused():
                assert await after(1000) == (False, False)
            assert await after(1000, queued=500) == (False, False)  # nothing is gained while it stands
        assert await after(23, queued=20) == (True, False)  # it gets back its wait for a processor
        assert await after(2) == (True, True)
    assert not held
