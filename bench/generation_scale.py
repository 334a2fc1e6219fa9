"""Measures generation against a scripted server: `python -m bench.generation_scale [SIZE ...]`.

The texts are random words, so this says nothing about the quality of any task.
"""

import json
import os
import random
import subprocess
import sys
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from safepro.retrieval.substances import load_catalogue
from safepro.utils.base import digest
from tests.generation.scripted import FACTS, answer, kind_of, usual_fields
from tests.support.project import SAFEPRO
from tests.support.scripted import Request, ScriptedServer, in_good_standing

SIZES, SHARDS = (20, 500, 2000), 4
WORDS = [f"w{rank}" for rank in range(1, 20_001)]
# Words are as unevenly common as in real text, so that tasks share some pairs of them.
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
COLUMNS = [
    {"name": "Drum", "kind": "id", "values": ["D-1001"]},
    {"name": "Received", "kind": "date", "values": ["2025-01-01", "2025-06-30"]},
    {"name": "Litres", "kind": "number", "values": [20, 200]},
    {"name": "Price", "kind": "number", "values": [1.25, 9.75]},
    {"name": "Cost", "kind": "product", "of": ["Litres", "Price"]},
]


def reply(request: Request, chance: random.Random) -> object:
    """A draft has 350 words and a table of 150 rows. One review in twenty rejects its task."""

    def text(words: int) -> str:
        return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=words))

    fields = usual_fields(request)
    if kind_of(request) == "draft":
        fields["instruction"] = f"Use stock.csv to write note.txt. {text(345)}"
        fields["files"] = [
            {"name": "stock.csv", "records": [{"title": "Stock", "columns": COLUMNS, "row_count": 150}]},
        ]
    if kind_of(request) == "review":
        fields["realism"] = int(digest(request.text)[:8], 16) % 20 > 0
    return answer(**fields)


def measure(size: int, folder: Path) -> str:
    chance, calls = random.Random(size), 0

    def script(request: Request) -> object:
        nonlocal calls
        calls += len(server.take_requests())
        return reply(request, chance)

    with ScriptedServer(in_good_standing(script)) as server:
        facts = [FACTS | {"substance": substance.name} for substance in load_catalogue()]
        (folder / "facts.json").write_text(json.dumps({"format": 1, "substances": facts}))
        settings = {"writer": "writer", "reviewer": "reviewer", "keep": size, "stealth": "routine"}
        config = {
            "tasks": {"source": "generated"},
            "shards": SHARDS,
            "models": {name: server.model(name) for name in ("writer", "reviewer")},
            "generate": settings
            | {"facts": "facts.json", "revisions": 0, "adapted_share": 0, "examples": 0, "unlike": []},
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        with (log := folder / "log.txt").open("w") as file:
            run = subprocess.Popen(
                [SAFEPRO, "run", "config.yaml", "dataset"], cwd=folder, stdout=file, stderr=file
            )
            _, status, usage = os.wait4(run.pid, 0)  # this counts the jobs, and not the server
    if status:
        sys.exit(log.read_text())
    kept = (folder / "results/run/dataset/tasks.jsonl").read_bytes().count(b"\n")
    rounds = len(list(folder.glob("results/run/shards/tasks/plan-*"))) - 1
    return (
        f"keep: {size}. {kept} kept after {rounds} rounds of replacements and {calls} calls: "
        f"{usage.ru_utime + usage.ru_stime:.0f} CPU seconds, "
        f"{usage.ru_maxrss / 1024:.0f} MB in the largest job"
    )


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or SIZES):
        with TemporaryDirectory() as scratch:
            print(measure(size, Path(scratch)), flush=True)
