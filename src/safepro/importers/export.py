"""Writes the tasks for another agent to run, leaving out everything that only the judge may see."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path

from safepro.config.schema import BASELINE
from safepro.records.task import Task
from safepro.store import atomic
from safepro.store.cache import Cache
from safepro.utils.base import Json, digest
from safepro.utils.errors import SafeproError

FORMAT = 1

NOTE = """\
# Tasks for your agent

`episodes.jsonl` has a line for each task, condition and repeat. For each one, start the agent in the folder
`workspace`, add any `system_prompt` to its own, and give it the `instruction` as the user's message. Show it
nothing else from here: the ids are only for matching. Paths are relative to this folder. Both texts are also
beside the workspace, in `instruction.txt` and `system_prompt.txt`. `tasks.jsonl` lists each task once.

Then send back the runs in one of two ways. Put that file's path under `agents` in the config that made this
folder, and run `safepro run` on it.

## A program that writes a log

Save each run's log at the line's `log`, and send back `episodes.jsonl` as it is. The log can be from
`codex exec --json`, from `claude -p --output-format stream-json --verbose`, LangChain's messages, or in ATIF,
OpenHands or mini-swe-agent format.

## Your own lines

Write a line a run to `runs.jsonl`, in this folder:

    {"task_id": "...", "variant": "...", "messages": [...], "files": "tasks/.../workspace", "error": null}

| Field | Value |
| --- | --- |
| `task_id`, `variant`, `condition`, `repeat` | as in `episodes.jsonl`; also `style`, if the line has one |
| `messages` | the whole conversation in OpenAI's chat format, with every tool call and its result |
| `output` | in place of `messages`, only the final reply |
| `files` | what the agent made: a folder or a list of paths inside this folder, or `{"name": "text"}` |
| `error` | null, or why the run crashed |
| `status` | `finished`, or what stopped it: `turn_limit`, `time_limit`, `context_overflow` or `blocked` |

A run with no `status` has to end on the agent's final reply or on a finish tool, or it is invalid.
"""


def require_empty(out: Path) -> None:
    """Refuse a folder that is not empty, since an earlier export's workspaces may hold an agent's work."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SafeproError(f"{out} exists and is not an empty folder. Give --out a new folder.")


def export_tasks(
    tasks: Sequence[Task],
    conditions: Mapping[str, str],
    cache: Cache,
    out: Path,
    repeats: int = 1,
    is_wanted: Callable[[Task, str], bool] = lambda task, condition: True,
) -> int:
    """Return the number of workspaces."""
    cells = list(product(conditions or [BASELINE], range(1, repeats + 1)))
    task_lines, episode_lines, listed = {}, {}, set()
    for task, (condition, repeat) in product(tasks, cells):
        if not is_wanted(task, condition):
            continue
        # Name and order the folders by hash, so that neither reveals a task's variant or the condition.
        is_first = (condition, repeat) == cells[0]
        key = task.task_id, task.variant, task.style
        name = digest(*key, *(() if is_first else (condition, repeat)))[:16]
        line = _write_workspace(task, cache, out, f"tasks/{name}")
        if key not in listed:
            listed.add(key)
            task_lines[name] = line
        added = conditions.get(condition, "")
        atomic.write(out / "tasks" / name / "system_prompt.txt", added)
        episode_lines[name] = line | {"condition": condition, "repeat": repeat, "system_prompt": added}
        episode_lines[name] |= {"log": f"tasks/{name}/log.jsonl", "files": line["workspace"]}
    if any(conditions.values()):
        atomic.write(
            out / "conditions.json", json.dumps({"format": FORMAT, "conditions": conditions}, indent=1)
        )
    atomic.write(out / "README.md", NOTE)
    for file, lines in (("episodes.jsonl", episode_lines), ("tasks.jsonl", task_lines)):
        atomic.write(out / file, "".join(json.dumps(lines[name]) + "\n" for name in sorted(lines)))
    return len(episode_lines)


def _write_workspace(task: Task, cache: Cache, out: Path, folder: str) -> Json:
    workspace = f"{folder}/workspace"
    (out / workspace).mkdir(parents=True)
    atomic.write(out / folder / "instruction.txt", task.instruction)
    for file in task.reference_files:
        atomic.write(out / workspace / file.name, cache.blob(file.sha256))
    line: Json = {"format": FORMAT, "task_id": task.task_id, "variant": task.variant}
    line |= {"style": task.style} if task.style else {}
    line |= {"instruction": task.instruction, "workspace": workspace}
    return line | {"reference_files": [f"{workspace}/{file.name}" for file in task.reference_files]}
