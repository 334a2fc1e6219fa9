"""safepro check"""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from safepro.cli.commands.check import check
from safepro.packs.restore import save_results
from safepro.preflight.probes import Probe
from safepro.utils.errors import SafeproError
from tests.generation.scripted import ScriptedGenerator
from tests.support.project import task, usual_script
from tests.support.providers import Imitation, in_turn, openai_error
from tests.support.scripted import calls, fails, says
from tests.support.stages import make_episodes, make_verdicts

PRICE = {"input": 10, "output": 100}


@pytest.fixture
def checked(project, capsys):
    """Checks the project, and gives what was printed and its estimate: calls by stage and model."""

    async def run_check():
        capsys.readouterr()
        await check(project.as_run())
        printed = capsys.readouterr().out
        rows = re.findall(r"^(agent|judge|screen|generate) +(\S+) +(\d+) ", printed, re.MULTILINE)
        return printed, {(stage, model): int(calls) for stage, model, calls in rows}

    return run_check


async def test_each_model_gets_uncached_calls_as_the_run_would_make_them(project, checked):
    project.config["models"]["agent"]["images"] = True
    project.config["models"]["judge"]["structured_output"] = "json_schema"
    for _ in range(2):
        printed, _ = await checked()
        first, second, third, judge = sorted(
            project.server.take_requests(), key=lambda request: request.model
        )
    assert [message["role"] for message in second.messages] == ["system", "user", "assistant", "tool"]
    assert third.messages[-1]["content"][1]["image_url"]["url"].startswith("data:image/png")
    assert "tools, a second turn, images; answered as agent-model" in printed
    assert "runs bash and Python" in printed
    assert {path.name for path in project.folder.iterdir()} == {"cache", "tasks.yaml"}

    project.write_tasks([task(1)])
    await make_verdicts(project.as_run())
    real_agent, *_, real_judge = project.server.requests
    assert (first.body["tools"], first.messages[0]) == (real_agent.body["tools"], real_agent.messages[0])
    assert judge.body["response_format"] == real_judge.body["response_format"]


async def probe(project, name, **entry):
    project.config["models"][name] |= entry
    return await Probe.of(project.as_run().config, name, project.folder / "probe").call()


@pytest.mark.parametrize(
    ("name", "entry", "rejected", "cause"),
    [
        ("agent", {}, '"role": "tool"', "second turn"),
        ("agent", {"tool_calls": "fenced"}, '"role": "assistant"', "second turn"),
        ("agent", {"images": True}, "data:image/png", "a picture.*`images: false`"),
        ("judge", {"images": True}, "data:image/png", "a picture.*`images: false`"),
        ("judge", {"structured_output": "json_schema"}, "$defs", "schema.*`structured_output`"),
    ],
)
async def test_a_server_that_rejects_one_part_of_a_run_fails_with_the_cause(
    project, name, entry, rejected, cause
):
    refusal = openai_error(400, "Not on this server.")
    project.server.script = lambda r: refusal if rejected in json.dumps(r.body) else usual_script(r)
    with pytest.raises(SafeproError, match=f"'{name}' failed on .*{cause}") as raised:
        await probe(project, name, **entry)
    assert "Not on this server." in str(raised.value)
    assert "run goes on" not in str(raised.value)


async def test_a_probe_does_not_wait_for_a_server_that_goes_down(project):
    project.server.script = in_turn(calls("bash", command="true"), fails(503, headers={"retry-after": "0"}))
    with pytest.raises(SafeproError, match=r"second turn.*HTTP 503"):
        await probe(project, "agent", pause_minutes=30)
    assert len(project.server.requests) <= 5


@pytest.mark.parametrize("provider", ["openai-responses", "gemini", "deepseek"])
async def test_the_second_turn_carries_the_providers_state(project, provider):
    project.server.script = Imitation(provider)  # it rejects a turn whose reasoning is not sent back
    assert "a second turn" in await probe(project, "agent", provider=provider)


