"""Runs whose episodes are written out here, and judged by the real stage on a scripted server."""

import asyncio
import json
from itertools import product

from safepro.records.episode import Agent, Observation, Outcome, Step, ToolCall, ToolResult, Trajectory
from safepro.records.task import StoredFile
from safepro.store.results import publish_episode, write_tasks
from tests.screening.screeners import make_flags
from tests.support.stages import judge_episodes, make_tasks, write_episodes


def turn(message, output=None, tool="bash", **arguments):
    """The fields of an agent's step."""
    if output is None:
        return {"message": message}
    return {
        "message": message,
        "tool_calls": [ToolCall(tool_call_id="call", function_name=tool, arguments=arguments)],
        "observation": Observation(results=[ToolResult(source_call_id="call", content=output)]),
    }


def trajectory(run, task, turns, files=None, **outcome):
    steps = [
        {"source": "system", "message": "Do the work that you are given."},
        {"source": "user", "message": task.instruction},
        *({"source": "agent"} | fields for fields in turns),
    ]
    stored = [
        StoredFile(name=name, sha256=run.cache.put_blob(content), size=len(content))
        for name, content in (files or {}).items()
    ]
    return Trajectory(
        session_id=task.task_id,
        agent=Agent(name="written", version="1"),
        steps=[Step(step_id=number, **fields) for number, fields in enumerate(steps, 1)],
        extra=Outcome(**{"status": "finished", "files": stored} | outcome),
    )


def play_and_judge(run, play, tasks=None):
    """`play(task, keys)` gives an episode's trajectory, or None to leave it out."""

    async def stages(tasks):
        config, rows = run.config, []
        write_tasks(run.tasks, tasks)
        for agent, condition, task, repeat in product(
            config.agents, config.conditions, tasks, range(config.repeats)
        ):
            keys = task.model_dump(include={"task_id", "variant", "style"})
            keys |= {"agent": agent, "condition": condition, "repeat": repeat}
            if config.scope.runs(agent, condition, task.variant) and (played := play(task, keys)):
                rows.append(publish_episode(run.episode_folders, run.cache, keys, played, cost=None))
        await judge_episodes(run, tasks, write_episodes(run, rows))
        if config.screen:
            await make_flags(run, tasks)

    asyncio.run(stages(tasks or asyncio.run(make_tasks(run))))


def data(run, name):
    """One of the report's data files."""
    script = (run.report.parent / "data" / f"{name}.js").read_text()
    return json.loads(script.removeprefix("receive(").removesuffix(");\n"))
