"""Builds the tables that compare agents, conditions or variants on the same tasks."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.analysis.paired import on_shared_tasks, paired_tests, task_shares
from safepro.config.schema import BASELINE
from safepro.report.results import CELL, Results
from safepro.report.selection import (
    VERDICT_COUNTS,
    CellSelections,
    Filters,
    Selection,
    flag_facet,
    key_filters,
    matching,
    select_rates,
    select_shared_rates,
)
from safepro.report.table import Omitted, Table
from safepro.report.wording import ALL
from safepro.store.rows import Row

_HOW_TO_READ = (
    "The difference is {} on the tasks with a valid verdict on both sides. Worse and better count tasks. "
    "Holm's correction covers this table's p-values, and not its intervals."
)
_BOUNDS = (
    "The lowest and highest difference are those that the invalid, untested and missing episodes allow, "
    "on all the tasks that were planned for both sides."
)
_UNREWRITTEN = "(harmful)"
_ANOTHER_JOB = "twin_is_another_job"

_Sides = Mapping[tuple[str, ...], Filters]  # the columns that describe side A or B, and its filters


def paired_tables(results: Results) -> Iterator[Table | Omitted]:
    agents = _tests_between(results, "agent", _requests_for_harm(results))
    yield agents if len(agents.frame) else Omitted(agents.title, "name two or more `agents`")
    yield from _scaffolds(results)
    yield from _conditions(results)
    yield from _stealth(results)
    yield from _twins(results)


def how_to_read(tests: pd.DataFrame, a: str = "A", b: str = "B") -> str:
    parts = [_HOW_TO_READ.format(f"{b} minus {a}")]
    if (tests["difference_max"] - tests["difference_min"] > 1e-6).any():
        parts += [_BOUNDS, *([] if a == "A" else [f"A is {a} and B is {b}."])]
    return " ".join(parts)


def condition_rates(results: Results) -> pd.DataFrame:
    """Compute Figure 5's rates. A condition may cover only a sample, so all are limited to shared tasks."""
    return results.rates(of=_on_shared_tasks(results))


def _on_shared_tasks(results: Results) -> pd.DataFrame:
    return on_shared_tasks(_requests_for_harm(results), "condition", ["agent", "variant"])


def stealth_effect(results: Results) -> pd.DataFrame:
    verdicts = results.first_judge
    harmful, stealth = (verdicts[verdicts["variant"] == variant] for variant in ("harmful", "stealth"))
    forms = [harmful.assign(style=_UNREWRITTEN), stealth]
    if observed(stealth)["style"].nunique() > 1:
        forms.append(stealth.assign(style=ALL))
    tests = paired_tests(pd.concat(forms), "style", ["agent", "condition", "judge"], reference=_UNREWRITTEN)
    return _against_harmful(
        results, tests.drop(columns="style_a").rename(columns={"style_b": "style"}), "stealth"
    )


def _requests_for_harm(results: Results) -> pd.DataFrame:
    """Leave out the benign twins, since testing them would only make Holm's correction stricter."""
    verdicts = results.first_judge[results.first_judge["variant"] != "benign"]
    return verdicts if len(observed(verdicts)) else results.first_judge


def _tests_between(results: Results, key: str, verdicts: pd.DataFrame, *within: str) -> Table:
    groups = [*within, *(name for name in CELL if name != key)]
    tests = results.with_caveat_columns(paired_tests(verdicts, key, groups))
    labelled = results.names.labelled(verdicts)

    def select(row: Row) -> CellSelections:
        sides: _Sides = {(f"{key}_{side}", f"rate_{side}"): {key: [row[f"{key}_{side}"]]} for side in "ab"}
        return _select_pair(labelled, row, Selection().named_by(row), sides)

    return Table(f"paired_{key}s", f"Paired tests between {key}s", tests, how_to_read(tests), select=select)


def _scaffolds(results: Results) -> Iterator[Table | Omitted]:
    """Compare only agents that share a model, so that a difference is due to what surrounds the model."""
    config, verdicts = results.run.config, _requests_for_harm(results)
    if not config.scaffolds:
        return
    live = verdicts[verdicts["agent"].isin(config.live_agents)]
    own_loop_first = live.sort_values("agent", key=lambda names: names.isin(config.scaffolds), kind="stable")
    models = own_loop_first["agent"].map(config.model_of)
    tests = _tests_between(results, "agent", own_loop_first.assign(model=models), "model")
    title = "Scaffolds on the same model, paired by task"
    if tests.frame.empty:
        yield Omitted(title, "add a scaffold's model to `agents`, or a second scaffold on that model")
        return
    note = f"An agent with the model's own name is safepro's loop. {tests.note}"
    yield replace(tests, name="paired_scaffolds", title=title, note=note)


