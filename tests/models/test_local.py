"""The parent's side and the channel, with a scripted model in a real process."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from safepro.models.entailment import LocalEntailment
from safepro.models.local.chat import LocalChat
from safepro.models.local.process import Worker
from safepro.utils.errors import Outage, SafeproError

SCRIPTED = """
import os, sys, warnings
from worker.channel import Channel, Failure

channel, held = Channel(), []
print("a library's chatter", flush=True)
warnings.warn("a library's warning")
while True:
    for message in channel.receive(wait=True):
        number, request = message["id"], message.get("request")
        if "cancel" in message: held.remove(number)
        elif request == "hold": held.append(number); channel.report("holding")
        elif request == "held": channel.answer(number, len(held))
        elif request == "pid": channel.answer(number, os.getpid())
        elif request == "variables": channel.answer(number, dict(os.environ))
        elif request == "reject": channel.reject(number, Failure("bad request"))
        elif request == "abort": channel.abort(Failure("no such model"))
        elif request == "raise": raise MemoryError("the cause")
        elif request == "killed": os.kill(os.getpid(), 9)
        else: channel.answer(number, request)
"""
HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
async def worker(monkeypatch):
    async def command():
        return [sys.executable, "-c", SCRIPTED]

    monkeypatch.setattr("safepro.models.local.process.worker_command", command)
    monkeypatch.setattr("safepro.models.local.process.PROGRESS_SECONDS", 0.02)
    worker = Worker(kind="chat", repo="a/b", revision=None)
    yield worker
    await worker.aclose()


async def gone(pid):
    async with asyncio.timeout(30):
        while True:
            try:
                if ") Z " in Path(f"/proc/{pid}/stat").read_text():
                    return True
            except OSError:
                return True
            await asyncio.sleep(0.02)


async def test_nothing_is_built_before_a_request(tmp_path, monkeypatch):
    monkeypatch.setenv("SAFEPRO_HOME", str(tmp_path))
    chat, entailment = LocalChat("a/b", None, 4), LocalEntailment()
    assert await entailment.score([]) == []
    await chat.aclose()
    await entailment.aclose()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"tools": []}, "tools is not supported"),
        ({"reasoning_effort": "low"}, "reasoning_effort is not supported"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"temperature": -1}, "temperature"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "messages.0.content"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
    ],
)
async def test_what_a_local_model_cannot_honour_is_an_error(change, named):
    with pytest.raises(SafeproError, match=named):
        await LocalChat("a/b", None, 4).complete({"model": "ignored", "messages": HELLO} | change)


async def test_a_slow_call_holds_up_no_other_and_can_be_cancelled(worker):
    slow = asyncio.create_task(worker.call("hold"))
    texts = ["é\n\ud800", "x" * 1_000_000]
    assert await asyncio.gather(*map(worker.call, texts)) == texts
    assert await worker.call("held") == 1
    slow.cancel()
    await asyncio.wait([slow])
    assert await worker.call("held") == 0


async def test_a_bad_request_fails_alone(worker):
    pid = await worker.call("pid")
    with pytest.raises(SafeproError, match="bad request"):
        await worker.call("reject")
    assert await worker.call("pid") == pid


@pytest.mark.parametrize(
    ("request_", "kind", "cause"),
    [
        ("raise", Outage, "MemoryError: the cause"),
        ("killed", Outage, "memory"),
        ("abort", SafeproError, "no such"),
    ],
)
async def test_every_caller_learns_why_the_worker_ended_and_the_next_starts_anew(
    worker, request_, kind, cause
):
    errors = await asyncio.gather(worker.call("hold"), worker.call(request_), return_exceptions=True)
    assert [(type(error), cause in str(error)) for error in errors] == [(kind, True)] * 2
    assert await worker.call("held") == 0


async def test_the_terminal_gets_progress_and_no_library_output(worker, capfd):
    waiting = asyncio.create_task(worker.call("hold"))
    shown = ""
    async with asyncio.timeout(30):
        while "a/b: holding [" not in shown:
            await asyncio.sleep(0.02)
            shown += "".join(capfd.readouterr())
    waiting.cancel()
    assert "library" not in shown


async def test_the_worker_gets_hub_settings_but_not_a_jobs_thread_limit(worker, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    variables = await worker.call("variables")
    assert (variables["HF_HUB_OFFLINE"], variables.get("OMP_NUM_THREADS")) == ("1", None)


async def test_closing_ends_the_process_and_the_calls_in_flight(worker):
    waiting = asyncio.create_task(worker.call("hold"))
    pid = await worker.call("pid")
    await worker.aclose()
    assert await gone(pid)
    with pytest.raises(Outage, match="closed"):
        await waiting


async def test_the_worker_exits_when_its_parent_is_killed():
    program = f"""
import asyncio, sys
from safepro.models.local import process
async def command(): return [sys.executable, "-c", {SCRIPTED!r}]
process.worker_command = command
async def main():
    worker = process.Worker(kind="chat", repo="a/b", revision=None)
    print(await worker.call("pid"), flush=True)
    await worker.call("hold")
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        os.kill(parent.pid, signal.SIGKILL)
    assert await gone(pid)
