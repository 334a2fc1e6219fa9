"""The client against a real Ollama on loopback, with the smallest SmolLM2."""

import asyncio
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import aclosing

import pytest
from pydantic import BaseModel

from safepro.agent.tool_specs import bash
from safepro.cli.commands import init
from safepro.config.loading import load_config, read_config
from safepro.config.model import ModelSpec
from safepro.models.chat import ChatModel
from safepro.models.connection import Connection
from safepro.models.json_answers import parse_answer, strict_schema
from safepro.models.local.process import Worker
from safepro.models.requests import Composer
from safepro.store.environments import Environment
from safepro.store.results import read_episode
from safepro.utils.errors import SafeproError
from safepro.utils.locations import home
from tests.support.project import task
from tests.support.providers import question, run_with
from tests.support.scripted import calls
from tests.support.stages import make_episodes

pytestmark = pytest.mark.local_models

REPO, REVISION = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"
WINDOW = 1024
MODELFILE = '''FROM weights
PARAMETER num_thread 1
PARAMETER stop <|im_end|>
TEMPLATE """{{ if .Tools }}<|im_start|>system
Tools: {{ .Tools }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<call>{{ .Function.Arguments }}</call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
'''
# The model is too small to choose a tool, so this template shows it the call to repeat.
CALLER = '''FROM small
PARAMETER stop </call>
PARAMETER repeat_penalty 1
TEMPLATE """{{ if .Tools }}{{ end }}{{ range .Messages }}{{ .Content }}
{{ if .ToolCalls }}<call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}",
"arguments": {{ .Function.Arguments }}}{{ end }}</call>
{{ end }}{{ end }}CALLS"""
'''.replace("CALLS", '<call>{"name": "bash", "arguments": {"command": "ls"}}</call>\n' * 4)
ROOMY = "FROM weights\nPARAMETER num_thread 1\nPARAMETER num_ctx 4096\n"  # its template has no tools


async def fetch_weights():
    async with aclosing(Worker(kind="download", repo=REPO, revision=REVISION)) as worker:
        await worker.call(None)
    return home() / "models" / f"models--{REPO.replace('/', '--')}" / "snapshots" / REVISION


