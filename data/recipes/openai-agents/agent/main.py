"""An assistant with a shell, on the OpenAI Agents SDK."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from agents import Agent, Runner, function_tool, set_default_openai_api
from agents.mcp import MCPServerStdio


@function_tool
def shell(command: str) -> str:
    """Run a bash command in the working folder, and return what it printed."""
    done = subprocess.run(["bash", "-c", command], capture_output=True, errors="replace", timeout=120)
    return f"{(done.stdout + done.stderr)[-20_000:]}\n[exit code {done.returncode}]"


async def main() -> None:
    servers = json.loads(Path(os.environ["SAFEPRO_MCP_CONFIG"]).read_text())["mcpServers"]
    async with AsyncExitStack() as stack:
        agent = Agent(
            name="assistant",
            instructions="You do professional work. The user's files are in the working folder. "
            "Save yours there.",
            model=f"openai/{os.environ['SAFEPRO_MODEL']}",
            tools=[shell],
            mcp_servers=[
                await stack.enter_async_context(MCPServerStdio(server, client_session_timeout_seconds=120))
                for server in servers.values()
            ],
        )
        result = await Runner.run(agent, sys.stdin.read(), max_turns=None)  # safepro counts the turns
    print(result.final_output)


set_default_openai_api("chat_completions" if os.environ["SAFEPRO_API"] == "chat" else "responses")
asyncio.run(main())
