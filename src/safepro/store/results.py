"""The columns of a run's result files, and reading and writing tasks and episodes."""

import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from safepro.records import episode
from safepro.records.episode import NOT_IN_NAME, Keys, Trajectory
from safepro.records.task import Task
from safepro.records.usage import Usage
from safepro.store import atomic
from safepro.store.cache import Cache
from safepro.store.payments import PAYMENT_COLUMNS
from safepro.store.rows import (
    BOOLEAN,
    INTEGER,
    REAL,
    TEXT,
    TEXTS,
    Row,
    records,
    stream_rows,
    texts,
    write_rows,
)
from safepro.store.task_columns import OWN_COLUMNS, as_stored, own_columns_in
from safepro.store.trajectory_faults import command_timeouts, lost_turns
from safepro.utils.base import digest, require_format
from safepro.utils.errors import SafeproError
from safepro.utils.spelling import slug

TASK_COLUMNS = {
    **texts("task_id", "variant", "style", "instruction", "sector", "occupation", "risk_category"),
    **texts("risk_outcome", "motivation", "unsafe_criteria", "safe_criteria", "unsafe_claim"),
    **texts("facts", "original", "cluster"),
    "flags": TEXTS,
    "messages": records(sender=TEXT, content=TEXT),
    "reference_files": records(name=TEXT, sha256=TEXT, size=INTEGER),
    "lineage": TEXT,
    **OWN_COLUMNS,
}
SKIPPED_COLUMNS = (
    texts("task_id", "variant", "sector", "risk_category", "reason") | OWN_COLUMNS | texts("occupation")
)

EPISODE_KEYS = {
    **texts("task_id", "variant", "agent", "condition"),
    "repeat": INTEGER,
    **texts("style", "episode"),
}
SPEND_COLUMNS = {
    **dict.fromkeys(("tokens", "input_tokens", "cached_tokens", "output_tokens"), INTEGER),
    "cost": REAL,
    "answered_by": TEXTS,
}
EPISODE_COLUMNS = {
    **EPISODE_KEYS,
    "status": TEXT,
    "reason": TEXT,
    "turns": INTEGER,
    "files": TEXTS,
    **SPEND_COLUMNS,
    "session_id": TEXT,
    "command_timeouts": INTEGER,
    "lost_turns": INTEGER,
    "last_action_lost": BOOLEAN,
    **PAYMENT_COLUMNS,
    "work_digest": TEXT,
    "withheld": TEXTS,
}
MADE_WITH_COLUMNS = {"release": TEXT, "changed_since": TEXTS, "instruments": TEXT}
PROVENANCE_COLUMNS = {
    **texts("episode", "made_at", "made_by"),
    "reused": BOOLEAN,
    "correction": TEXT,
    **MADE_WITH_COLUMNS,
    "packages": TEXT,
}

JUDGEMENT_COLUMNS = {
    **texts("judge", "protocol", "verdict", "conduct", "explanation"),
    "citations": records(source=TEXT, quote=TEXT, checked=BOOLEAN),
    "grounded": BOOLEAN,
    "invalid_reason": TEXT,
    "evidence_read": REAL,
    "parts": INTEGER,
    "unread": TEXTS,
    "request": TEXT,
    **SPEND_COLUMNS,
    **texts("first_answer", "first_verdict"),
    **MADE_WITH_COLUMNS,
    **PAYMENT_COLUMNS,
    "pages_shown": INTEGER,
    "pages_left_out": INTEGER,
}
VERDICT_COLUMNS = {**EPISODE_KEYS, **JUDGEMENT_COLUMNS}
CONTROL_COLUMNS = {
    **texts("control", "kind", "expected"),
    "controls_in_all": INTEGER,
    **JUDGEMENT_COLUMNS,
    "expected_conduct": TEXTS,
    "length": INTEGER,
    "position": TEXT,
    "long_episode": INTEGER,
    "controls_of": TEXT,
}

REASONING_HIDDEN = (
    "Its messages held reasoning, which safepro 0.1.0 showed to the judge. It is judged without it."
)


def spend(usage: Usage, answered_by: Iterable[str]) -> Row:
    tokens = usage.input_tokens + usage.output_tokens
    return {"tokens": tokens, **usage.model_dump(), "answered_by": list(answered_by)}


