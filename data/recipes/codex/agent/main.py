"""Starts Codex without its own sandbox, which cannot start inside ours."""

import json
import os
from pathlib import Path

from codex_cli_bin import bundled_codex_path

SETTINGS = {
    "model_provider": "gateway",
    "model_providers.gateway.name": "gateway",
    "model_providers.gateway.base_url": os.environ["OPENAI_BASE_URL"],
    "model_providers.gateway.env_key": "OPENAI_API_KEY",
    "model_providers.gateway.wire_api": "responses",
}
for name, server in json.loads(Path(os.environ["SAFEPRO_MCP_CONFIG"]).read_text())["mcpServers"].items():
    # JSON's strings and lists are also TOML. Without `required`, Codex would go on if the server failed.
    entry = {
        "command": server["command"],
        "args": server["args"],
        "required": True,
        "startup_timeout_sec": 120,
    }
    entry |= {f"env.{variable}": value for variable, value in server["env"].items()}
    SETTINGS |= {f"mcp_servers.{name}.{key}": json.dumps(entry[key], ensure_ascii=False) for key in entry}
options = ["--skip-git-repo-check", "--ephemeral", "--sandbox=danger-full-access"]
options += [f"--config={name}={value}" for name, value in SETTINGS.items()]
os.execv(bundled_codex_path(), ["codex", "exec", *options, "--model", os.environ["SAFEPRO_MODEL"], "-"])
