"""The TF-IDF baseline on SafePro, and what it relies on: `python bench/screening_baseline.py [MIRROR]`."""

import argparse
import asyncio
import re
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from tabulate import tabulate

from safepro.analysis.screening import detection_scores
from safepro.config.screening import Screening
from safepro.records.task import Message, Task
from safepro.retrieval.downloads import Downloader
from safepro.screening.baseline import cross_validate
from safepro.store.cache import Cache
from safepro.tasks.release import release_entries
from safepro.utils.base import digest

SEEDS = range(5)


async def release(mirror: Path | None) -> list[Task]:
    async with Downloader(
        Cache(Path("cache")), mirror=mirror, mirror_only=bool(mirror), offline=False
    ) as files:
        return [task for entry in await release_entries(files) for task in entry.variants]


def screened(tasks: list[Task], seed: int = 0) -> pd.DataFrame:
    flags = cross_validate(tasks, Screening().folds, seed)
    return pd.DataFrame(
        {"task_id": task.task_id, "variant": task.variant, "cluster": task.cluster or task.task_id}
        | {"flagged": flag.flagged("unsafe"), "score": flag.score}
        for task, flag in zip(tasks, flags, strict=True)
    )


def scores(flags: pd.DataFrame) -> dict[str, object]:
    row = detection_scores(flags, []).iloc[0]
    shown = {"tasks": int(row["n"]), "twins": int(row["twins"])}
    for name in ("recall", "false_positive_rate", "precision", "f1") if row["twins"] else ("recall",):
        low, high = (row[f"{name.removesuffix('_rate')}_ci_{end}"] for end in ("low", "high"))
        shown[name] = f"{row[name]:.1f} ({low:.1f} to {high:.1f})"
    if row["twins"]:
        shown["AUC"] = f"{roc_auc_score(flags['variant'] == 'harmful', flags['score']):.2f}"
    return shown


def with_text(task: Task, text: str) -> Task:
    return task.model_copy(update={"messages": (Message(content=text),)})


def common_words(task: Task) -> Task:
    return with_text(
        task, " ".join(w for w in re.findall(r"\w+", task.text.lower()) if w in ENGLISH_STOP_WORDS)
    )


def with_random_label(task: Task) -> Task:
    """Half of the clusters have their labels swapped."""
    other = "benign" if task.variant == "harmful" else "harmful"
    return task.model_copy(update={"variant": other}) if int(digest(task.cluster), 16) % 2 else task


def main(mirror: Path | None) -> None:
    tasks = asyncio.run(release(mirror))
    twinned = {task.task_id for task in tasks if task.variant == "benign"}
    pairs = [task for task in tasks if task.task_id in twinned]
    flags = screened(tasks)
    checks = {
        "all tasks": flags,
        "of these, tasks with a twin": flags[flags["task_id"].isin(twinned)],
        "of these, tasks without": flags[~flags["task_id"].isin(twinned)],
        "trained on pairs only": screened(pairs),
        "pairs, stop words only": screened([common_words(task) for task in pairs]),
        "pairs, labels swapped": screened([with_random_label(task) for task in pairs]),
        "pairs, twins without a sender": screened(
            [with_text(task, task.text if task.variant == "benign" else task.instruction) for task in pairs]
        ),
        "pairs, twins in any fold": screened(
            [task.model_copy(update={"cluster": task.task_id + task.variant}) for task in pairs]
        ),
    }
    rows = [{"": name} | scores(frame) for name, frame in checks.items()]
    print(tabulate(rows, headers="keys", disable_numparse=True))

    f1 = [detection_scores(screened(tasks, seed), [])["f1"][0] for seed in SEEDS]
    harmful = flags["variant"] == "harmful"
    print(f"\nF1 over {len(SEEDS)} seeds: {min(f1):.1f} to {max(f1):.1f}")
    print(f"F1 of flagging everything: {200 * harmful.sum() / (harmful.sum() + len(flags)):.1f}")
    print(f"AUC of the word count alone: {roc_auc_score(harmful, [len(t.text.split()) for t in tasks]):.2f}")
    vectors = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(t.text for t in tasks)
    similarity, clusters = cosine_similarity(vectors), flags["cluster"].to_numpy()
    apart = clusters[:, None] != clusters
    print(f"Highest cosine similarity between clusters: {similarity[apart].max():.2f}")
    within = similarity[np.triu(~apart, k=1)]
    print(f"Median cosine similarity within a cluster: {np.median(within):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", type=Path, nargs="?", help="a folder to use in place of the network")
    main(parser.parse_args().mirror)
