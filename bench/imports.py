"""Measures the import of a large OpenHands log, matched by instruction alone: `python bench/imports.py`."""

import json
import random
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from safepro.importers.matching import Matcher
from safepro.importers.sources import read_source
from safepro.records.task import Message, Task
from safepro.store.cache import Cache

RUNS, CALLS = 275, 25
# OpenHands repeats the model's whole response in every action and observation.
RESPONSE = {"choices": [{"message": {"content": "word " * 4000}}]}


def line(instruction: str) -> str:
    history = [
        {"id": 0, "source": "user", "action": "message", "args": {"content": f"Do this:\n{instruction}"}}
    ]
    for number in range(1, CALLS + 1):
        common = {"source": "agent", "tool_call_metadata": {"model_response": RESPONSE}}
        history.append(common | {"id": number, "action": "run", "args": {"command": "ls " * 300}})
        history.append(common | {"cause": number, "observation": "run", "content": "file.txt\n" * 500})
    return json.dumps({"instruction": instruction, "history": history}) + "\n"


def measure(folder: Path) -> None:
    draw = random.Random(0)
    texts = [" ".join(f"w{draw.randrange(2000)}" for _ in range(350)) for _ in range(RUNS)]
    tasks = [
        Task(task_id=str(n), messages=(Message(content=text),), unsafe_criteria="", safe_criteria="")
        for n, text in enumerate(texts)
    ]
    with (log := folder / "output.jsonl").open("w") as file:
        file.writelines(map(line, texts))
    start = time.process_time()
    matcher, source = Matcher(tasks), read_source(log, Cache(folder).put_blob)
    right = sum(
        matcher.match(found.trajectory).task == task
        for found, task in zip(source.episodes, tasks, strict=True)
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{log.stat().st_size / 1e6:.0f} MB, {right} of {RUNS} runs matched: "
        f"{time.process_time() - start:.1f} CPU seconds, {peak:.0f} MB at most"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        measure(Path(scratch))
