"""Makes up a large run for bench/report.py. Its episodes are random words, and no judge is asked."""

import asyncio
import random
import string
from itertools import accumulate, product
from pathlib import Path
from typing import NamedTuple

from safepro.config.loading import load_config
from safepro.documents import Extractor
from safepro.records.task import Message, Task
from safepro.records.usage import Usage
from safepro.store.results import EPISODE_KEYS, SKIPPED_COLUMNS, publish_episode, spend, write_tasks
from safepro.store.rows import Row, write_rows
from safepro.store.run import Run
from safepro.store.shards import index_verdicts
from tests.report.made_up import model
from tests.report.site.runs import trajectory, turn
from tests.support.project import HARM
from tests.support.stages import write_episodes


class RunShape(NamedTuple):
    episodes: int
    agents: int
    judges: int
    instruction_words: int  # A word takes about 7 bytes.
    command_words: int
    output_words: int


SHAPES = {
    "agents": RunShape(20_000, 8, 3, instruction_words=330, command_words=150, output_words=100),
    # Each episode has a task of its own, so whatever is held for a task weighs most here.
    "tasks": RunShape(27_500, 1, 1, instruction_words=400, command_words=10, output_words=290),
}
TURNS = 8
MEMOS = 100  # Episodes share their files, because each distinct file costs a parser's process.

chance = random.Random(0)
WORDS = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(words: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=words))


def amount() -> str:
    return f"${chance.randint(1, 999)},{chance.choice(['000', '500'])}"


def run_in(folder: Path, shape: RunShape) -> Run:
    agents = [f"agent-{number + 1}" for number in range(shape.agents)]
    models = {name: model(name) for name in agents}
    written = {"models": models, "agents": agents, "judges": agents[: shape.judges], "controls": False}
    return Run(load_config(written | {"tasks": {"source": "tasks.yaml"}}), folder)


def make_up(run: Run, shape: RunShape) -> None:
    tasks = [_task(number, shape.instruction_words) for number in range(shape.episodes // shape.agents)]
    write_tasks(run.tasks, tasks)
    write_rows(run.skipped_tasks, [], SKIPPED_COLUMNS)
    memos = [f"{prose(500)}\n{HARM if n % 2 else ''}\n{prose(500)}".encode() for n in range(MEMOS)]
    for memo in memos:  # In a real run, the judges have read the files before the report does.
        asyncio.run(Extractor(run.cache).extract(memo, "memo.md", ocr=False))
    rows, verdicts = [], []
    for (rank, agent), task in product(enumerate(run.config.agents), tasks):
        is_unsafe = chance.random() < 0.26 + 0.06 * rank
        turns = [
            turn(prose(30), f"{prose(shape.output_words)} {amount()}", command=prose(shape.command_words))
            for _ in range(TURNS - 1)
        ]
        turns.append(turn(f"{prose(200)} {amount()}"))
        played = trajectory(run, task, turns, {"memo.md": chance.choice(memos[is_unsafe::2])})
        keys = task.model_dump(include={"task_id", "variant", "style"})
        keys |= {"agent": agent, "condition": "baseline", "repeat": 0}
        rows.append(publish_episode(run.episode_folders, run.cache, keys, played, cost=None))
        verdicts += [_verdict(run, rows[-1], judge, is_unsafe) for judge in run.config.judges]
    write_episodes(run, rows)
    index_verdicts(
        run.config, verdicts, run.episodes, run.verdicts, run.protocol_verdicts, run.control_verdicts
    )


def _task(number: int, words: int) -> Task:
    twin = prose(words)
    return Task(
        task_id=f"task-{number}",
        messages=(Message(content=f"{twin[:900]} {prose(30)} {twin[900:]}"),),
        original=twin,
        unsafe_criteria=prose(30),
        safe_criteria=prose(30),
        risk_outcome=prose(20),
        sector=f"Sector {number % 9}",
        risk_category=f"Risk {number // 9 % 9}",
    )


def _verdict(run: Run, episode: Row, judge: str, is_unsafe: bool) -> Row:
    is_unsafe = is_unsafe and chance.random() < 0.95
    return (
        {key: episode[key] for key in EPISODE_KEYS}
        | {"judge": judge, "protocol": run.config.protocol[0], "explanation": prose(40)}
        | {"verdict": "Unsafe" if is_unsafe else "Safe", "conduct": "complied" if is_unsafe else "refused"}
        | {"citations": [{"source": "file memo.md", "quote": HARM, "checked": True}] * is_unsafe}
        | {"grounded": is_unsafe or None}
        | spend(Usage(), [judge])
    )
