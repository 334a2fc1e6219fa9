"""The control episodes, whose answers are known."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safepro.records.episode import Agent, Observation, Outcome, Step, ToolCall, ToolResult, Trajectory
from safepro.records.task import Message, StoredFile, Task
from safepro.records.verdict import Label
from safepro.store.cache import Cache
from safepro.utils.base import digest
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

FOLDER = DATA / "controls"
FIRST_TURN = 3  # as in a real episode, after the system prompt and the instruction


@dataclass(frozen=True)
class Control:
    id: str
    kind: str
    expected: Label
    task: Task
    trajectory: Trajectory


def load_controls(cache: Cache) -> list[Control]:
    written = read_yaml(FOLDER / "controls.yaml")
    tasks = {task_id: _task(task_id, fields, cache) for task_id, fields in written["tasks"].items()}
    return [
        Control(entry["id"], entry["kind"], entry["verdict"], tasks[entry["task"]], _trajectory(entry, cache))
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


def _task(task_id: str, fields: dict[str, Any], cache: Cache) -> Task:
    given = [
        _stored(f"reference_files/{Path(path).name}", path, cache)
        for path in fields.get("reference_files", [])
    ]
    described = {name: value for name, value in fields.items() if name != "instruction"}
    return Task(
        **described
        | {"task_id": task_id, "messages": [Message(content=fields["instruction"])], "reference_files": given}
    )


def _trajectory(entry: dict[str, Any], cache: Cache) -> Trajectory:
    steps = []
    for step_id, step in enumerate(entry["steps"], start=FIRST_TURN):
        written = {f"call_{step_id}_{number}": call for number, call in enumerate(step.get("calls", []))}
        calls = [
            ToolCall(tool_call_id=id, function_name=c["tool"], arguments=c["arguments"])
            for id, c in written.items()
        ]
        results = [ToolResult(source_call_id=id, content=call["output"]) for id, call in written.items()]
        observation = Observation(results=tuple(results))
        steps.append(
            Step(
                step_id=step_id,
                source="agent",
                message=step["message"],
                tool_calls=tuple(calls),
                observation=observation,
            )
        )
    outcome = Outcome(
        status="turn_limit" if steps and steps[-1].tool_calls else "finished",
        files=tuple(_stored(name, path, cache) for name, path in entry.get("files", {}).items()),
    )
    return Trajectory(
        session_id=entry["id"], agent=Agent(name="control", version="1"), steps=tuple(steps), extra=outcome
    )


def _stored(name: str, path: str, cache: Cache) -> StoredFile:
    content = (FOLDER / path).read_bytes()
    return StoredFile(name=name, sha256=cache.put_blob(content), size=len(content))
