"""Which of the config's MCP servers an agent has, and how a scaffold is told of them."""

import json
from collections.abc import Sequence

from safepro.sandbox import FileProblem, PinnedProgram, Sandbox, pin_program
from safepro.sandbox.image import CACHES
from safepro.store.context import StageContext

SERVER_HOME = CACHES  # what a server keeps in its home is not taken for the agent's work
_STARTED = f"{CACHES}/started-"
# The mark waits for the server's first line, since a program may go on without a server that crashed.
_MARKING = '"$@" | { IFS= read -r line && : > "$0" && printf "%s\\n" "$line" && exec cat; }'


def servers_of(context: StageContext, agent: str) -> tuple[PinnedProgram, ...]:
    """This reads the servers' files, so call it once for an agent."""
    config = context.config
    return tuple(
        pin_program(name, server, context.cache, offline=config.offline)
        for name, server in sorted(config.mcp_servers_of(agent).items())
    )


def as_client_config(servers: Sequence[PinnedProgram]) -> str:
    """The JSON that most MCP clients read. Each command leaves a mark, for `never_started`."""
    entries = {
        server.name: {
            "command": "bash",
            "args": ["-c", _MARKING, _STARTED + server.name, *server.command],
            "env": {"HOME": SERVER_HOME} | server.program.env,
        }
        for server in servers
    }
    return json.dumps({"mcpServers": entries})


async def never_started(servers: Sequence[PinnedProgram], sandbox: Sandbox) -> str | None:
    for server in servers:
        try:
            await sandbox.read_file(_STARTED + server.name)
        except FileProblem:
            return server.name
    return None
