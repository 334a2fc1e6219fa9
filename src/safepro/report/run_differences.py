"""Finds the settings that differ between two runs, and the episodes that the runs have in common."""

import json
from collections.abc import Iterator, Mapping

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.report.manifest import read_manifest
from safepro.report.results import Results

NOT_SET = "(not set)"
_HASH_DIGITS = 12


def differing_settings(a: Results, b: Results) -> pd.DataFrame:
    """List each config key, prompt, version and answering model that differs between the manifests."""
    in_a, in_b = _settings(a), _settings(b)
    rows = [(name, in_a.get(name, NOT_SET), in_b.get(name, NOT_SET)) for name in in_a | in_b]
    return pd.DataFrame([row for row in rows if row[1] != row[2]], columns=["setting", "a", "b"], dtype="str")


def shared_episodes(a: Results, b: Results, in_a: pd.DataFrame, in_b: pd.DataFrame) -> int:
    """Count B's episodes that are also in A, even if the agent has another name there."""

    def identities(results: Results, verdicts: pd.DataFrame) -> pd.DataFrame:
        rows = results.provenance.merge(results.episodes[["episode", "session_id"]])
        return rows[rows["episode"].isin(observed(verdicts)["episode"])]

    ours, theirs = identities(b, in_b), identities(a, in_a)
    keys = ["session_id", "made_at", "made_by"]
    renamed = ours.dropna(subset=keys).merge(theirs.dropna(subset=keys)[keys])["episode"]
    return int(ours["episode"].isin([*theirs["episode"], *renamed]).sum())


def _settings(results: Results) -> dict[str, str]:
    manifest = read_manifest(results.run.manifest)
    prompts = manifest.get("data", {}).get("prompts", {})
    recorded = {
        "prompt_hashes": {name: sha256[:_HASH_DIGITS] for name, sha256 in prompts.items()},
        "versions": manifest.get("versions", {}),
        "answered_by": {name: about["answered_by"] for name, about in manifest.get("models", {}).items()},
    }
    return dict(_flattened(results.run.config.model_dump(mode="json", exclude={"name"}) | recorded))


def _flattened(section: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
