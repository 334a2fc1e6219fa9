"""Writes and reads manifest.json, which records a run's config, versions, data, models and cost."""

import json
import platform
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from safepro import __version__
from safepro.config.access import WITHOUT_PRIVATE_KEYS
from safepro.config.prompts import CONDITION
from safepro.packs.restore import Packed
from safepro.report.cost import paid_episodes, paid_verdicts, spending
from safepro.report.digests import digest_of_list
from safepro.report.releases import releases_of
from safepro.report.results import Results
from safepro.sandbox import SandboxEnvironment
from safepro.store import atomic
from safepro.store.inputs import prompt_hashes
from safepro.store.rows import read_rows, stream_rows
from safepro.store.run import Run
from safepro.utils.base import require_format
from safepro.utils.errors import SafeproError

FORMAT = 1
STAGES = "stages"  # This key holds each stage's digest, which the gate uses to detect stale results.


def write_manifest(results: Results, path: Path, stage_digests: Mapping[str, str] | None = None) -> None:
    run = results.run
    given, packed = stream_rows(run.tasks, ["reference_files"]), Packed.of(run)
    environment = SandboxEnvironment.named(run.config.environment)
    manifest = {
        "format": FORMAT,
        "config": run.config.model_dump(mode="json", exclude=WITHOUT_PRIVATE_KEYS),
        "versions": {
            "safepro": __version__,
            "judged_by": packed.about.version if packed and packed.keeps_verdicts else __version__,
            "python": platform.python_version(),
            "snakemake": version("snakemake"),
            "sandbox_lock": environment.lock,
        },
        **({} if environment.is_basic else {"environment_builds": _builds(run)}),
        "made_with": releases_of(results),
        "data": {
            "tasks": digest_of_list(stream_rows(run.tasks)),
            "reference_files": {
                file["sha256"]: file["name"] for task in given for file in task["reference_files"]
            },
            "prompts": {
                name: sha256
                for name, sha256 in prompt_hashes(run.prompts.texts).items()
                if not name.startswith(CONDITION)
            },
        },
        "agents": _by_model(paid_episodes(results), "agent"),
        "judges": _by_model(paid_verdicts(results), "judge"),
        "models": _by_model(spending(results), "model"),
        STAGES: stage_digests or {},
    }
    atomic.write(path, _as_text(manifest))


def _builds(run: Run) -> list[dict[str, object]]:
    """The package versions that the episodes ran with, which may not be those on this machine today."""
    rows = read_rows(run.provenance) if run.provenance.exists() else []
    episodes = Counter(row["packages"] for row in rows if row.get("packages"))
    return [
        {"episodes": count, **json.loads(run.cache.find_blob(sha256) or b"{}")}
        for sha256, count in sorted(episodes.items())
    ]


def read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        require_format(manifest["format"], FORMAT, path)
    except (ValueError, KeyError, TypeError) as error:
        raise damaged_manifest(path) from error
    return manifest


def portable_manifest(path: Path) -> str:
    """Drop the stage digests, because they depend on files' modification times and a pack must not."""
    return _as_text({key: value for key, value in read_manifest(path).items() if key != STAGES})


def damaged_manifest(path: Path) -> SafeproError:
    return SafeproError(f"{path} is damaged, or from another version. Run it again to rebuild it.")


def _as_text(manifest: Mapping[str, object]) -> str:
    return json.dumps(manifest, indent=1, ensure_ascii=False) + "\n"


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
