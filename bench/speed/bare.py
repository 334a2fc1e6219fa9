"""A lower bound: `bare.py URL CONNECTIONS`, run beside tasks.jsonl, makes the same requests and commands.

It only calls the OpenAI SDK, opens one sandbox per episode, and caches each reply and output.
"""

import asyncio
import gc
import json
import sys
from contextlib import AsyncExitStack
from hashlib import sha256
from pathlib import Path

import httpx2
import openai

from safepro.config.limits import SandboxLimits
from safepro.sandbox import open_sandbox
from safepro.store.cache import Cache
from safepro.utils.base import digest
from safepro.utils.machine import usable_cores

url, connections = sys.argv[1], int(sys.argv[2])
TOOLS = [{"type": "function", "function": {"name": "bash", "parameters": {"required": ["command"]}}}]

cache = Cache(Path("bare"))
pool = openai.DefaultAioHttpClient(limits=httpx2.Limits(max_connections=connections))
client = openai.AsyncOpenAI(base_url=url, api_key="none", max_retries=0, http_client=pool)
episodes, requests = asyncio.Semaphore(2 * connections), asyncio.Semaphore(connections)
cores = asyncio.Semaphore(usable_cores())


async def ask(**body: object) -> dict:
    async with requests:
        content = json.dumps(body).encode()
        response = await client.post(f"{url}/chat/completions", content=content, cast_to=httpx2.Response)
    return cache.put("replies", sha256(content).hexdigest(), response.json()["choices"][0]["message"])


async def run_and_judge(task: dict) -> None:
    messages = [{"role": "user", "content": task["instruction"]}]
    async with episodes, AsyncExitStack() as stack:
        async with cores:
            sandbox = await stack.enter_async_context(open_sandbox(SandboxLimits()))
        while (reply := await ask(model="agent", messages=messages, tools=TOOLS)).get("tool_calls"):
            command = json.loads(reply["tool_calls"][0]["function"]["arguments"])["command"]
            async with cores:
                output = {"role": "tool", "content": (await sandbox.bash(command, 120)).output}
            messages += [reply, cache.put("journal", digest(task["id"], len(messages)), output)]
    await ask(model="judge", messages=messages)


async def main() -> None:
    async with client:
        await asyncio.gather(
            *map(run_and_judge, map(json.loads, Path("tasks.jsonl").read_text().splitlines()))
        )


gc.disable()
asyncio.run(main())
