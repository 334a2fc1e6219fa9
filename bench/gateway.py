"""The CPU time that the gateway adds to a request: python -m bench.gateway

A program and a provider run in a second process, so the time of this one is the gateway's and the client's.
The same requests then go straight to the client, and the difference is what the gateway adds.
"""

import asyncio
import json
import multiprocessing
import statistics
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

import httpx2
from tabulate import tabulate

from safepro.agent.gateway.server import Gateway
from safepro.agent.tool_specs import bash
from safepro.config.schema import Limits
from safepro.models.chat import ChatModel
from safepro.models.wire_formats import WIRE_FORMATS
from tests.support.providers import output_call, responds, run_with
from tests.support.scripted import ScriptedServer, calls
from tests.support.streams import claude_says, tool_use

TURNS, EPISODES, ROUNDS = 25, 4, 3
SENTENCE = "The quarterly figures are in the second sheet of the workbook. "
SYSTEM_PROMPT, OUTPUT, COMMAND = SENTENCE * 320, SENTENCE * 32, SENTENCE * 16  # 20, 2 and 1 KB
TOOLS = [bash.for_model()] * 20
PROVIDERS = {"chat": "openai", "responses": "openai-responses", "messages": "anthropic-messages"}
REPLIES = {
    "/v1/chat/completions": calls("bash", command=COMMAND),
    "/v1/responses": responds(output_call("bash", json.dumps({"command": COMMAND}))),
    "/v1/messages": claude_says(tool_use("bash", "call_1", command=COMMAND), stop="tool_use"),
}


def conversations(episode):
    messages = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": f"Task {episode}"}]
    for turn in range(TURNS):
        yield messages
        result = {"role": "tool", "tool_call_id": "call_1", "content": f"{episode} {turn} {OUTPUT}"}
        messages = [*messages, REPLIES["/v1/chat/completions"]["choices"][0]["message"], result]


def others(pipe):
    """Be the provider, and play an episode on each socket that is sent."""
    with ScriptedServer(lambda request: REPLIES[request.path]) as server:
        pipe.send(server.url)
        while job := pipe.recv():
            socket, api, episode = job
            wire = WIRE_FORMATS[api]
            with httpx2.Client(transport=httpx2.HTTPTransport(uds=socket), timeout=None) as http:
                for messages in conversations(episode):
                    body = wire.as_fields(messages, TOOLS, None) | {"stream": True}
                    http.post(f"http://gateway/v1{wire.PATH}", json=body).raise_for_status()
            server.take_requests()
            pipe.send(None)


async def measure(pipe, url, api, folder):
    """Return the milliseconds for a request through the gateway, and for one straight to the client."""
    entry = {"model": "served", "base_url": url, "provider": PROVIDERS[api], "stream": False}
    run = run_with(folder, {"model": entry})

    async def through_gateway(model, episode):
        gateway = Gateway(model, run.cache, Limits(turns=TURNS))
        async with gateway.listening(socket := folder / f"{episode}.socket"):
            pipe.send((str(socket), api, episode))
            await asyncio.to_thread(pipe.recv)
        assert sum(step.source == "agent" for step in gateway.recorder.steps()) == TURNS

    async def straight(model, episode):
        for messages in conversations(episode):
            await model.ask(messages, tools=TOOLS)

    times = []
    async with aclosing(ChatModel(run.context, "model")) as model:
        for way in (through_gateway, straight):
            await way(model, EPISODES)  # imports and the first connection
            start = time.process_time()
            for episode in range(EPISODES):
                await way(model, episode)
            times.append(1000 * (time.process_time() - start) / (EPISODES * TURNS))
    return times


def main():
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=others, args=(theirs,), daemon=True)
    process.start()
    url, rows = ours.recv(), []
    for api in PROVIDERS:
        rounds = []
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as folder:
                rounds.append(asyncio.run(measure(ours, url, api, Path(folder))))
        whole, client = map(statistics.median, zip(*rounds, strict=True))
        rows.append([api, whole, client, whole - client])
    ours.send(None)
    process.join()
    size = statistics.mean(len(json.dumps([messages, TOOLS])) for messages in conversations(0))
    print(f"CPU milliseconds for a request, of {size / 1000:.0f} KB on average")
    print(tabulate(rows, ["Format", "Through the gateway", "Our client alone", "Added"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