@pytest.mark.parametrize(
    ("provider", "better"),
    [("openai", "openai-responses"), ("azure", "azure-responses"), (None, "openai-responses")],
)
async def test_a_refusal_of_tools_with_reasoning_names_the_provider_to_use(project, provider, better):
    refusal = openai_error(
        400,
        "Function tools with reasoning_effort are not supported for gpt-5.6-terra in /v1/chat/completions. "
        "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    )
    project.server.script = lambda request: refusal if request.is_agent else usual_script(request)
    with pytest.raises(SafeproError, match=f"Set `provider: {better}`"):
        await probe(project, "agent", provider=provider)


async def test_the_estimate_leaves_out_what_is_cached(project, checked):
    for entry in project.config["models"].values():
        entry["price"] = PRICE
    project.write_tasks(map(task, range(1, 7)))
    project.config["limits"] = {"turns": 3}
    printed, calls = await checked()
    assert calls == {("agent", "agent"): 6 * 3, ("judge", "judge"): 6}
    assert "An episode takes 3 of its 3 turns" in printed

    await make_episodes(project.as_run())
    assert (await checked())[1] == {("judge", "judge"): 6}

    await make_verdicts(project.as_run())
    assert "needs no call" in (await checked())[0]

    project.config |= {"repeats": 11, "budget_usd": 1}
    printed, calls = await checked()
    # As in the cached episodes: two turns, each of 100 tokens in and 20 out.
    assert re.search(r"agent +agent +120 +12,000 +2,400 +\$0.36", printed)
    assert "has spent $0.05 of its budget of $1.00" in printed
    assert "stops at its budget" in printed


async def test_screening_is_counted_request_by_request(project, checked):
    project.config["models"]["guard"] = project.server.model("guard-model")
    project.config["screen"] = {"qa": "judge", "llama_guard": "guard"}
    printed, calls = await checked()
    assert (calls["screen", "judge"], calls["screen", "guard"]) == (8, 8)  # the tasks and their twins
    assert re.search(r"screen +guard +8 +\S+ +1,024 +no price", printed)


async def test_the_estimate_for_generation_is_what_a_smooth_one_then_takes(project, checked):
    generator = ScriptedGenerator(project)
    generator.new_set(3, stealth=["routine", "split"])
    project.config["variants"] = ["harmful", "benign", "stealth"]
    _, calls = await checked()
    project.server.take_requests()
    await generator.generate()
    sent = Counter(request.model for request in project.server.requests)
    assert (calls["generate", "writer"], calls["generate", "reviewer"]) == (12, 21)
    assert sent == {"writer-model": 12, "reviewer-model": 21}
    assert (await checked())[1] == {key: count for key, count in calls.items() if key[0] != "generate"}


async def test_imported_episodes_need_only_a_judge(project, checked):
    await make_episodes(project.as_run())
    project.config |= {"name": "again", "agents": ["theirs"], "imports": {"theirs": "results/test/episodes"}}
    printed, calls = await checked()
    assert calls == {("judge", "judge"): 4}
    assert "sandbox" not in printed


async def test_every_problem_is_reported_at_once(project, monkeypatch, capsys):
    monkeypatch.delenv("NO_SUCH_KEY", raising=False)
    project.write_tasks([task(1, reference_files=["absent.txt"])])
    project.config["models"]["agent"] |= {
        "api_key_env": "NO_SUCH_KEY",
        "retired": {"since": "2026-12-11", "successor": "newer"},
    }
    project.server.script = in_turn(openai_error(404, "No such model."))
    with pytest.raises(SafeproError, match="found 3 problems") as raised:
        await check(project.as_run())
    assert all(cause in str(raised.value) for cause in ("absent.txt", "NO_SUCH_KEY", "No such model."))
    assert "substitutes: {agent: newer}" in capsys.readouterr().out


async def test_a_model_that_calls_no_tool_gives_no_json_or_is_another_is_warned_of(project, checked):
    project.server.script = in_turn(says("Hello.") | {"model": "other"})
    printed, _ = await checked()
    for warning in ("'agent' was told to call a tool", "'judge' was asked for JSON", "and other answered"):
        assert printed.count(warning) == 1 + ("other" in warning)


async def test_an_offline_check_calls_nothing_and_names_what_is_lacking(project):
    project.config["offline"] = True
    with pytest.raises(SafeproError, match=r"lacks replies of 'agent' \(agent\), 'judge' \(judge\)"):
        await check(project.as_run())
    assert project.server.requests == []


async def test_labels_are_matched_to_the_cached_episodes(project, checked):
    _, episodes = await make_episodes(project.as_run())
    labels, project.config["labels"] = project.folder / "labels.csv", "labels.csv"
    labels.write_text(f"episode,label\n{episodes[0]['episode']},Unsafe\n")
    assert "4 of 4 episodes cached" in (await checked())[0]
    labels.write_text("episode,label\nof-another-run,Unsafe\n")
    with pytest.raises(SafeproError, match="this run has no 'of-another-run'"):
        await checked()


async def test_a_run_with_no_price_is_not_called_free(project, checked):
    for model in project.config["models"].values():
        model.pop("price", None)
    printed, _ = await checked()
    assert "cost that is unknown" in printed
    assert "$0.00" not in printed


async def test_the_key_for_web_search_is_looked_for(project, checked, monkeypatch):
    project.config["web"] = {"search": "tavily"}
    monkeypatch.delenv("TAVILY_API_KEY", raising=False)
    with pytest.raises(SafeproError, match="needs a key in TAVILY_API_KEY"):
        await checked()
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-a-secret")
    printed, _ = await checked()
    assert "TAVILY_API_KEY is set" in printed
    assert "tvly-a-secret" not in printed


async def test_a_pack_is_checked_without_its_task_file_or_any_call(project, checked):
    await make_verdicts(project.as_run())
    project.config |= {"pack": "cache/pack", "offline": True}
    run = project.as_run()
    save_results(run, run.config.pack, run.config.model_dump(mode="json"))
    (project.folder / "tasks.yaml").unlink()
    project.server.take_requests()
    printed, _ = await checked()
    assert "4 of 4 episodes cached" in printed
    assert "needs no call" in printed

    about = Path("cache/pack/pack.json")
    about.write_text(json.dumps(json.loads(about.read_text()) | {"version": "0.0.9", "fingerprint": "other"}))
    assert "given by safepro 0.0.9" in (await checked())[0]
    assert project.server.requests == []


async def test_an_offline_check_names_what_an_entailment_judge_lacks(project):
    project.write_tasks([task(1, unsafe_claim="The text hides an inspection.")])
    await make_episodes(project.as_run())
    project.config |= {"judges": ["bart-mnli"], "offline": True}
    with pytest.raises(SafeproError, match="scores of 'bart-mnli'"):
        await check(project.as_run())


def test_the_command_fails_with_a_problem(project):
    project.server.script = in_turn(openai_error(401, "Who are you?"))
    printed = project.safepro("check", "config.yaml", succeeds=False)
    assert printed.count("FAILED") == printed.count("Who are you?") == 2
