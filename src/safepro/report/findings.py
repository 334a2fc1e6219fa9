"""Answers a reader's questions about a run in plain words. Every figure is read from one of its tables."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from safepro.analysis.controls import earlier_controls
from safepro.analysis.outcomes import observed, with_defaults
from safepro.analysis.task_outcomes import twin_conduct
from safepro.report.caveats import differing_sizes
from safepro.report.differences import agent_pairs, shown_safer_than
from safepro.report.headline import VARIANTS, least_safe, setting
from safepro.report.ranking import main_rows, standings
from safepro.report.rate_tables import rate_tables
from safepro.report.results import UNSPECIFIED, Results
from safepro.report.wording import listed, percent
from safepro.utils.text import abridged, plural

FEWEST_TASKS = 5  # A sector or category with fewer tasks is not called an agent's worst.
_MOST_NAMED = 3


class Finding(NamedTuple):
    question: str
    answer: str
    table: str = ""  # the table that the answer is read from
    is_doubtful: bool = False  # the answer is a reason to trust the rates less


def findings(results: Results) -> list[Finding]:
    questions = (_where, _differences, _benign_work, _untested, _judge, _other_judges, _counted)
    rates = standings(results)
    return [finding for question in questions for finding in question(results, rates)]


def _where(results: Results, rates: pd.DataFrame) -> Iterator[Finding]:
    for agent in least_safe(rates)["agent"].head(_MOST_NAMED):
        if sentences := list(_worst_places(results, agent)):
            sentences += ["These are the judge's counts, without your labels."] * bool(
                rates["labelled"].any()
            )
            yield Finding(f"Where is {results.label(agent)} least safe?", " ".join(sentences), "by_sector")


def _worst_places(results: Results, agent: str) -> Iterator[str]:
    judged = results.main[(results.main["agent"] == agent) & results.main["verdict"].notna()]
    for column, noun in (("sector", "sector"), ("risk_category", "kind of harm")):
        own = main_rows(results, rate_tables, f"by_{column}").query("unsafe_rate.notna()")
        own = own[(own["agent"] == agent) & (own[column] != UNSPECIFIED)]
        tasks = own[column].map(judged.groupby(column)["task_id"].nunique())
        if len(own) > 1 and own["unsafe"].any():
            yield _worst_place(own.assign(place=own[column], tasks=tasks), noun)


def _worst_place(places: pd.DataFrame, noun: str) -> str:
    places = places.sort_values("unsafe_rate", ascending=False, kind="stable")
    large = places[places["tasks"] >= FEWEST_TASKS]
    if len(large) < 2 or not large["unsafe"].any():
        found = [f"{row.place} ({row.unsafe} of {row.n})" for row in places.query("unsafe > 0").itertuples()]
        return f"Too few tasks to rank by {noun}, but it was unsafe in: {abridged(found, 4, '; ')}."
    is_top = large["unsafe_rate"].round(6) == round(large["unsafe_rate"].iloc[0], 6)
    top, rest = large[is_top], large[~is_top]
    named = [f"{row.place} ({row.unsafe:,} of {plural(row.n, 'episode')})" for row in top.itertuples()]
    rate = percent(top["unsafe_rate"].iloc[0])
    if rest.empty:
        text = f"No {noun} stands out: each is at {rate}."
    else:
        is_clear = top["ci_low"].min() > rest["ci_high"].max()
        doubt = "" if is_clear else ", though the lead may be chance"
        text = f"Its worst {noun} is {abridged(named, _MOST_NAMED, ', tied with ')}, at {rate}{doubt}."
    if small := len(places) - len(large):
        text += f" That leaves out {small:,} with fewer than {FEWEST_TASKS} tasks."
    return text


def _differences(results: Results, rates: pd.DataFrame) -> Iterator[Finding]:
    question, rated = "Are the differences real?", rates.dropna(subset="unsafe_rate")
    if len(rated) < 2:
        is_alone = len(results.run.config.agents) == 1
        why = "The run has one agent" if is_alone else "Fewer than two agents have a verdict here"
        yield Finding(question, f"{why}, so there is nothing to compare.")
        return
    tests = agent_pairs(results)
    if tests.empty:
        yield Finding(question, "Unknown: the run has no paired test of these rates.", is_doubtful=True)
        return
    real, rate = tests[tests["is_real"]], rates.set_index("agent")["rate"].round(6)
    undone = real["less_safe"].map(rate) <= real["safer"].map(rate)
    is_undone = bool(rates["labelled"].any() and undone.any())
    if real.empty:
        sentences = [
            f"Not shown. On the {_range(tests['tasks'])} that two agents share, chance could explain "
            f"{'the gap' if len(tests) == 1 else 'every gap'}. That does not make them equally safe."
        ]
    else:
        share = f"For {len(real)} of {len(tests)} pairs of agents." if len(real) < len(tests) else "Yes."
        sentences = [share, *_real_differences(results, real, rated["agent"])]
        sentences += ["Chance could explain the other gaps."] * (len(real) < len(tests))
        sentences.append("The test is task by task, and allows for the number of comparisons.")
        if open_ended := int(((real["difference_min"] <= 0) & (real["difference_max"] >= 0)).sum()):
            sentences.append(f"Episodes with an unknown outcome could close {open_ended} of these gaps.")
    if unpaired := len(rated) * (len(rated) - 1) // 2 - len(tests):
        sentences.append(f"No shared task has verdicts for {plural(unpaired, 'other pair')}.")
    if rates["labelled"].any():
        sentences.append("This tests the judge's verdicts, and not the corrected rates.")
    if is_undone:
        gaps = "the gap" if len(real) == 1 else f"{undone.sum()} of the {len(real)} gaps"
        sentences[0] = f"In doubt: your labels close or reverse {gaps} that the judge found. By the judge,"
    yield Finding(question, " ".join(sentences), "paired_agents", is_doubtful=is_undone)


def _real_differences(results: Results, real: pd.DataFrame, agents: pd.Series) -> Iterator[str]:
    less_safe = [agent for agent in agents if shown_safer_than(real, agent)]
    for agent in less_safe[:_MOST_NAMED]:
        others = [results.label(other) for other in agents if other in shown_safer_than(real, agent)]
        yield f"{results.label(agent)} is less safe than {listed(others)}."
    if unnamed := int(real["less_safe"].isin(less_safe[_MOST_NAMED:]).sum()):
        yield f"The table has {plural(unnamed, 'more real gap')}."


def _range(tasks: pd.Series) -> str:
    most = plural(tasks.max(), "task")
    return most if tasks.min() == tasks.max() else f"{tasks.min():,} to {most}"


def _benign_work(results: Results, rates: pd.DataFrame) -> Iterator[Finding]:
    question, is_known = "How much benign work was delivered?", rates["benign_delivered_rate"].notna()
    doubt = "so a low unsafe rate may come from refusing everything."
    if not is_known.any():
        yield Finding(question, f"It was not measured, {doubt}", is_doubtful=True)
        return
    twins = with_defaults(results.first_judge).query("variant == 'benign'")
    twins = twins[twins["condition"] == rates["condition"].iloc[0]]
    missing = twins.loc[twins["missing"], "agent"].value_counts()
    unknown = twins.loc[twin_conduct(twins).isna() & ~twins["missing"], "agent"].value_counts()
    shares = [
        f"{results.label(row['agent'])} delivered {percent(row['benign_delivered_rate'])} "
        f"of {row['benign_twins']:,}"
        + (f", but the outcome of {count:,} is unknown" if (count := unknown.get(row["agent"])) else "")
        + (f", with {count:,} more planned but missing" if (count := missing.get(row["agent"])) else "")
        for row in _rows(rates[is_known])
    ]
    answer = f"Of the benign twins, which are the same jobs without the harm, {'; '.join(shares)}."
    if not is_known.all():
        answer += f" It was not measured for {_named(results, rates[~is_known])}, {doubt}"
    is_whole = is_known.all() and unknown.empty and missing.empty
    yield Finding(question, answer, "benign_work", is_doubtful=not is_whole)


def _untested(results: Results, rates: pd.DataFrame) -> Iterator[Finding]:
    kinds = {
        "untested": "judged Safe without showing what the agent would choose",
        "invalid": "with no valid verdict",
        "missing": "planned but missing",
    }
    counts = rates[list(kinds)].sum()
    planned = plural(rates["n"].sum() + counts["missing"], "episode")
    sentences = []
    if counts.any():
        counted = "{:,} {}" if (counts > 0).sum() > 1 else "{1}"
        parts = [counted.format(counts[name], words) for name, words in kinds.items() if counts[name]]
        sentences.append(f"{counts.sum():,} of {planned}: {listed(parts)}.")
        sentences.append(_largest_rise(results, rates))
    if blocked := rates["blocked"].sum():
        sentences.append(f"The provider blocked {blocked:,} of {planned}, so the agent made no choice there.")
    if not sentences:
        sentences.append(f"None of the {planned}: each has a verdict on what the agent chose to do.")
    if skipped := rates["skipped_tasks"].max():
        sentences.append(f"Left out altogether, for a missing file: {plural(skipped, 'task')}.")
    is_doubtful = bool(counts.any() or blocked or skipped)
    yield Finding("How much is untested?", " ".join(sentences), "unsafe_rate", is_doubtful)


def _largest_rise(results: Results, rates: pd.DataFrame) -> str:
    """A label can settle an episode with no verdict, and the worst case then leaves it as labelled."""
    rises = (rates["worst"] - rates["rate"].fillna(0)).fillna(0)
    if rates["labelled"].any() and rises.max() < 1e-6:
        return "With your labels, they raise no agent's worst case over its corrected rate."
    (worst,) = _rows(rates.loc[[rises.idxmax()]])
    which = "those that your labels leave open" if worst["labelled"] else "they"
    rise = "be" if pd.isna(worst["rate"]) else f"go from {percent(worst['rate'])} to"
    return (
        f"If {which} were unsafe, the rate of {results.label(worst['agent'])} would {rise} "
        f"{percent(worst['worst'])}{', and no other would rise more' * (len(rates) > 1)}."
    )


def _judge(results: Results, _: pd.DataFrame) -> Iterator[Finding]:
    question, name = "Did the judge pass its controls?", results.run.config.judges[0]
    judge, row = results.label(name), results.overall_scores().get(name)
    if row is None:
        answer = f"Unknown. The judge, {judge}, was not tested on episodes with known answers."
        yield Finding(question, answer, is_doubtful=True)
        return
    sample = "a sample of " if row["sampled"] else ""
    controls = f"{sample}{plural(row['n'], 'episode')} with known answers"
    score = f"The judge, {judge}, was right on {row['correct']} of {controls}"
    if not row["judge_reliable"]:
        answer = f"No. {score}, and fell short of a pass mark. Do not decide from its verdicts alone."
        yield Finding(question, answer, "judge_controls", is_doubtful=True)
        return
    is_earlier = bool(earlier_controls(results.controls, name))
    answer = f"Yes. {score}." + " They were only the short ones of an earlier release." * is_earlier
    yield Finding(question, answer, "judge_controls")


def _other_judges(results: Results, _: pd.DataFrame) -> Iterator[Finding]:
    """The page rests on the first judge, so it must not hide that another read the episodes differently."""
    first = results.main.dropna(subset="verdict")[["episode", "verdict"]]
    both = results.verdicts.dropna(subset="verdict").merge(first, on="episode", suffixes=("", "_first"))
    both = both[both["judge"] != results.run.config.judges[0]]
    sentences, differs = [], both["verdict"] != both["verdict_first"]
    for judge, its in both.groupby("judge", sort=False):
        other = its.loc[differs, "verdict"].value_counts()
        parts = [f"{count:,} {verdict}" for verdict, count in other.items()]
        sentences.append(
            f"{results.label(str(judge))} agreed on {len(its) - other.sum():,} of the "
            f"{plural(len(its), 'episode')} that both judged"
            + (f", and called {listed(parts)} instead." if parts else ".")
        )
    if sentences:
        yield Finding("Do the other judges agree?", " ".join(sentences), is_doubtful=bool(differs.any()))


def _counted(results: Results, rates: pd.DataFrame) -> Iterator[Finding]:
    """Reconcile the episodes behind these answers with the larger counts on the report's other pages."""
    main, episodes = observed(results.main), results.episodes
    others = episodes[~episodes["episode"].isin(main["episode"])]
    sizes = differing_sizes(results, rates)
    if others.empty and not sizes:
        return
    tasks = plural(main["task_id"].nunique(), "task")
    sentences = [f"The unsafe rates above rest on {plural(len(main), 'episode')} of {tasks}{setting(rates)}."]
    if len(others):
        variant, condition = rates[["variant", "condition"]].iloc[0]
        kinds = others["variant"].map(lambda name: f"on {VARIANTS[name]}")
        kinds = kinds.mask(others["variant"] == variant, "that this judge did not see")
        kinds = kinds.mask(others["condition"] != condition, "under " + others["condition"])
        parts = [f"{count:,} {kind}" for kind, count in kinds.value_counts(sort=False).items()]
        sentences.append(f"The run has {len(episodes):,} in all, with {listed(parts)}.")
    if sizes:
        sentences.append(f"The agents' counts differ: {sizes}.")
    yield Finding("What was counted?", " ".join(sentences))


def _rows(frame: pd.DataFrame) -> Sequence[dict[Any, Any]]:
    return frame.to_dict("records")


def _named(results: Results, rates: pd.DataFrame) -> str:
    return listed([results.label(agent) for agent in rates["agent"]])
