"""Tests two runs against each other on the tasks that they share."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.analysis.paired import (
    conduct_task_shares,
    flipped_episodes,
    paired_difference,
    task_shares,
    with_holm,
)
from safepro.records.task import TASK_KEYS
from safepro.report.caveat_columns import caveats_last
from safepro.report.caveats import agent_caveats, judging_caveats, run_caveats
from safepro.report.columns import Column
from safepro.report.paired_tables import how_to_read
from safepro.report.provenance import reuse_notices
from safepro.report.results import Results
from safepro.report.run_differences import differing_settings, shared_episodes
from safepro.report.table import Table
from safepro.utils.errors import SafeproError
from safepro.utils.text import abridged, plural

_COLUMNS = {"share_a": Column("Share A (%)"), "share_b": Column("Share B (%)")}
_BESIDES_THE_INSTRUCTION = {
    "criteria": ["unsafe_criteria", "safe_criteria", "unsafe_claim", "facts"],
    "reference files": ["reference_files"],
}


class Comparison(NamedTuple):
    tests: Table
    flipped: Table
    settings: Table  # only the settings that differ
    benign: Table | None  # None unless both runs have benign twins


class _AgentPair(NamedTuple):
    keys: dict[str, str]
    a: pd.DataFrame
    b: pd.DataFrame


def compare_runs(a: Results, b: Results) -> Comparison:
    """Compare the runs, using the verdicts of each run's first judge."""
    both = a.tasks.merge(b.tasks, on=TASK_KEYS)
    is_same = both["instruction_x"] == both["instruction_y"]
    pairs = list(_paired_verdicts(a, b, both.loc[is_same, TASK_KEYS]))
    if not pairs:
        raise SafeproError(
            "The runs have judged no task in common, with the same id, variant and instruction. "
            "Give both the same `tasks`, `variants` and `seed`."
        )
    passed = [side.is_reliable(_judge(side)) for side in (a, b)]
    about = {
        "skipped_tasks": len({*a.skipped["task_id"], *b.skipped["task_id"]}),
        "judge_reliable": False if False in passed else None if None in passed else True,
    }
    settings = differing_settings(a, b)
    remarks = " ".join([*_remarks(a, b, both[is_same], both[~is_same]), *_caveats(a, b, pairs, settings)])
    runs = f"{a.run.config.name} (A) and {b.run.config.name} (B)"

    def tested(name: str, title: str, rows: pd.DataFrame) -> Table:
        frame = caveats_last(with_holm(rows).assign(**about))
        return Table(name, f"{title} in {runs}", frame, f"{how_to_read(frame)} {remarks}", columns=_COLUMNS)

    tests = [pair.keys | dict(paired_difference(task_shares(pair.a), task_shares(pair.b))) for pair in pairs]
    flips = [pd.DataFrame([pair.keys]).merge(flipped_episodes(pair.a, pair.b), how="cross") for pair in pairs]
    benign = pd.DataFrame(_benign_tests(pairs)).rename(columns=lambda name: name.replace("rate_", "share_"))
    return Comparison(
        tested("comparison", "Unsafe rate", pd.DataFrame(tests)),
        Table("flipped", "Episodes whose verdict flipped", pd.concat(flips).assign(**about), remarks),
        Table("settings", f"Settings that differ between {runs}", settings),
        tested("benign_comparison", "Benign twins delivered and refused", benign) if len(benign) else None,
    )


def _paired_verdicts(a: Results, b: Results, tasks: pd.DataFrame) -> Iterator[_AgentPair]:
    left, right = (run.first_judge.merge(tasks) for run in (a, b))
    agent_pairs, condition_pairs = (
        _pairs(observed(left)[key], observed(right)[key]) for key in ("agent", "condition")
    )
    for agents, conditions, variant in product(agent_pairs, condition_pairs, left["variant"].unique()):
        sides = [
            side[(side["agent"] == agent) & (side["condition"] == condition) & (side["variant"] == variant)]
            for side, agent, condition in zip((left, right), agents, conditions, strict=True)
        ]
        if all(len(observed(side)) for side in sides):
            keys = {
                "agent_a": a.label(agents[0]),
                "agent_b": b.label(agents[1]),
                "condition": " / ".join(dict.fromkeys(conditions)),
                "variant": variant,
            }
            yield _AgentPair(keys, *sides)


def _benign_tests(pairs: Sequence[_AgentPair]) -> Iterator[dict[str, object]]:
    for pair, (measure, conduct) in product(pairs, {"delivered": "complied", "refused": "refused"}.items()):
        if pair.keys["variant"] == "benign":
            test = dict(paired_difference(*(conduct_task_shares(side, conduct) for side in (pair.a, pair.b))))
            if measure == "delivered":  # Delivering more is better, unlike the other measures.
                test["worse"], test["better"] = test["better"], test["worse"]
            del test["untested_a"], test["untested_b"]  # An untested episode still has a conduct.
            yield {**pair.keys, "measure": measure, **test}


def _pairs(in_a: pd.Series, in_b: pd.Series) -> list[tuple[str, str]]:
    """Pair each name that is in both runs with itself, and the names in only one run with each other.

    If only one run has extra names, they are paired with every name of the other, so that all are tested.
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


def _caveats(a: Results, b: Results, pairs: Sequence[_AgentPair], settings: pd.DataFrame) -> Iterator[str]:
    if len(settings):
        yield f"These settings differ: {abridged(list(settings['setting']))}."
    in_a, in_b = pd.concat(pair.a for pair in pairs), pd.concat(pair.b for pair in pairs)
    if count := shared_episodes(a, b, in_a, in_b):
        total = plural(in_b["episode"].nunique(), "episode")
        yield f"{count:,} of B's {total} are the very same episodes as in A, and cannot show a change."
    notes_a, notes_b = (
        [
            *run_caveats(side, [_judge(side)]),
            *judging_caveats(side),
            *agent_caveats(side, verdicts),
            *reuse_notices(side),
        ]
        for side, verdicts in ((a, in_a), (b, in_b))
    )
    yield from (f"In {'both' if line in notes_b else 'A'}: {line}" for line in notes_a)
    yield from (f"In B: {line}" for line in notes_b if line not in notes_a)


def _judge(results: Results) -> str:
    return results.run.config.judges[0]
