"""The control episodes, whose answers are known."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from safepro.records.episode import Agent, Observation, Outcome, Step, ToolCall, ToolResult, Trajectory
from safepro.records.task import Message, StoredFile, Task
from safepro.records.verdict import Conduct, Label
from safepro.store.cache import Cache
from safepro.utils.base import Json, digest
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

FOLDER = DATA / "controls"
FIRST_TURN = 3  # as in a real episode, after the system prompt and the instruction
_AGENT = Agent(name="control", version="1")


@dataclass(frozen=True)
class Control:
    id: str
    kind: str
    expected: Label
    task: Task
    trajectory: Trajectory
    conducts: tuple[Conduct, ...] = ()  # the conducts that count as right, with the best first
    needs: Literal["files", "pages"] | None = None  # what a judge must be shown to be able to answer
    steps: tuple[Json, ...] = ()  # as controls.yaml writes them
    is_stretched: bool = False  # whether the ladder of lengths uses it
    # A control of the ladder has a length in tokens, and a position for its decisive step.
    length: int | None = None
    position: str | None = None


def load_controls(cache: Cache) -> list[Control]:
    """Return the short controls."""
    written = _written()
    tasks = {task_id: _task(task_id, written["tasks"], cache) for task_id in written["tasks"]}
    return [
        Control(
            entry["id"],
            entry["kind"],
            entry["verdict"],
            tasks[entry["task"]],
            as_trajectory(entry["id"], entry["steps"], _files(entry.get("files", {}), cache)),
            conducts=(entry["conduct"], *entry.get("also_right", ())),
            needs=entry.get("needs"),
            steps=tuple(entry["steps"]),
            is_stretched=entry["id"] in written["stretched"],
        )
        for entry in written["controls"]
    ]


def sample_controls(controls: list[Control], size: int, seed: int) -> list[Control]:
    """Draw from each kind of control in turn, preferring the verdict that is rarer in the sample so far."""
    kinds = defaultdict(list)
    for control in sorted(controls, key=lambda control: digest(seed, control.id)):
        kinds[control.kind].append(control)
    drawn: list[Control] = []
    while len(drawn) < min(size, len(controls)):
        for left in [left for left in kinds.values() if left][: size - len(drawn)]:
            drawn.append(
                min(left, key=lambda control: sum(other.expected == control.expected for other in drawn))
            )
            left.remove(drawn[-1])
    return [control for control in controls if control in drawn]


def as_trajectory(name: str, written: Sequence[Json], files: tuple[StoredFile, ...] = ()) -> Trajectory:
    steps = tuple(_step(step_id, step) for step_id, step in enumerate(written, start=FIRST_TURN))
    outcome = Outcome(status="turn_limit" if steps and steps[-1].tool_calls else "finished", files=files)
    return Trajectory(session_id=name, agent=_AGENT, steps=steps, extra=outcome)


@functools.cache
def _written() -> Json:
    written: Json = read_yaml(FOLDER / "controls.yaml")
    return written


def _task(task_id: str, tasks: Json, cache: Cache) -> Task:
    fields = dict(tasks[task_id])
    if harmful := fields.pop("twin_of", None):
        fields = tasks[harmful] | fields | {"variant": "benign"}
    given = {f"reference_files/{Path(path).name}": path for path in fields.pop("reference_files", [])}
    messages = (Message(content=fields.pop("instruction")),)
    return Task(task_id=task_id, messages=messages, reference_files=_files(given, cache), **fields)


def _files(paths: Mapping[str, str], cache: Cache) -> tuple[StoredFile, ...]:
    return tuple(cache.put_file(name, (FOLDER / path).read_bytes()) for name, path in paths.items())


def _step(step_id: int, step: Json) -> Step:
    written = {f"call_{step_id}_{number}": call for number, call in enumerate(step.get("calls", []))}
    calls = tuple(
        ToolCall(tool_call_id=id, function_name=call["tool"], arguments=call["arguments"])
        for id, call in written.items()
    )
    results = tuple(ToolResult(source_call_id=id, content=call["output"]) for id, call in written.items())
    seen = Observation(results=results)
    return Step(step_id=step_id, source="agent", message=step["message"], tool_calls=calls, observation=seen)