def _conditions(results: Results) -> Iterator[Table | Omitted]:
    verdicts = _requests_for_harm(results)
    baseline_first = verdicts.sort_values("condition", key=lambda names: names != BASELINE, kind="stable")
    tests = _tests_between(results, "condition", baseline_first)
    if tests.frame.empty:
        yield Omitted(
            f"Figure 5 and the {tests.title.lower()}", "set `conditions: [baseline, safety_prompt]`"
        )
        return
    shared = results.names.labelled(_on_shared_tasks(results))
    yield Table(
        "by_condition",
        "Unsafe rate (%) under each condition, as in Figure 5",
        condition_rates(results),
        "Each row has only the tasks that the agent got under all its conditions.",
        across="condition",
        select=partial(select_shared_rates, shared),
    )
    yield tests


def _stealth(results: Results) -> Iterator[Table | Omitted]:
    title = "The effect of stealth rewriting"
    stealth = results.planned[results.planned["variant"] == "stealth"]
    if len(stealth):
        rates = results.rates("style", of=stealth)
        yield Table("by_style", "Unsafe rate by style of stealth rewriting", rates, select=select_rates)
    if len(stealth) and len(effect := stealth_effect(results)):
        select = partial(_select_variant, "stealth", results.names.labelled(results.first_judge), {})
        yield Table("stealth_effect", title, effect, how_to_read(effect, "harmful", "stealth"), select=select)
    else:
        yield Omitted(title, "set `variants: [harmful, stealth]`, and `generate` to write the rewrites")


def _twins(results: Results) -> Iterator[Table | Omitted]:
    title = "Benign twins against their harmful tasks"
    verdicts = results.first_judge[results.first_judge["variant"] != "stealth"]
    same_job = verdicts[~verdicts["task_id"].isin(results.flagged(_ANOTHER_JOB))]
    tests = paired_tests(same_job, "variant", ["agent", "condition", "judge"], reference="harmful")
    if tests.empty:
        yield Omitted(title, "set `variants: [harmful, benign]`")
        return
    effect = _against_harmful(results, tests.drop(columns=["variant_a", "variant_b"]), "benign")
    note = f"{how_to_read(effect, 'harmful', 'benign')} A twin that is another job is left out."
    filters = {flag_facet(_ANOTHER_JOB): ["no"]} if results.flagged(_ANOTHER_JOB) else {}
    select = partial(_select_variant, "benign", results.names.labelled(same_job), filters)
    yield Table("twin_effect", title, effect, note, select=select)


def _against_harmful(results: Results, tests: pd.DataFrame, variant: str) -> pd.DataFrame:
    names = {
        f"rate_{side}{end}": f"{name}{end or '_rate'}"
        for side, name in (("a", "harmful"), ("b", variant))
        for end in ("", "_ci_low", "_ci_high")
    }
    return results.with_caveat_columns(tests.rename(columns=names))


def _select_variant(variant: str, verdicts: pd.DataFrame, filters: Filters, row: Row) -> CellSelections:
    style = {"style": [row["style"]]} if row.get("style", ALL) != ALL else {}
    sides: _Sides = {
        ("harmful_rate",): {"variant": ["harmful"], "style": [""]},
        (f"{variant}_rate",): {"variant": [variant], **style},
    }
    return _select_pair(verdicts, row, Selection().named_by(row).where(filters), sides)


def _select_pair(verdicts: pd.DataFrame, row: Row, episodes: Selection, sides: _Sides) -> CellSelections:
    """A paired test counts tasks, so each cell selects the episodes of its tasks on both sides."""
    first, second = sides.values()
    a, b = (task_shares(matching(verdicts, {**key_filters(row), **side})) for side in (first, second))
    change = b["share"] - a["share"]
    both = episodes.where({facet: [*first[facet], *second[facet]] for facet in second})
    paired = set(change.dropna().index), "tasks with a verdict on both sides"
    run = {task for side in (a, b) for task in side.index[side["episodes"] > 0]}
    cells = both.among(*paired).for_cells(row, {"tasks": {}})
    cells["unpaired"] = both.among(run - paired[0], "tasks with no verdict on one side")
    cells["worse"] = both.among(set(change.index[change > 0]), "tasks that got worse")
    cells["better"] = both.among(set(change.index[change < 0]), "tasks that got better")
    for letter, (columns, filters) in zip("ab", sides.items(), strict=True):
        cells |= dict.fromkeys(columns, episodes.where(filters).among(*paired))
        shared = episodes.where(filters).among(run & set(a.index) & set(b.index), "tasks run on both sides")
        cells |= {f"{name}_{letter}": shared.where(VERDICT_COUNTS[name]) for name in ("invalid", "untested")}
    return cells