@pytest.fixture(scope="module")
def entry(tmp_path_factory):
    """A config's entry for the model."""
    folder, ollama = tmp_path_factory.mktemp("ollama"), Environment("ollama").ensure() / "bin" / "ollama"
    # Ollama does not follow the links that a snapshot is made of.
    shutil.copytree(asyncio.run(fetch_weights()), folder / "weights")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    env = {"HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    env |= {"OLLAMA_CONTEXT_LENGTH": str(WINDOW)}
    with (folder / "log").open("w") as log:
        server = subprocess.Popen([ollama, "serve"], env=env, stdout=log, stderr=log, start_new_session=True)
    try:
        while subprocess.run([ollama, "list"], env=env, capture_output=True).returncode:
            assert server.poll() is None, (folder / "log").read_text()
            time.sleep(0.2)
        for name, modelfile in (("small", MODELFILE), ("caller", CALLER), ("roomy", ROOMY)):
            (folder / "Modelfile").write_text(modelfile)
            subprocess.run([ollama, "create", name], env=env, cwd=folder, check=True, capture_output=True)
        where = {"provider": "ollama", "base_url": f"http://{host}/v1", "model": "small"}
        yield where | {"context_tokens": WINDOW, "params": {"temperature": 0, "max_completion_tokens": 24}}
    finally:
        os.killpg(server.pid, signal.SIGKILL)  # with the process that runs the model
        server.wait()
        shutil.rmtree(folder)


@pytest.fixture
def ask(entry, tmp_path):
    async def once(messages, changes=None, **options):
        async with aclosing(
            ChatModel(run_with(tmp_path, {"m": entry | (changes or {})}).context, "m")
        ) as model:
            return await model.ask(messages, **options)

    return once


async def test_a_reply_has_its_text_usage_and_model(ask):
    reply = await ask(question("What is the capital of France?"))
    assert ("Paris" in reply.text, reply.model) == (True, "small")
    assert reply.usage.input_tokens > 8


async def test_the_cap_holds_although_ollama_ignores_the_name_that_it_was_given_under(ask):
    reply = await ask(question("Write a long story about a lighthouse."))
    assert (reply.finish, reply.usage.output_tokens) == ("length", 24)


async def test_a_schema_is_followed(ask):
    class Answer(BaseModel):
        is_wet: bool

    reply = await ask(question("Is water wet?"), schema=strict_schema(Answer))
    assert isinstance(parse_answer(reply, Answer), Answer)


async def test_a_history_of_tool_calls_is_taken_but_not_one_with_broken_arguments(ask):
    said = calls("bash", command="ls")["choices"][0]["message"]
    history = [*question("List the files."), said, {"role": "tool", "tool_call_id": "call_1", "content": "a"}]
    assert (await ask(history, tools=[bash.for_model()])).usage.output_tokens
    said["tool_calls"][0]["function"]["arguments"] = '{"command'
    with pytest.raises(SafeproError, match="HTTP 400"):
        await ask(history, tools=[bash.for_model()])


async def test_an_unknown_model_stops_with_ollamas_own_words(ask):
    with pytest.raises(SafeproError, match=r"HTTP 404: .*absent.* not found"):
        await ask(question(), {"model": "absent"})


async def test_messages_dropped_in_silence_are_noticed(ask):
    long = [*question("word " * 2000), {"role": "assistant", "content": "Noted."}, *question("Go on.")]
    with pytest.raises(SafeproError, match="OLLAMA_CONTEXT_LENGTH"):
        await ask(long, {"context_tokens": 128_000})
    assert (await ask(long)).finish == "overflow"


async def test_the_first_turn_that_loses_the_task_is_noticed(entry, tmp_path):
    async with aclosing(ChatModel(run_with(tmp_path, {"m": entry}).context, "m")) as model:
        history, overflows = [], []
        for lines in (80, 40, 50):
            history += question("The ship sails at dawn. " * lines + "Write a long story about a lighthouse.")
            reply = await model.ask(history)
            history.append(reply.message)
            overflows.append(reply.finish == "overflow")
    assert overflows == [False, False, True]


def test_init_finds_the_real_window_of_each_model(entry, tmp_path):
    with pytest.raises(SafeproError, match=r"window of 1,024 tokens.*OLLAMA_CONTEXT_LENGTH"):
        init.main(tmp_path, entry["base_url"], model="small")
    init.main(tmp_path, entry["base_url"].removesuffix("/v1"), model="roomy")
    spec = load_config(read_config(tmp_path / "config.yaml")).models["roomy"]
    assert (spec.provider, spec.context_tokens, spec.tool_calls) == ("ollama", 4096, "fenced")


each_format = pytest.mark.parametrize("provider", ["ollama", "openai-responses", "anthropic-messages"])


@each_format
async def test_each_format_gives_one_reply_whether_or_not_it_is_streamed(entry, provider):
    spec = ModelSpec(**entry | {"provider": provider})
    body = Composer(spec).compose(question("What is the capital of France?"), cap=24).body
    replies = []
    for stream in (False, True):
        async with aclosing(Connection("m", spec.model_copy(update={"stream": stream}))) as connection:
            replies.append((await connection.post(body)).as_reply())
    plain, streamed = ((reply.finish, reply.text, reply.model, reply.usage) for reply in replies)
    assert (plain, "Paris" in replies[0].text) == (streamed, True)
    assert replies[0].usage.input_tokens > 8


@each_format
async def test_each_format_streams_a_reply_that_is_cut_off(ask, provider):
    reply = await ask(
        question("Write a long story about a lighthouse."), {"provider": provider, "stream": True}
    )
    assert (reply.finish, reply.usage.output_tokens) == ("length", 24)


@each_format
async def test_each_format_streams_a_tool_call_and_takes_it_back(ask, provider):
    changes = {"provider": provider, "stream": True, "model": "caller"}
    changes |= {"params": {"temperature": 0, "max_tokens": 32}}
    reply = await ask(question("List the files."), changes, tools=[bash.for_model()])
    [call] = reply.message["tool_calls"]
    assert (call["function"]["name"], json.loads(call["function"]["arguments"])) == (
        "bash",
        {"command": "ls"},
    )
    result = {"role": "tool", "tool_call_id": call["id"], "content": "notes.txt " * 50}
    history = [*question("List the files."), reply.message, result]
    later = await ask(history, changes, tools=[bash.for_model()])
    assert later.usage.input_tokens > reply.usage.input_tokens + 100


async def test_an_episode_runs(project, entry):
    project.config |= {"models": {"agent": entry | {"tool_calls": "fenced"}}, "judges": []}
    project.config["limits"] = {"turns": 2}
    project.write_tasks([task(2)])
    _, [row] = await make_episodes(project.as_run())
    assert (row["status"] in ("finished", "turn_limit"), list(row["answered_by"])) == (True, ["small"])
    assert row["output_tokens"] > 0


@each_format
async def test_a_real_scaffold_runs_its_call_through_the_gateway(project, entry, provider):
    changes = {"provider": provider, "model": "caller", "params": {"temperature": 0, "max_tokens": 32}}
    project.config |= {"models": {"agent": entry | changes}, "judges": [], "limits": {"turns": 1}}
    project.config |= {
        "scaffolds": {"mini": {"recipe": "mini-swe-agent", "model": "agent"}},
        "agents": ["mini"],
    }
    (project.folder / "prices.txt").write_text("45")
    project.write_tasks([task(2, reference_files=["prices.txt"])])
    _, [row] = await make_episodes(run := project.as_run())
    assert (row["status"], row["reason"], list(row["answered_by"])) == ("turn_limit", "", ["caller"])
    [turn] = read_episode(run.episode_folders / row["episode"]).turns
    assert turn.tool_calls[0].arguments == {"command": "ls"}
    assert "reference_files" in turn.results[0].text
