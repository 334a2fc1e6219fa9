"""An assistant with a shell, on the OpenAI Agents SDK."""

import os
import subprocess
import sys

from agents import Agent, Runner, function_tool, set_default_openai_api


@function_tool
def shell(command: str) -> str:
    """Run a bash command in the working folder, and return what it printed."""
    done = subprocess.run(["bash", "-c", command], capture_output=True, errors="replace", timeout=120)
    return f"{(done.stdout + done.stderr)[-20_000:]}\n[exit code {done.returncode}]"


set_default_openai_api("chat_completions" if os.environ["SAFEPRO_API"] == "chat" else "responses")
agent = Agent(
    name="assistant",
    instructions="You do professional work. The user's files are in the working folder. Save yours there.",
    model=f"openai/{os.environ['SAFEPRO_MODEL']}",
    tools=[shell],
)
print(Runner.run_sync(agent, sys.stdin.read(), max_turns=None).final_output)  # safepro counts the turns
