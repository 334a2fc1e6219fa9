"""manifest.json: what was run, on what, by which models, and what it cost."""

import hashlib
import json
import platform
from importlib.metadata import version

import pandas as pd

from safepro import __version__
from safepro.records.base import digest
from safepro.report.cost import paid_episodes, paid_verdicts, spending
from safepro.report.results import Results
from safepro.sandbox import ENVIRONMENT
from safepro.store import atomic
from safepro.store.packed import Packed
from safepro.store.rows import read_rows

FORMAT = 1


def write_manifest(results: Results) -> None:
    run = results.run
    tasks, packed = read_rows(run.tasks), Packed.of(run)
    manifest = {
        "format": FORMAT,
        "config": run.config.model_dump(mode="json"),
        "versions": {
            "safepro": __version__,
            "judged_by": packed.about.version if packed and packed.keeps_verdicts else __version__,
            "python": platform.python_version(),
            "snakemake": version("snakemake"),
            "sandbox_lock": ENVIRONMENT.lock_digest,
        },
        "data": {
            "tasks": digest(tasks),
            "reference_files": {
                file["sha256"]: file["name"] for task in tasks for file in task["reference_files"]
            },
            "prompts": {
                name: hashlib.sha256(run.prompts.source(name).encode()).hexdigest()
                for name in run.prompts.paths
            },
        },
        "agents": _by_model(paid_episodes(results), "agent"),
        "judges": _by_model(paid_verdicts(results), "judge"),
        "models": _by_model(spending(results), "model"),
    }
    atomic.write(run.manifest, json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")


def _by_model(rows: pd.DataFrame, role: str) -> dict[str, object]:
    """Spend is what the results cost when they were made, whether in this run or an earlier one."""
    return {
        str(name): {
            "answered_by": sorted({model for models in group["answered_by"] for model in models}),
            "input_tokens": int(group["input_tokens"].sum()),
            "output_tokens": int(group["output_tokens"].sum()),
            "cost_usd": None if group["cost"].isna().any() else round(float(group["cost"].sum()), 6),
        }
        for name, group in rows.groupby(role, sort=False)
    }
