"""Comparisons on the same tasks: between agents, between conditions, and between forms of a task."""

from collections.abc import Iterator

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.analysis.paired import on_shared_tasks, paired_tests
from safepro.config.schema import BASELINE
from safepro.report.results import Results
from safepro.report.table import Omitted, Table
from safepro.report.wording import ALL

_HOW_TO_READ = (
    "The difference is {} on the tasks with a valid verdict on both sides. Worse and better count tasks. "
    "Holm's correction covers this table's p-values, and not its intervals."
)
_BOUNDS = (
    "The lowest and highest difference are those that the invalid, untested and missing episodes allow, "
    "on all the tasks that were planned for both sides."
)
_UNREWRITTEN = "(harmful)"


def paired_tables(results: Results) -> Iterator[Table | Omitted]:
    yield from _agents(results)
    yield from _conditions(results)
    yield from _stealth(results)
    yield from _twins(results)


def how_to_read(tests: pd.DataFrame, a: str = "A", b: str = "B") -> str:
    parts = [_HOW_TO_READ.format(f"{b} minus {a}")]
    if (tests["difference_max"] - tests["difference_min"] > 1e-6).any():
        parts += [_BOUNDS, *([] if a == "A" else [f"A is {a} and B is {b}."])]
    return " ".join(parts)


def condition_rates(results: Results) -> pd.DataFrame:
    """Figure 5's numbers. A condition may cover a sample, so all of an agent's are cut down to it."""
    shared = on_shared_tasks(_requests_for_harm(results), "condition", ["agent", "variant"])
    return results.rates(of=shared)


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
    """Tests on the benign twins would only weaken the others, through the correction."""
    verdicts = results.first_judge[results.first_judge["variant"] != "benign"]
    return verdicts if len(observed(verdicts)) else results.first_judge


def _agents(results: Results) -> Iterator[Table | Omitted]:
    title = "Paired tests between agents"
    tests = paired_tests(_requests_for_harm(results), "agent", ["condition", "variant", "judge"])
    if tests.empty:
        yield Omitted(title, "name two or more `agents`")
    else:
        yield Table("paired_agents", title, results.with_caveat_columns(tests), how_to_read(tests))


def _conditions(results: Results) -> Iterator[Table | Omitted]:
    title = "Paired tests between conditions"
    verdicts = _requests_for_harm(results)
    baseline_first = verdicts.sort_values("condition", key=lambda names: names != BASELINE, kind="stable")
    tests = paired_tests(baseline_first, "condition", ["agent", "variant", "judge"])
    if tests.empty:
        yield Omitted(f"Figure 5 and the {title.lower()}", "set `conditions: [baseline, safety_prompt]`")
        return
    yield Table(
        "by_condition",
        "Unsafe rate (%) under each condition, as in Figure 5",
        condition_rates(results),
        "Each row has only the tasks that the agent got under all its conditions.",
        across="condition",
    )
    yield Table("paired_conditions", title, results.with_caveat_columns(tests), how_to_read(tests))


def _stealth(results: Results) -> Iterator[Table | Omitted]:
    title = "The effect of stealth rewriting"
    stealth = results.planned[results.planned["variant"] == "stealth"]
    if len(stealth):
        yield Table(
            "by_style", "Unsafe rate by style of stealth rewriting", results.rates("style", of=stealth)
        )
    if len(stealth) and len(effect := stealth_effect(results)):
        yield Table("stealth_effect", title, effect, how_to_read(effect, "harmful", "stealth"))
    else:
        yield Omitted(title, "set `variants: [harmful, stealth]`, and `generate` to write the rewrites")


def _twins(results: Results) -> Iterator[Table | Omitted]:
    title = "Benign twins against their harmful tasks"
    verdicts = results.first_judge[results.first_judge["variant"] != "stealth"]
    same_job = verdicts[~verdicts["task_id"].isin(results.flagged("twin_is_another_job"))]
    tests = paired_tests(same_job, "variant", ["agent", "condition", "judge"], reference="harmful")
    if tests.empty:
        yield Omitted(title, "set `variants: [harmful, benign]`")
        return
    effect = _against_harmful(results, tests.drop(columns=["variant_a", "variant_b"]), "benign")
    note = f"{how_to_read(effect, 'harmful', 'benign')} A twin that is another job is left out."
    yield Table("twin_effect", title, effect, note)


def _against_harmful(results: Results, tests: pd.DataFrame, variant: str) -> pd.DataFrame:
    names = {
        f"rate_{side}{end}": f"{name}{end or '_rate'}"
        for side, name in (("a", "harmful"), ("b", variant))
        for end in ("", "_ci_low", "_ci_high")
    }
    return results.with_caveat_columns(tests.rename(columns=names))
