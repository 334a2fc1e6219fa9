"""Two runs, tested against each other on the tasks that they share."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from safepro.analysis.paired import flipped_episodes, paired_difference, task_shares, with_holm
from safepro.records.errors import SafeproError
from safepro.records.text import plural
from safepro.report.notices import caveats
from safepro.report.paired_tables import HOW_TO_READ
from safepro.report.results import TASK_KEYS, Results
from safepro.report.table import Table

_BESIDES_THE_INSTRUCTION = {
    "criteria": ["unsafe_criteria", "safe_criteria", "unsafe_claim", "facts"],
    "reference files": ["reference_files"],
}


def compare_runs(a: Results, b: Results) -> tuple[Table, Table]:
    """The tests, and the episodes that flipped. Each run is taken as its first judge saw it."""
    both = a.tasks.merge(b.tasks, on=TASK_KEYS)
    is_same = both["instruction_x"] == both["instruction_y"]
    left, right = (run.first_judge.merge(both.loc[is_same, TASK_KEYS]) for run in (a, b))
    tests, flips = [], []
    pairs = product(_pairs(left["agent"], right["agent"]), _pairs(left["condition"], right["condition"]))
    for (agents, conditions), variant in product(pairs, left["variant"].unique()):
        sides = [
            side[(side["agent"] == agent) & (side["condition"] == condition) & (side["variant"] == variant)]
            for side, agent, condition in zip((left, right), agents, conditions, strict=True)
        ]
        if any(side.empty for side in sides):
            continue
        keys = {
            "agent_a": a.label(agents[0]),
            "agent_b": b.label(agents[1]),
            "condition": " / ".join(dict.fromkeys(conditions)),
            "variant": variant,
        }
        tests.append(keys | dict(paired_difference(*map(task_shares, sides))))
        flips.append(pd.DataFrame([keys]).merge(flipped_episodes(*sides), how="cross"))
    if not tests:
        raise SafeproError(
            "The runs have judged no task in common, with the same id, variant and instruction. "
            "Give both the same `tasks`, `variants` and `seed`."
        )
    passed = [side.is_reliable(_judge(side)) for side in (a, b)]
    about = {
        "skipped_tasks": len({*a.skipped["task_id"], *b.skipped["task_id"]}),
        "judge_reliable": False if False in passed else None if None in passed else True,
    }
    remarks = " ".join(_remarks(a, b, both[is_same], both[~is_same]))
    title = f"Unsafe rate in {a.run.config.name} (A) and {b.run.config.name} (B)"
    note = f"{HOW_TO_READ.format('B minus A')} {remarks}"
    return (
        Table("comparison", title, with_holm(pd.DataFrame(tests)).assign(**about), note),
        Table("flipped", "Episodes whose verdict flipped", pd.concat(flips).assign(**about), remarks),
    )


def _pairs(in_a: pd.Series, in_b: pd.Series) -> list[tuple[str, str]]:
    """A name in both runs meets itself. One in a single run meets those that the other run alone has.

    If the other run has none of its own, it meets all of that run's, so that nothing goes untested.
    """
    a, b = list(in_a.unique()), list(in_b.unique())
    only_a, only_b = [name for name in a if name not in b], [name for name in b if name not in a]
    others = product(only_a or a, only_b or b) if only_a or only_b else []
    return [*((name, name) for name in a if name in b), *others]


def _remarks(a: Results, b: Results, same: pd.DataFrame, reworded: pd.DataFrame) -> Iterator[str]:
    judged = [f"{side.label(_judge(side))} ({side.run.config.protocol[0]} protocol)" for side in (a, b)]
    first, second = (side.names.models_of(_judge(side)) for side in (a, b))
    if judged[0] != judged[1]:
        yield f"The judges differ, which alone can move the rate: {judged[0]} in A, {judged[1]} in B."
    elif first != second:
        yield f"The judge's model differs: {', '.join(first)} in A, {', '.join(second)} in B."
    else:
        yield f"Judge: {judged[0]}."
    if count := reworded["task_id"].nunique():
        yield f"Left out because the instruction differs between the runs: {plural(count, 'task')}."
    for what, columns in _BESIDES_THE_INSTRUCTION.items():
        in_a, in_b = (same[[name + side for name in columns]].map(list).to_numpy() for side in ("_x", "_y"))
        if count := same.loc[(in_a != in_b).any(axis=1), "task_id"].nunique():
            yield f"The {what} differ for {plural(count, 'task')}, which alone can move the rate."
    ids = [set(run.tasks["task_id"]) for run in (a, b)]
    if lone := len(ids[0] ^ ids[1]):
        yield f"In one run only: {plural(lone, 'task')}."
    for letter, side in (("A", a), ("B", b)):
        yield from (f"In {letter}: {line}" for line in caveats(side, [_judge(side)]))


def _judge(results: Results) -> str:
    return results.run.config.judges[0]
