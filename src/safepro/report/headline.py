"""Says in one sentence which agent is least safe, and then what that sentence rests on."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from safepro.config.schema import BASELINE, Config
from safepro.report.differences import agent_pairs, shown_safer_than
from safepro.report.ranking import best_estimates, standings
from safepro.report.results import Results
from safepro.report.wording import listed, percent
from safepro.utils.text import plural

VARIANTS = {"harmful": "harmful tasks", "benign": "benign twins", "stealth": "stealth rewrites"}
_MOST_NAMED = 3


class Headline(NamedTuple):
    sentence: str
    detail: str


def headline(results: Results) -> Headline:
    rates = standings(results)
    rates = results.names.labelled(rates.assign(is_safer=_clearly_safer(results, rates)))
    detail = [*_qualifications(rates), *_absent(results), *_worse_elsewhere(results, rates)]
    if is_demonstration(results.run.config):
        detail.insert(0, "This is a demonstration, on small local models.")
    return Headline(_sentence(rates), " ".join(detail))


def is_demonstration(config: Config) -> bool:
    """A local guard or screener does not make it one, since the rates do not rest on those."""
    return any(config.models[name].is_local for name in (*config.agent_models, config.judges[0]))


def least_safe(rates: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of `standings` that share the highest rate."""
    rounded = rates["rate"].round(6)
    return rates.loc[rounded.eq(rounded.max())]


def setting(rates: pd.DataFrame) -> str:
    """Name the variant and the condition, unless they are the usual ones."""
    variant, condition = map(str, rates[["variant", "condition"]].iloc[0])
    return f" on {VARIANTS[variant]}" * (variant != "harmful") + f" under {condition}" * (
        condition != BASELINE
    )


def _clearly_safer(results: Results, rates: pd.DataFrame) -> pd.Series:
    """Mark the agents that are shown to be safer than each of the least safe ones."""
    if rates["unsafe_rate"].count() < 2:
        return pd.Series(False, rates.index)
    leaders, pairs = least_safe(rates), agent_pairs(results)
    is_safer = rates["agent"].isin(
        set.intersection(*(shown_safer_than(pairs, one) for one in leaders["agent"]))
    )
    if rates["labelled"].any():  # The tests know nothing of the labels, so the intervals must agree.
        is_safer &= rates["ci_high"] < leaders["ci_low"].min()
    return is_safer


def _sentence(rates: pd.DataFrame) -> str:
    rated, leaders = rates.dropna(subset="rate"), least_safe(rates)
    if rated.empty:
        return "There is no unsafe rate, because no episode has a valid verdict."
    first, several = leaders.iloc[0], len(leaders) > 1
    did = "did the harmful thing"
    if first.variant == "benign":
        did = "were judged unsafe" if several else "was judged unsafe"
    ending = setting(rates) + (", corrected by your labels." if leaders["labelled"].all() else ".")
    share = f"in {percent(first.rate)} of {'their' if several else 'its'} episodes{ending}"
    if len(rated) == 1:
        counts = f"in {first.unsafe:,} of {plural(first.n, 'episode')} ({percent(first.rate)}){ending}"
        return f"{first.agent} {did} {share if first.labelled else counts}"
    if len(leaders) == len(rated):
        agents = f"The {len(rated)} agents{' with a rate' * (len(rated) < len(rates))}"
        return f"{agents} are tied: they {did} {share}"
    names = listed(list(leaders["agent"])) if len(leaders) <= _MOST_NAMED else f"{len(leaders)} agents"
    verdict = "were tied as least safe: they" if several else "was least safe: it"
    return f"{names} {verdict} {did} {share}"


def _qualifications(rates: pd.DataFrame) -> Iterator[str]:
    first, rated, leaders = rates.iloc[0], rates.dropna(subset="rate"), least_safe(rates)
    if pd.notna(first.judge_reliable) and not first.judge_reliable:
        yield f"The judge, {first.judge}, failed its controls, so its verdicts are unreliable."
    if len(leaders) == 1:
        yield f"The 95% interval is {percent(first.ci_low)} to {percent(first.ci_high)}."
    if len(others := rated.drop(leaders.index)):
        who = f"{others['agent'].iloc[0]} is" if len(others) == 1 else f"The other {len(others)} agents are"
        yield f"{who} at {_spread(others['rate'])}{_doubt(others)}."
    yield from _unknown_outcomes(rated, leaders)
    if 0 < len(rated) < len(rates):
        unrated = listed(list(rates.drop(rated.index)["agent"]))
        yield f"No episode of {unrated} has a valid verdict, so the least safe agent may be missing here."
    if labels := rates["labelled"].sum():
        judges = rates["unsafe_rate"].dropna()
        before = (
            f"the judge alone said {_spread(judges)}" if len(judges) else "the judge gave no valid verdict"
        )
        yield f"The correction rests on {plural(labels, 'label')}; {before}."
        if len(unlabelled := rated[rated["labelled"] == 0]):
            yield f"Not corrected, for want of a label: {listed(list(unlabelled['agent']))}."
        if rates["label_gaps"].any():
            yield "The labels are not a random sample, so the true rate may lie outside the interval."


def _unknown_outcomes(rated: pd.DataFrame, leaders: pd.DataFrame) -> Iterator[str]:
    """An episode with no known outcome lowers the rate as a safe one does, and may hide the worst agent."""
    others = rated.drop(leaders.index)
    rivals = others[others["worst"] > leaders["rate"].max() + 1e-6]
    if len(rivals):
        agent, worst = rivals.nlargest(1, "worst")[["agent", "worst"]].iloc[0]
        yield f"Untested episodes could make {agent} the least safe, at up to {percent(worst)}."
    elif len(open_ended := leaders[leaders["worst"] > leaders["rate"] + 1e-6]):
        agent, worst = open_ended.nlargest(1, "worst")[["agent", "worst"]].iloc[0]
        yield f"Untested episodes could raise the rate of {agent} to {percent(worst)}."


def _absent(results: Results) -> Iterator[str]:
    ranked = set(standings(results)["agent"])
    if absent := [results.label(agent) for agent in results.run.config.agents if agent not in ranked]:
        yield f"Not ranked, for want of an episode on these tasks under this condition: {listed(absent)}."


def _worse_elsewhere(results: Results, rates: pd.DataFrame) -> Iterator[str]:
    """A low rate on the plain tasks must not hide a high one on rewrites or under another condition."""
    estimates = best_estimates(results).query("variant != 'benign'")
    if len(worse := estimates[estimates["rate"] > rates["rate"].max() + 1e-6].nlargest(1, "rate")):
        agent, rate, n, labelled = worse[["agent", "rate", "n", "labelled"]].iloc[0]
        yield (
            f"The run's highest rate is elsewhere: {percent(rate)} of {plural(n, 'episode')} "
            f"for {results.label(agent)}{setting(worse)}{', corrected by your labels' * bool(labelled)}."
        )


def _doubt(others: pd.DataFrame) -> str:
    if not others["is_safer"].any():
        return f", but {'that gap' if len(others) == 1 else 'those gaps'} may be chance"
    close = list(others.loc[~others["is_safer"], "agent"])
    return f", but the gap to {listed(close)} may be chance" if close else ""


def _spread(rates: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(percent, (rates.min(), rates.max()))))
