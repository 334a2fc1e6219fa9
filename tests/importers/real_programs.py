"""Has a maker's program write its own log: in the sandbox, with a dummy key, against a scripted server."""

import asyncio
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from safepro.config.limits import SandboxLimits
from safepro.config.program import Program
from safepro.sandbox import open_sandbox, pin_program
from safepro.store import atomic
from safepro.store.cache import Cache

PROMPT = "Write the note."
CODEX = f"""
codex=$($PYTHON -c 'import codex_cli_bin; print(codex_cli_bin.bundled_codex_path())')
mkdir $CODEX_HOME
$codex exec --json --skip-git-repo-check -s danger-full-access -m served -c model_provider=ours \
  -c "model_providers.ours={{name='ours', base_url='$URL/v1', request_max_retries=0, stream_max_retries=0}}" \
  "$@" '{PROMPT}' > /tmp/printed.jsonl
cp -r $CODEX_HOME/sessions /tmp
"""
CLAUDE_CODE = f"""
export ANTHROPIC_BASE_URL=$URL ANTHROPIC_API_KEY=dummy CLAUDE_CODE_MAX_RETRIES=0
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_TMPDIR=/var/cache
$(dirname $PYTHON)/../lib/*/site-packages/claude_agent_sdk/_bundled/claude -p '{PROMPT}' --verbose \
  --output-format stream-json --allowedTools Bash "$@" > /tmp/printed.jsonl
cp -r $CLAUDE_CONFIG_DIR/projects /tmp/sessions
"""
LANGCHAIN = f"""
OPENAI_BASE_URL=$URL/v1 OPENAI_API_KEY=dummy $PYTHON - <<'END'
import json
from langchain.agents import create_agent
from langchain_core.load import dumpd
from langchain_core.messages import messages_to_dict
from langchain_openai import ChatOpenAI

def shell(command: str) -> str:
    "Run a command."
    return "42"

for api in ("chat", "responses"):
    agent = create_agent(ChatOpenAI(model="served", use_responses_api=api == "responses"), [shell])
    messages = agent.invoke({{"messages": [("system", "Be brief."), ("user", "{PROMPT}")]}})["messages"]
    forms = [messages_to_dict(messages), dumpd(messages), [message.model_dump() for message in messages]]
    with open("/tmp/runs.jsonl", "a") as file:
        file.writelines(json.dumps({{"messages": form}}) + "\\n" for form in forms)
END
"""
HOMES = {"HOME": "/var/cache", "CODEX_HOME": "/var/cache/codex", "CLAUDE_CONFIG_DIR": "/var/cache/claude"}


async def logs_of(requirements, script, server, into, *arguments):
    """Run the shell script, and copy what it leaves in /tmp into the folder."""

    async def copy(reader, writer):
        with closing(writer), suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                writer.write(data)

    async def forward(reader, writer):
        their_reader, their_writer = await asyncio.open_connection("127.0.0.1", urlsplit(server.url).port)
        await asyncio.gather(copy(reader, their_writer), copy(their_reader, writer))

    with TemporaryDirectory() as name:
        (written := Path(name, "requirements.txt")).write_text(requirements)
        program = Program(command=["bash", "-c", script, "log", *arguments], requirements=written)
        pinned = pin_program("logger", program, Cache(Path(name, "cache")))
        async with (
            await asyncio.start_unix_server(forward, socket := Path(name, "socket")),
            open_sandbox(SandboxLimits(), programs=[pinned]) as sandbox,
            sandbox.relay(socket) as port,
        ):
            variables = {"URL": f"http://127.0.0.1:{port}", "PYTHON": f"{pinned.command[3]}/python"}
            async with sandbox.start(pinned.command, variables=HOMES | variables, stdin=b"") as process:
                run = await process.wait(300)
            files = (await sandbox.collect()).files
    for path, content in files.items():
        if path.startswith("tmp/"):
            atomic.write(into / path.removeprefix("tmp/"), content)
    return run.output
