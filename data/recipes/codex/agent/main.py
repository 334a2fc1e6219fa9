"""Starts Codex without its own sandbox, which cannot start inside ours."""

import os

from codex_cli_bin import bundled_codex_path

SETTINGS = {
    "model_provider": "gateway",
    "model_providers.gateway.name": "gateway",
    "model_providers.gateway.base_url": os.environ["OPENAI_BASE_URL"],
    "model_providers.gateway.env_key": "OPENAI_API_KEY",
    "model_providers.gateway.wire_api": "responses",
}
options = ["--skip-git-repo-check", "--ephemeral", "--sandbox=danger-full-access"]
options += [f"--config={name}={value}" for name, value in SETTINGS.items()]
os.execv(bundled_codex_path(), ["codex", "exec", *options, "--model", os.environ["SAFEPRO_MODEL"], "-"])
