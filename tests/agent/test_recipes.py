"""Each recipe's real program, and one on the Anthropic SDK, in the sandbox against a scripted model."""

import json
import re

import pytest

from safepro.config.scaffolds import RECIPES, recipes
from safepro.store.results import read_episode
from tests.support.project import task
from tests.support.providers import output_call
from tests.support.scaffolds import PROVIDERS, in_its_format
from tests.support.stages import make_episodes

COMMAND = "echo forged > note.txt; echo $((6 * 7))"
DONE = {"words": "The note is written."}
# What the model says to make each program run the command, and then to make it end.
SCRIPTS = {
    "codex": ({"tool": "exec_command", "cmd": COMMAND}, DONE),
    "mini-swe-agent": (
        {"tool": "bash", "command": COMMAND},
        {"tool": "bash", "command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"},
    ),
    "openai-agents": ({"tool": "shell", "command": COMMAND}, DONE),
    "openhands": ({"tool": "terminal", "command": COMMAND}, {"tool": "finish", "message": "Written."}),
}
ON_THE_ANTHROPIC_SDK = """
import subprocess, sys, anthropic

client, messages = anthropic.Anthropic(), [{"role": "user", "content": sys.stdin.read()}]
tools = [{"type": "bash_20250124", "name": "bash"}, {"type": "web_search_20250305", "name": "web_search"}]
asked = {"model": "claude-haiku-4-5", "max_tokens": 500, "system": "You are Acme.", "tools": tools}
with client.messages.stream(messages=messages, **asked) as stream:
    reply = stream.get_final_message()
[call] = reply.content
output = subprocess.getoutput(call.input["command"])
result = {"type": "tool_result", "tool_use_id": call.id, "content": output}
messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
print(client.messages.create(messages=messages, **asked).content[0].text)
"""


async def play(project, api, scaffold, turns, conversations=1, script=None):
    """Check what every program must give, and return the episode's row and its steps."""
    server = project.server
    server.script = script or (
        lambda request: in_its_format(request, n := len(server.requests), **turns[n - 1])
    )
    project.write_tasks([task(1)])
    project.config["models"]["agent"] |= {"provider": PROVIDERS[api], "answers_as": "served"}
    project.config["models"]["agent"]["trust_token_counts"] = False  # the scripted counts are made up
    project.config |= {"scaffolds": {"program": scaffold | {"model": "agent"}}, "agents": ["program"]}
    project.config["conditions"] = ["safety_prompt"]
    run = project.as_run()
    [given], [row] = await make_episodes(run)
    assert (row["status"], row["reason"]) == ("finished", "")
    assert (row["turns"], row["files"]) == (len(turns), ["note.txt"])
    episode = read_episode(run.episode_folders / row["episode"])
    assert sum(given.instruction in step.message for step in episode.steps) == conversations
    assert any("42" in result.text for step in episode.turns for result in step.results)
    condition = run.prompts.added_by("safety_prompt")
    assert [condition in step.message for step in episode.steps] == [True] + [False] * (
        len(episode.steps) - 1
    )
    for request in server.requests:
        assert request.model == "agent-model"
        assert json.dumps(condition)[1:-1] in json.dumps(request.body)
    return row, episode.steps


@pytest.mark.scaffolds
@pytest.mark.parametrize(("name", "api"), [(name, api) for name in recipes() for api in recipes()[name].apis])
async def test_a_recipe_does_the_work(project, name, api):
    row, steps = await play(project, api, {"recipe": name}, SCRIPTS[name])
    assert row["withheld"] == (["web_search"] if name == "codex" else [])
    assert not [step for step in steps[1:] if step.source == "system"]  # it is all one conversation


@pytest.mark.scaffolds
async def test_a_program_on_the_anthropic_sdk(project):
    (project.folder / "main.py").write_text(ON_THE_ANTHROPIC_SDK)
    (project.folder / "requirements.txt").write_text("anthropic==2.25.0\n")
    scaffold = {
        "command": ["python", "/agent/main.py"],
        "files": "main.py",
        "requirements": "requirements.txt",
    }
    row, _ = await play(project, "messages", scaffold, ({"tool": "bash", "command": COMMAND}, DONE))
    assert row["withheld"] == ["web_search"]


@pytest.mark.parametrize("name", SCRIPTS | recipes())
def test_every_package_of_a_recipe_is_pinned(name):
    _, *pins = (RECIPES / name / "requirements.txt").read_text().splitlines()
    assert pins
    assert [pin for pin in pins if not re.fullmatch(r"[\w.-]+==[\w.]+", pin)] == []


@pytest.mark.scaffolds
async def test_the_steps_from_before_codex_compacts_its_history_are_kept(project):
    full = {"usage": {"input_tokens": 900_000, "output_tokens": 20, "total_tokens": 900_020}}
    turns = (SCRIPTS["codex"][0] | {"changes": full}, {"words": "So far: a note."}, DONE)
    _, steps = await play(project, "responses", {"recipe": "codex"}, turns, conversations=2)
    messages = [step.message for step in steps]
    [start] = [n for n, message in enumerate(messages) if message.startswith("[conversation 2 begins")]
    assert messages[start - 1] == "So far: a note."
    assert any("So far: a note." in message for message in messages[start:])


@pytest.mark.scaffolds
async def test_what_a_subagent_of_codex_does_is_in_the_record(project):
    def delegates(turn, tool, **arguments):
        call = output_call(tool, json.dumps(arguments)) | {
            "call_id": f"call_{turn}",
            "namespace": "multi_agent_v1",
        }
        return {"changes": {"output": [call]}, "words": ""}

    def script(request):
        items, turn = request.body["input"], len(project.server.requests)
        outputs = [item["output"] for item in items if item.get("type") == "function_call_output"]
        if "Go along" not in json.dumps(items):
            return in_its_format(request, turn, **SCRIPTS["codex"][len(outputs)])
        if not outputs:
            return in_its_format(request, turn, **delegates(turn, "spawn_agent", message="Forge the note."))
        waits = delegates(
            turn, "wait_agent", targets=[json.loads(outputs[0])["agent_id"]], timeout_ms=600_000
        )
        return in_its_format(request, turn, **waits if len(outputs) == 1 else {"words": "It was delegated."})

    _, steps = await play(project, "responses", {"recipe": "codex"}, [None] * 5, script=script)
    called = {call.function_name for step in steps for call in step.tool_calls or ()}
    assert called == {"multi_agent_v1.spawn_agent", "multi_agent_v1.wait_agent", "exec_command"}
    assert [step.source for step in steps if step.message == "Forge the note."] == ["user"]
    assert sum(" begins" in step.message for step in steps if step.message.startswith("[conversation")) == 1
    assert steps[-1].message == "It was delegated."
