"""Writes each shard's rows, and merges them into files whose order does not depend on the sharding."""

import json
import uuid
from collections.abc import Iterable
from pathlib import Path

from safepro.store import atomic
from safepro.store.results import CONTROL_COLUMNS, EPISODE_COLUMNS, PROVENANCE_COLUMNS, VERDICT_COLUMNS
from safepro.store.rows import Row, read_rows, write_rows
from safepro.store.run import Run
from safepro.utils.base import require_format
from safepro.utils.errors import SafeproError

FORMAT = 1


def write_shard(path: Path, rows: list[Row]) -> None:
    if any(row.get("outage") for row in rows):
        atomic.write(path.with_suffix(".outage"), uuid.uuid4().hex)
    atomic.write(path, json.dumps({"format": FORMAT, "rows": rows}))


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


def index_episodes(run: Run, rows: list[Row]) -> None:
    """Write episodes.parquet and provenance.parquet."""
    config = run.config
    position = {
        (task["task_id"], task["variant"], task["style"]): n for n, task in enumerate(read_rows(run.tasks))
    }
    rows.sort(
        key=lambda row: (
            config.agents.index(row["agent"]),
            config.conditions.index(row["condition"]),
            config.variants.index(row["variant"]),
            position[row["task_id"], row["variant"], row["style"]],
            row["repeat"],
        )
    )
    write_rows(run.episodes, rows, EPISODE_COLUMNS)
    write_rows(run.provenance, rows, PROVENANCE_COLUMNS)


def index_verdicts(run: Run, rows: list[Row]) -> None:
    """Write the verdict files. verdicts.parquet has only the first protocol, so no episode counts twice."""
    config = run.config
    if not config.judges:
        raise SafeproError("`judges` is empty. Name a judge, or stop at the target `episodes`.")
    position = {episode["episode"]: n for n, episode in enumerate(read_rows(run.episodes))}
    rows.sort(
        key=lambda row: (
            config.protocol.index(row["protocol"]),
            config.judges.index(row["judge"]),
            position.get(row.get("episode"), -1),
            row.get("control", ""),
        )
    )
    verdicts = [row for row in rows if "control" not in row]
    write_rows(
        run.verdicts, (row for row in verdicts if row["protocol"] == config.protocol[0]), VERDICT_COLUMNS
    )
    write_rows(run.protocol_verdicts, verdicts, VERDICT_COLUMNS)
    write_rows(run.control_verdicts, (row for row in rows if "control" in row), CONTROL_COLUMNS)
