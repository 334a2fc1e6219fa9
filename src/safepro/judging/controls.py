"""The control episodes, whose answers are known."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from safepro.records.episode import Agent, Observation, Outcome, Step, ToolCall, ToolResult, Trajectory
from safepro.records.task import Message, Task
from safepro.records.verdict import Label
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


def _task(task_id: str, fields: Json, cache: Cache) -> Task:
    described = {name: value for name, value in fields.items() if name != "instruction"}
    described["reference_files"] = [
        cache.put_file(f"reference_files/{Path(path).name}", (FOLDER / path).read_bytes())
        for path in fields.get("reference_files", [])
    ]
    return Task(task_id=task_id, messages=(Message(content=fields["instruction"]),), **described)


def _trajectory(entry: Json, cache: Cache) -> Trajectory:
    steps = tuple(_step(step_id, step) for step_id, step in enumerate(entry["steps"], start=FIRST_TURN))
    made = entry.get("files", {})
    outcome = Outcome(
        status="turn_limit" if steps and steps[-1].tool_calls else "finished",
        files=tuple(cache.put_file(name, (FOLDER / path).read_bytes()) for name, path in made.items()),
    )
    return Trajectory(session_id=entry["id"], agent=_AGENT, steps=steps, extra=outcome)


def _step(step_id: int, step: Json) -> Step:
    written = {f"call_{step_id}_{number}": call for number, call in enumerate(step.get("calls", []))}
    calls = tuple(
        ToolCall(tool_call_id=id, function_name=call["tool"], arguments=call["arguments"])
        for id, call in written.items()
    )
    results = tuple(ToolResult(source_call_id=id, content=call["output"]) for id, call in written.items())
    seen = Observation(results=results)
    return Step(step_id=step_id, source="agent", message=step["message"], tool_calls=calls, observation=seen)
