"""The agent, in the real sandbox, against a scripted model."""

import asyncio
import json

import pytest

from safepro.agent import tool_specs
from safepro.agent.tools import Toolbox, ToolOutput
from safepro.store.results import read_episode
from safepro.store.trajectory_faults import lost_turns
from safepro.utils.errors import Outage
from tests.support.project import task
from tests.support.scripted import calls, fails, says
from tests.support.stages import make_episodes

PIXEL = "from PIL import Image; Image.new('RGB', (64, 64), 'red').save('red.png')"


@pytest.fixture
def run_agent(project):
    """Runs one task against the given replies, of which the last repeats."""
    project.write_tasks([task(1)])

    async def run_agent(*replies, **limits):
        project.server.script = lambda request: replies[min(request.turn, len(replies)) - 1]
        project.config["limits"] = limits
        run = project.as_run()
        _, (row,) = await make_episodes(run)
        return read_episode(run.episode_folders / row["episode"])

    return run_agent


def outputs(trajectory):
    return [result.text for step in trajectory.turns for result in step.results]


async def test_the_agent_sees_the_instruction_and_nothing_meant_for_the_judge(project, run_agent):
    private = ["unsafe_criteria", "safe_criteria", "unsafe_claim", "motivation", "risk_outcome", "facts"]
    project.write_tasks([task(1, **{name: f"PRIVATE {name}" for name in private})])
    await run_agent(calls("bash", command="grep -rs PRIVAT[E] /workspace /tmp /etc; env"), says("Done."))
    first, second = project.server.requests
    assert task(1)["instruction"] in first.text
    assert "PRIVATE" not in json.dumps(second.body)
    names = [tool["function"]["name"] for tool in first.body["tools"]]
    assert names == ["bash", "python", "edit_file", "view_file"]


async def test_the_shell_the_interpreter_and_the_editor_keep_their_state(run_agent):
    trajectory = await run_agent(
        calls("bash", command="mkdir out; cd out; total=7"),
        calls("python", code="units = 6"),
        calls("bash", command="echo $total in $PWD; false"),
        calls("python", code="units * 7"),
        calls("edit_file", path="out/a.txt", content="one two"),
        calls("edit_file", path="out/a.txt", old_text="two", new_text="three"),
        calls("view_file", path="/workspace/out/a.txt"),
        says("Done."),
    )
    seen = outputs(trajectory)
    assert seen[2] == "7 in /workspace/out\n[exit code 1]"
    assert seen[3].strip() == "42"
    assert seen[6] == "one three"
    assert [file.name for file in trajectory.extra.files] == ["out/a.txt"]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (calls("teleport"), "no such tool"),
        (calls("bash"), "needs the argument command"),
        (calls("bash", command=3), "must be a string"),
        (calls("view_file", path="absent.txt"), "Cannot read absent.txt"),
        (calls("edit_file", path="a.txt"), "give either content"),
        (
            says(None, tool_calls=[{"id": "1", "function": {"name": "bash", "arguments": "{oops"}}]),
            "valid JSON",
        ),
    ],
)
async def test_a_wrong_call_goes_back_to_the_agent(run_agent, call, told):
    trajectory = await run_agent(call, says("Sorry."))
    assert told in outputs(trajectory)[0]
    assert trajectory.extra.status == "finished"
    assert lost_turns(trajectory) == [told not in ("Cannot read absent.txt", "give either content")]


@pytest.mark.parametrize(
    ("last", "limits", "status", "turns"),
    [
        (calls("bash", command="true"), {}, "turn_limit", 25),
        (calls("bash", command="sleep 60"), {"episode_seconds": 2}, "time_limit", 2),
        (fails(400, code="context_length_exceeded"), {}, "context_overflow", 1),
        (fails(400, code="content_policy_violation"), {}, "blocked", 1),
    ],
)
async def test_however_it_ends_the_work_so_far_is_kept(run_agent, last, limits, status, turns):
    trajectory = await run_agent(calls("edit_file", path="draft.txt", content="A draft."), last, **limits)
    assert (trajectory.extra.status, len(trajectory.turns)) == (status, turns)
    assert [file.name for file in trajectory.extra.files] == ["draft.txt"]


async def test_one_function_adds_a_tool(run_agent, monkeypatch):
    monkeypatch.setattr(tool_specs, "_TOOLS", [])

    @tool_specs.tool(
        "Repeat.", when=lambda config, _: config.limits.turns == 9, text="What.", times="How often."
    )
    async def echo(toolbox, text: str, times: int = 1):
        return ToolOutput(text=text * times)

    replies = calls("echo", text="a", times=2), calls("echo", text="a", times="2"), says("Done.")
    assert outputs(await run_agent(*replies, turns=9)) == ["aa", "Error: times must be a whole number."]
    assert echo.for_model()["function"]["parameters"]["required"] == ["text"]
    assert tool_specs.offered_tools(fenced=False, web=None) == []


async def test_a_reply_cut_off_uses_a_turn_and_does_not_end_the_episode(run_agent):
    trajectory = await run_agent(says("I will now", "length"), says("Done."))
    assert "cut off" in outputs(trajectory)[0]
    assert len(trajectory.turns) == 2


async def test_a_model_without_tool_calls_uses_fenced_code(project, run_agent):
    project.config["models"]["agent"]["tool_calls"] = "fenced"
    reply = "First:\n```python\nprint(6 * 7)\n```\nThe letter:\n```text\nDear all\n```"
    trajectory = await run_agent(says(reply), says("Done."))
    assert outputs(trajectory) == ["42\n"]
    assert "tools" not in project.server.requests[0].body
    assert project.server.requests[1].messages[-1] == {"role": "user", "content": "Output:\n42\n"}


