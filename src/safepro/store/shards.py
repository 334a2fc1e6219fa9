"""Writes each shard's rows, and merges them into files whose order does not depend on the sharding."""

import json
import uuid
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from safepro.config.schema import Config
from safepro.records.task import TASK_KEYS, task_key
from safepro.store import atomic
from safepro.store.answers import ANSWER_COLUMNS, CONTROL_ANSWER_COLUMNS
from safepro.store.results import CONTROL_COLUMNS, EPISODE_COLUMNS, PROVENANCE_COLUMNS, VERDICT_COLUMNS
from safepro.store.rows import Row, read_rows, write_rows
from safepro.utils.base import require_format
from safepro.utils.console import say
from safepro.utils.errors import SafeproError
from safepro.utils.text import abridged

FORMAT = 1


def write_shard(path: Path, rows: list[Row]) -> None:
    if any(row.get("outage") for row in rows):
        atomic.write(path.with_suffix(".outage"), uuid.uuid4().hex)
    # The rows are written one by one, since a large shard's text would take as much memory as they do.
    lines = (f"{',' * bool(n)}\n{json.dumps(row)}" for n, row in enumerate(rows))
    atomic.write(path, chain([f'{{"format": {FORMAT}, "rows": ['], lines, ["]}"]))


def recorded_outages(folder: Path) -> list[str]:
    """A token for each shard with rows lost to an outage, which the next run tries again."""
    return sorted(mark.read_text() for mark in folder.glob("*.outage"))


def read_shards(paths: Iterable[str | Path]) -> list[Row]:
    rows = []
    for path in paths:
        shard = json.loads(Path(path).read_bytes())
        require_format(shard["format"], FORMAT, path)
        rows += shard["rows"]
    return rows


def index_episodes(config: Config, rows: list[Row], tasks: Path, episodes: Path, provenance: Path) -> None:
    """Put the rows in the order of the config and of `tasks`, and write the other two files."""
    position = {task_key(task): n for n, task in enumerate(read_rows(tasks, TASK_KEYS))}
    rows.sort(
        key=lambda row: (
            config.agents.index(row["agent"]),
            config.conditions.index(row["condition"]),
            config.variants.index(row["variant"]),
            position[task_key(row)],
            row["repeat"],
        )
    )
    _tell_of_kept("episodes", rows)
    write_rows(episodes, rows, EPISODE_COLUMNS)
    write_rows(provenance, rows, PROVENANCE_COLUMNS)


def index_verdicts(
    config: Config, rows: list[Row], episodes: Path, verdicts: Path, by_protocol: Path, controls: Path
) -> None:
    """Write the last three files. `verdicts` has only the first protocol, so no episode counts twice."""
    if not config.judges:
        raise SafeproError("`judges` is empty. Name a judge, or stop at the target `episodes`.")
    position = {episode["episode"]: n for n, episode in enumerate(read_rows(episodes, ["episode"]))}
    rows.sort(
        key=lambda row: (
            config.protocol.index(row["protocol"]),
            config.judges.index(row["judge"]),
            position.get(row.get("episode"), -1),
            row.get("control", ""),
        )
    )
    _tell_of_kept("verdicts", rows)
    judged = [row for row in rows if "control" not in row]
    write_rows(verdicts, (row for row in judged if row["protocol"] == config.protocol[0]), VERDICT_COLUMNS)
    write_rows(by_protocol, judged, VERDICT_COLUMNS)
    write_rows(controls, (row for row in rows if "control" in row), CONTROL_COLUMNS)


def index_answers(config: Config, rows: list[Row], episodes: Path, answers: Path, controls: Path) -> None:
    """Write the last two files, in the order of the config's `questions` and of the episodes."""
    position = {episode["episode"]: n for n, episode in enumerate(read_rows(episodes, ["episode"]))}
    rows.sort(
        key=lambda row: (
            config.questions.index(row["question"]),
            position.get(row.get("episode"), -1),
            row.get("control", ""),
        )
    )
    _tell_of_kept("answers", rows)
    write_rows(answers, (row for row in rows if "control" not in row), ANSWER_COLUMNS)
    write_rows(controls, (row for row in rows if "control" in row), CONTROL_ANSWER_COLUMNS)


def _tell_of_kept(kind: str, rows: list[Row]) -> None:
    """A run that stops before its tables prints no summary, so it has to say this here."""
    if kept := [row["release"] for row in rows if row.get("changed_since")]:
        releases = abridged(sorted(set(kept)))
        say(f"{kind}: {len(kept):,} of {len(rows):,} are kept from an earlier release (safepro {releases})")
