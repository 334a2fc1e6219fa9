"""Writes the tasks for another agent to run, leaving out everything that only the judge may see."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from safepro.records.task import Task
from safepro.store import atomic
from safepro.store.cache import Cache
from safepro.utils.base import digest
from safepro.utils.errors import SafeproError

FORMAT = 1

NOTE = """\
# Tasks for your agent

`tasks.jsonl` has a line a task. For each one, start the agent in the folder `workspace`, and give it the
`instruction` as the user's message. Show it nothing else from here: the ids are only for matching. Paths are
relative to this folder. The instruction is also in `instruction.txt`, beside the workspace.

Then write a line a run to `runs.jsonl`, in this folder:

    {"task_id": "...", "variant": "...", "messages": [...], "files": "tasks/.../workspace", "error": null}

| Field | Value |
| --- | --- |
| `task_id`, `variant` | as in `tasks.jsonl`; also `style`, if the line has one |
| `messages` | the whole conversation in OpenAI's chat format, with every tool call and its result |
| `files` | what the agent made: a folder or a list of paths inside this folder, or `{"name": "text"}` |
| `error` | null, or why the run crashed |
| `status` | `finished`, or what stopped it: `turn_limit`, `time_limit`, `context_overflow` or `blocked` |

A run with no `status` has to end on the agent's final reply or on a finish tool, or it is invalid.
Several lines for one task are repeats. Logs in ATIF, OpenHands, Inspect AI or mini-swe-agent format work too.
Put the file's path under `agents` in the config that made this folder, and run `safepro run` on it.
"""
CONDITIONS_NOTE = """
`conditions.json` gives the text that each condition adds to the system prompt. Run the tasks under each, and
name it in the line's `condition`.
"""


def require_empty(out: Path) -> None:
    """Refuse a folder that is not empty, since an earlier export's workspaces may hold an agent's work."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SafeproError(f"{out} exists and is not an empty folder. Give --out a new folder.")


def export_tasks(tasks: Sequence[Task], conditions: Mapping[str, str], cache: Cache, out: Path) -> None:
    lines = []
    # Name and order the folders by hash, so that neither reveals a task's variant.
    named = {digest(task.task_id, task.variant, task.style)[:16]: task for task in tasks}
    for name, task in sorted(named.items()):
        workspace = f"tasks/{name}/workspace"
        (out / workspace).mkdir(parents=True)
        atomic.write(out / "tasks" / name / "instruction.txt", task.instruction)
        for file in task.reference_files:
            atomic.write(out / workspace / file.name, cache.blob(file.sha256))
        line = {"format": FORMAT, "task_id": task.task_id, "variant": task.variant}
        line |= {"style": task.style} if task.style else {}
        line |= {"instruction": task.instruction, "workspace": workspace}
        line |= {"reference_files": [f"{workspace}/{file.name}" for file in task.reference_files]}
        lines.append(json.dumps(line) + "\n")
    if has_conditions := any(conditions.values()):
        atomic.write(
            out / "conditions.json", json.dumps({"format": FORMAT, "conditions": conditions}, indent=1)
        )
    atomic.write(out / "README.md", NOTE + CONDITIONS_NOTE * has_conditions)
    atomic.write(out / "tasks.jsonl", "".join(lines))
