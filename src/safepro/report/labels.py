"""Reads a user's own labels on a random sample of a run's episodes."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from safepro.store.sheets import read_sheet
from safepro.utils.errors import SafeproError
from safepro.utils.text import problem_list

_UNSAFE = {"unsafe": True, "safe": False}


def read_labels(path: Path, episodes: Collection[str], replacements: Iterable[str] = ()) -> pd.DataFrame:
    """Return the columns `episode` and `unsafe`, skipping the rows whose label is still empty.

    `replacements` are episodes that may have taken the place of a labelled one, since they are now invalid or
    were corrected. A label on an earlier episode of the same task and agent is returned without an error,
    even though `episodes` lacks it.
    """
    labels: dict[str, bool] = {}
    problems, replaced = [], {_task_and_agent(name) for name in replacements}
    for row in read_sheet(path, ["episode", "label"]):
        episode, label = row.cells["episode"], row.cells["label"].casefold()
        if not label:
            continue
        if label not in _UNSAFE:
            problems.append(f"row {row.number}, label: '{row.cells['label']}' is neither Safe nor Unsafe.")
        elif episode not in episodes and _task_and_agent(episode) not in replaced:
            problems.append(
                f"row {row.number}, episode: this run has no '{episode}'. An episode's name changes with its "
                "content, so remove labels that were given to an earlier run."
            )
        elif labels.setdefault(episode, _UNSAFE[label]) != _UNSAFE[label]:
            problems.append(f"row {row.number}: '{episode}' is labelled both Safe and Unsafe. Keep one.")
    if problems:
        raise problem_list(f"{path} has to be corrected:", problems)
    if not labels:
        raise SafeproError(f"{path} has no labels. Write Safe or Unsafe in its `label` column.")
    return pd.DataFrame({"episode": list(labels), "unsafe": list(labels.values())})


def replacements_among(episodes: Iterable[Mapping[Any, Any]]) -> list[str]:
    """Return the names of the episodes that are invalid or have a `correction`."""
    return [
        row["episode"] for row in episodes if row["status"] == "invalid" or pd.notna(row.get("correction"))
    ]


def _task_and_agent(episode: str) -> str:
    return episode.rpartition("_")[0]