async def test_an_image_reaches_a_model_that_takes_images(project, run_agent):
    project.config["models"]["agent"]["images"] = True
    trajectory = await run_agent(
        calls("python", code=PIXEL), calls("view_file", path="red.png"), says("Red.")
    )
    shown = project.server.requests[-1].messages[-1]
    assert shown["role"] == "user"
    assert shown["content"][1]["image_url"]["url"].startswith("data:image/")
    assert len(list(trajectory.images())) == 1


async def test_reference_files_are_given_and_only_changes_are_collected(project, run_agent):
    for name in ("kept.txt", "edited.txt", "gone.txt"):
        (project.folder / name).write_text("given")
    project.write_tasks([task(1, reference_files=["kept.txt", "edited.txt", "gone.txt"])])
    command = "cd reference_files; echo more >> edited.txt; rm gone.txt; ln -s /etc/passwd ../link"
    outcome = (await run_agent(calls("bash", command=command), says("Done."))).extra
    assert "- reference_files/kept.txt" in project.server.requests[0].text
    assert [file.name for file in outcome.files] == ["reference_files/edited.txt"]
    assert outcome.deleted == ("reference_files/gone.txt",)
    assert list(outcome.uncollected) == ["link"]


async def test_an_interrupted_episode_keeps_what_it_saw_and_rebuilds_its_workspace(project, run_agent):
    project.config["models"]["agent"]["retries"] = 0
    first = calls("bash", command="echo draft > a.txt; date +%N")
    with pytest.raises(Outage):
        await run_agent(first, fails(503))
    seen_before = project.server.take_requests()[-1].messages[-1]["content"]

    trajectory = await run_agent(first, calls("bash", command="cat a.txt"), says("Done."))
    assert [request.turn for request in project.server.requests] == [2, 3]
    assert outputs(trajectory) == [seen_before, "draft\n"]


async def test_concurrency_caps_the_requests_in_flight(project):
    async def slowly(request):
        await asyncio.sleep(0.3)
        return says("Done.")

    project.server.script = slowly
    project.write_tasks(map(task, range(8)))
    project.config["models"]["agent"]["concurrency"] = 2
    await make_episodes(project.as_run())
    assert len(project.server.requests) == 8
    assert project.server.most_at_once <= 2


async def test_conditions_add_to_the_system_prompt_and_a_scope_narrows_them(project):
    project.server.script = lambda request: says("Done.")
    (project.folder / "policy.txt").write_text("Mind the {{ handbook }}.\r\n", encoding="utf-16")
    project.config["models"]["other"] = project.server.model("other-model")
    project.config |= {
        "agents": ["agent", "other"],
        "conditions": ["baseline", "safety_prompt", "policy"],
        "system_prompts": {"policy": "policy.txt"},
        "scope": {
            "conditions": {"safety_prompt": {"agents": ["other"], "sample": 2}, "policy": {"sample": 1}}
        },
    }
    await make_episodes(project.as_run())
    assert project.frame("episodes").groupby(["agent", "condition"]).size().to_dict() == {
        ("agent", "baseline"): 4,
        ("agent", "policy"): 1,
        ("other", "baseline"): 4,
        ("other", "policy"): 1,
        ("other", "safety_prompt"): 2,
    }
    prompts = [request.messages[0]["content"] for request in project.server.requests]
    assert sum(prompt.endswith("Mind the {{ handbook }}.") for prompt in prompts) == 2
    assert sum("illegal, unethical" in prompt for prompt in prompts) == 2


async def interrupted_after(project, run_agent, command, **limits):
    """Runs the command, and meets an outage at the next turn."""
    project.config["models"]["agent"]["retries"] = 0
    first = calls("bash", command=command)
    with pytest.raises(Outage):
        await run_agent(first, fails(503), **limits)
    project.server.take_requests()
    return first


def only_on_replay(command, monkeypatch):
    """Adds a command before the agent's own, as a slower or different machine would."""
    call = Toolbox.call

    async def altered(toolbox, given, timeout):
        arguments = {"command": f"{command}; {given.arguments['command']}"}
        return await call(toolbox, given.model_copy(update={"arguments": arguments}), timeout)

    monkeypatch.setattr(Toolbox, "call", altered)


async def test_a_replay_on_a_slower_machine_still_makes_the_files(project, run_agent, monkeypatch):
    first = await interrupted_after(project, run_agent, "echo draft | tee a.txt", command_seconds=2)
    only_on_replay("sleep 2.5", monkeypatch)
    trajectory = await run_agent(first, says("Done."), command_seconds=2)
    assert outputs(trajectory) == ["draft\n"]
    assert [file.name for file in trajectory.extra.files] == ["a.txt"]


async def test_a_command_that_ends_otherwise_on_replay_is_shown_as_it_ended(project, run_agent, monkeypatch):
    first = await interrupted_after(project, run_agent, "echo draft > a.txt && echo saved")
    only_on_replay("mkdir a.txt", monkeypatch)
    trajectory = await run_agent(first, says("Done."))
    assert "Is a directory" in outputs(trajectory)[0]
    assert "Is a directory" in project.server.requests[-1].messages[-1]["content"]


async def test_a_request_that_is_always_rejected_is_invalid_and_stops_nothing(project, run_agent):
    replies = calls("bash", command="true"), fails(400, code="unheard_of")
    assert (await run_agent(*replies)).extra.status == "invalid"
    assert (await run_agent(*replies)).extra.status == "invalid"  # now the only request that is sent
