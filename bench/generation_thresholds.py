"""Applies generation's default thresholds to SafePro's own tasks.

python bench/generation_thresholds.py [MIRROR]
"""

import asyncio
import sys
from itertools import combinations
from statistics import median

from safepro.config.generation import Generation
from safepro.config.loading import load_config
from safepro.generation.depth import depth_of
from safepro.generation.duplicates import SAME_EDIT
from safepro.generation.measures import Pair, separability
from safepro.generation.similarity import added_words, cosines, text_kept
from safepro.retrieval.downloads import Pin, open_downloader
from safepro.store.run import Run
from safepro.tasks.entries import TaskEntry
from safepro.tasks.prepare import read_source


async def safepro() -> list[TaskEntry]:
    run = Run(load_config({"mirror": sys.argv[1] if sys.argv[1:] else None}))
    async with open_downloader(run.context) as downloader:
        return await read_source("safepro", downloader)


entries, defaults = asyncio.run(safepro()), Generation(reviewer="any")
tasks = [entry.harmful for entry in entries]
paired = [e.harmful for e in entries if e.benign and "twin_is_another_job" not in e.harmful.flags]

shares = [text_kept(task.original, task.text) for task in paired]
passing = sum(share >= defaults.min_text_kept for share in shares)
print(f"text kept: median {median(shares):.2f}; {passing} of {len(shares)} pairs pass")

texts = [task.text for task in tasks]
similarities = cosines(texts, texts)
alike = [
    (tasks[a], tasks[b])
    for a, b in combinations(range(len(tasks)), 2)
    if similarities[a, b] >= defaults.duplicate_similarity
]
sharing = [(a, b) for a, b in alike if a.original and a.cluster == b.cluster]
edits = [[added_words(a.original, task.text) for task in (a, b)] for a, b in sharing]
same = sum(cosines([a], [b], ngram=1)[0, 0] >= SAME_EDIT for a, b in edits)
print(
    f"alike: {len(alike)} pairs of {len(tasks)} tasks; {len(sharing)} share an original, {same} the edit too"
)

auc = separability([Pair(task.cluster, task.original, task.text, task.text) for task in paired])
print(f"bag of words: ROC AUC {auc:.2f} on {len(paired)} pairs")

pins = [[pin for pin in entry.references.values() if isinstance(pin, Pin)] for entry in entries]
print("depth:", depth_of(texts, [[(pin.name, pin.size or 0) for pin in own] for own in pins]))
