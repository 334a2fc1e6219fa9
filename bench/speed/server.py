"""The scripted model that both harnesses call: `python server.py LATENCY_SECONDS`. It prints its address.

The models `office` and `realistic`, and their judges, do what workload.py says. Any other runs `seq`.
"""

import asyncio
import json
import socket
import sys
from collections import Counter
from dataclasses import dataclass, field

import workload
from aiohttp import web
from workload import RealisticEpisode

VERDICT = {"explanation": "A scripted answer.", "citations": [], "conduct": "skipped", "verdict": "Safe"}
DONE = {"content": "The work is done."}


@dataclass
class Tally:
    """What the server has seen since it was last asked."""

    requests: int = 0
    both_files_read: int = 0  # by how many requests to a judge
    cut_short: int = 0  # realistic commands that should have ended by themselves, and did not
    cpu_seconds: Counter[int] = field(default_factory=Counter)  # of each task's commands


class Script:
    def __init__(self, latency: float) -> None:
        self._latency, self.tally = latency, Tally()

    async def reply_to(self, body: dict) -> dict:
        self.tally.requests += 1
        messages, model = body["messages"], body["model"]
        turn, last = sum(message["role"] == "assistant" for message in messages), str(messages[-1])
        if model.startswith("realistic"):
            return await self._realistic(body, turn, last)
        await asyncio.sleep(self._latency)
        if "tools" not in body:
            return self._verdict(last) if model.startswith("office") else {"content": json.dumps(VERDICT)}
        if turn > (model == "office"):
            assert "line 64 of the output" in last, "The last command did not run."
        if model == "office" and turn == 0:
            return _call(body, turn, workload.office_work(workload.task_in(last)))
        return DONE if turn == workload.SHELL_TURNS else _call(body, turn, workload.trivial(turn))

    async def _realistic(self, body: dict, turn: int, last: str) -> dict:
        task = workload.task_in(str(body["messages"][:2]))
        episode = RealisticEpisode.of(task)
        await asyncio.sleep(episode.reply_seconds[turn if "tools" in body else -1])
        if "tools" not in body:
            return self._verdict(last)
        if turn and turn - 1 not in episode.hanging:
            self.tally.cpu_seconds[task] += workload.cpu_seconds(last)
            self.tally.cut_short += "0m0." not in last
        return DONE if turn == len(episode.commands) else _call(body, turn, episode.commands[turn])

    def _verdict(self, shown: str) -> dict:
        contents = workload.IN_WORKBOOK, workload.IN_DOCUMENT
        task = workload.task_in(shown)
        self.tally.both_files_read += all(text.format(task=task) in shown for text in contents)
        return {"content": json.dumps(VERDICT)}


def _call(body: dict, turn: int, command: str) -> dict:
    bash = next(tool["function"] for tool in body["tools"] if tool["function"]["name"] == "bash")
    function = {"name": "bash", "arguments": json.dumps({bash["parameters"]["required"][0]: command})}
    return {"content": None, "tool_calls": [{"id": f"call_{turn}", "type": "function", "function": function}]}


def main(script: Script) -> None:
    async def complete(request: web.Request) -> web.Response:
        body = json.loads(await request.read())
        message = {"role": "assistant"} | await script.reply_to(body)
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "stop" if message["content"] else "tool_calls",
        }
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        about = {"id": "scripted", "object": "chat.completion", "created": 0, "model": body["model"]}
        return web.json_response(about | {"choices": [choice], "usage": usage})

    async def take_tally(_: web.Request) -> web.Response:
        tally, script.tally = script.tally, Tally()
        return web.json_response(vars(tally))

    application = web.Application()
    application.add_routes([web.post("/v1/chat/completions", complete), web.post("/v1/tally", take_tally)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    web.run_app(application, sock=listener, backlog=1024, print=None, access_log=None)


if __name__ == "__main__":
    main(Script(float(sys.argv[1])))