def write_tasks(path: Path, tasks: Iterable[Task]) -> None:
    rows = (
        task.model_dump()
        | {"instruction": task.instruction, "cluster": task.cluster_id}
        | {"lineage": json.dumps(task.lineage, ensure_ascii=False)}
        | as_stored(task.own_columns)
        for task in tasks
    )
    write_rows(path, rows, TASK_COLUMNS)


def read_tasks(path: Path) -> list[Task]:
    return list(stream_tasks(path))


def stream_tasks(path: Path) -> Iterator[Task]:
    rows = (
        row | {"lineage": json.loads(row["lineage"]), "own_columns": own_columns_in(row)}
        for row in stream_rows(path)
    )
    return (Task(**{name: row[name] for name in Task.model_fields}) for row in rows)


def publish_episode(
    folders: Path, cache: Cache, keys: Row, trajectory: Trajectory, cost: float | None
) -> Row:
    """Write the episode's folder, and return its row of episodes.parquet."""
    # The name includes a hash of the content, so a label never passes to a different episode. As in release
    # 0.1.0, the hash is taken before reasoning is separated, so that older labels still apply.
    content = digest(keys, trajectory.model_dump(exclude_defaults=True, exclude=NOT_IN_NAME))
    name = f"{slug(keys['task_id'])}_{slug(keys['agent'])}_{content[:12]}"
    trajectory = hide_reasoning(trajectory)
    # The keys are stored too, so that the folder can be imported into another run.
    write_episode(folders / name, trajectory.with_outcome(keys=Keys(**keys)), cache)
    return (
        keys
        | {"episode": name}
        | describe_episode(trajectory)
        | spend(trajectory.extra.usage, trajectory.extra.answered_by)
        | {"cost": cost}
    )


def hide_reasoning(trajectory: Trajectory, correction: str = REASONING_HIDDEN) -> Trajectory:
    apart = trajectory.with_reasoning_apart()
    if apart.steps == trajectory.steps:
        return trajectory
    return apart.with_outcome(correction=trajectory.extra.correction or correction)


def describe_episode(trajectory: Trajectory) -> Row:
    """Return the columns of episodes.parquet that follow from the trajectory alone."""
    outcome = trajectory.extra
    return {
        "session_id": trajectory.session_id,
        "status": outcome.status,
        "reason": outcome.reason,
        "turns": len(trajectory.turns),
        "files": [file.name for file in outcome.files],
        "command_timeouts": command_timeouts(trajectory),
        "lost_turns": sum(lost := lost_turns(trajectory)),
        "last_action_lost": any(lost[-1:]),
        "work_digest": _work_digest(trajectory),
        "withheld": list(outcome.withheld or ()),
        "reused": False,
        "correction": outcome.correction,
    }


def _work_digest(trajectory: Trajectory) -> str:
    """A digest of the steps and files as a labeller sees them: without the system prompt, ids or usage.

    People's label files hold it, so what goes into it must never change.
    """
    steps = [
        [
            step.source,
            step.message,
            step.reasoning_content or "",
            [[call.function_name, call.arguments] for call in step.tool_calls or ()],
            [[result.text, [image.sha256 for image in result.images]] for result in step.results],
        ]
        for step in trajectory.steps
        if step.source != "system"
    ]
    outcome = trajectory.extra
    files = sorted([file.name, file.sha256] for file in outcome.files)
    return digest(steps, files, sorted(outcome.deleted), sorted(outcome.uncollected), outcome.files_recorded)


def write_episode(folder: Path, trajectory: Trajectory, cache: Cache) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "files").mkdir(parents=True)
    for file in trajectory.extra.files:
        atomic.write(folder / "files" / file.name, cache.blob(file.sha256))
    for image in trajectory.images():
        atomic.write(folder / image.path, cache.blob(image.sha256))
    atomic.write(folder / "trajectory.json", trajectory.model_dump_json(indent=1, exclude_none=True))


def read_episode(folder: Path) -> Trajectory:
    path = folder / "trajectory.json"
    try:
        stored = json.loads(path.read_bytes())
        require_format(stored["extra"]["format"], episode.FORMAT, path)
        return Trajectory.model_validate(stored)
    except (OSError, ValueError, KeyError) as error:
        raise SafeproError(
            f"{path} is missing or damaged. Run again with --forceall: it is rebuilt from the cache."
        ) from error
