"""What the submitting node fetches beforehand, so that compute nodes need to reach only the models."""

import asyncio

from safepro.models.local.process import Worker
from safepro.records.config import Config
from safepro.sandbox import prepare_sandbox
from safepro.store.environments import Environment


def fetch_for_compute_nodes(config: Config) -> None:
    if config.agent_models:
        prepare_sandbox(config.sandbox)
    Environment("ocr").ensure()  # any episode may hold a picture
    for spec in config.models.values():
        if spec.is_local:
            asyncio.run(_fetch_weights(spec.model, spec.revision))


async def _fetch_weights(repo: str, revision: str | None) -> None:
    worker = Worker(kind="download", repo=repo, revision=revision)
    try:
        await worker.call(None)
    finally:
        await worker.aclose()
