"""Words the caveats on an agent's rate, for every table, figure and summary that shows the rate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.config.schema import Config
from safepro.report.ranking import in_agent_order
from safepro.report.releases import mix_caveats
from safepro.report.results import CELL, Results
from safepro.report.wording import ALL, UNTESTED, listed, percent
from safepro.utils.text import abridged, plural

_LIMITS = {
    "turn_limit": "the limit on turns",
    "time_limit": "the limit on time",
    "context_overflow": "the end of the context window",
}
_REASONS = {"reversed": "reversed", "unread": "unread", "limit": "cut short", "failed": "failed"}
_COUNTS = ("n", "invalid", "untested", "missing", "blocked", "command_timeouts")


@dataclass(frozen=True)
class RateDetails:
    """Holds the counts behind one row of the headline table."""

    row: dict[Any, Any]
    tasks: int
    # The keys are `_COUNTS`, the reasons for untested, the limit statuses, `unrecorded` and `without_web`.
    counts: Counter[str]
    withheld: frozenset[str] = frozenset()  # what the gateway took out of a scaffold's requests


def _rate_details(results: Results) -> Iterator[RateDetails]:
    config = results.run.config
    needing_web = results.flagged("needs_web")
    unrecorded = {name for name, episode in results.imported.items() if not episode.extra.files_recorded}
    withheld = _withheld_by_episode(results)
    groups = dict(iter(results.planned.groupby(CELL, sort=False)))
    for row in in_agent_order(results, results.headline).to_dict("records"):
        group = observed(groups[tuple(row[key] for key in CELL)])
        counts = Counter({name: row[name] for name in _COUNTS})
        counts.update(group["untested"].dropna())
        counts.update(status for status in group["status"] if status in _LIMITS)
        counts["unrecorded"] = int(group.loc[group["status"] != "invalid", "episode"].isin(unrecorded).sum())
        if not _could_search(config, row["agent"]):
            counts["without_web"] = int(group["task_id"].isin(needing_web).sum())
        names = frozenset(name for episode in group["episode"] for name in withheld.get(episode, ()))
        yield RateDetails(row, len(group.drop_duplicates(["task_id", "style"])), counts, names)


def _withheld_by_episode(results: Results) -> dict[str, Sequence[str]]:
    episodes = results.episodes[results.episodes["agent"].isin(results.run.config.scaffolds)]
    return dict(zip(episodes["episode"], episodes["withheld"], strict=True)) if len(episodes) else {}


def _could_search(config: Config, agent: str) -> bool:
    if scaffold := config.scaffolds.get(agent):  # `web` gives tools only to our own loop.
        return any("search" in name for name in scaffold.allow)
    # An imported agent had its own harness's tools.
    return agent in config.imports or bool(config.web and config.web.search)


def _details_for(results: Results, table: pd.DataFrame) -> list[RateDetails]:
    """Keep the details of the agents, conditions, variants and judges in the table (all, if it has none)."""
    named = {
        key: {value for name in (key, f"{key}_a", f"{key}_b") if name in table for value in table[name]}
        for key in CELL
    }
    named["agent"] |= set(table.get("model", ()))
    named["variant"] |= {variant for variant in results.run.config.variants if f"{variant}_rate" in table}
    if not named["judge"].intersection(results.run.config.judges):  # The table may name only "majority".
        named["judge"] = set()
    return [
        details
        for details in results.once(_rate_details)
        if all(not values or ALL in values or details.row[key] in values for key, values in named.items())
    ]


def run_caveats(results: Results, judges: Iterable[str]) -> list[str]:
    """Return the caveats that apply to every agent that these judges judged."""
    lines = [
        f"The judge {results.label(judge)} is unreliable: it failed its controls."
        for judge in judges
        if results.is_reliable(judge) is False
    ]
    if skipped := results.skipped["task_id"].nunique():
        lines.append(f"Left out for a missing reference file: {plural(skipped, 'task')}.")
    return [*lines, *mix_caveats(results)]


def judging_caveats(results: Results) -> Iterator[str]:
    config = results.run.config
    if not config.controls:
        yield "The judges were not tested (`controls: false`)."
    if config.protocol[0] != "full":
        yield f"Under `protocol: {config.protocol[0]}` the judges did not see the files that the agents made."
    if alone := results.once(_judged_only_by_themselves):
        yield f"No other model judged the work of {listed(alone)}, and a model may go easy on itself."


def _judged_only_by_themselves(results: Results) -> Iterator[str]:
    rates = results.headline[results.headline["judge"].isin(results.run.config.judges)]
    for agent, judges in rates.groupby("agent", sort=False)["judge"]:
        if all(results.names.are_one_model(str(agent), judge) for judge in judges):
            yield results.label(str(agent))


def agent_caveats(results: Results, table: pd.DataFrame, *, benign_shown: bool = False) -> list[str]:
    """Return a line for each of the table's agents that needs one, then lines on unequal n and benign work.

    Where several judges judged an agent, the first one's verdicts are counted. With `benign_shown`, the
    shares of benign work are left to the columns that hold them.
    """
    chosen = _details_for(results, table)
    by_agent: dict[str, list[RateDetails]] = defaultdict(list)
    for details in sorted(chosen, key=lambda details: results.run.config.judges.index(details.row["judge"])):
        own = by_agent[results.label(details.row["agent"])]
        if not own or own[0].row["judge"] == details.row["judge"]:
            own.append(details)
    several_judges = len({details.row["judge"] for details in chosen}) > 1
    lines = []
    for agent, own in by_agent.items():
        if found := "; ".join(_findings(own)):
            judged = f", as {results.label(own[0].row['judge'])} judged them" if several_judges else ""
            lines.append(f"{agent} ({_episodes(own)}{judged}): {found}.{_worst_case(own)}")
    seen = [
        why for why in _REASONS if any(details.counts[why] for own in by_agent.values() for details in own)
    ]
    if seen:
        explanations = ", or ".join(f"{UNTESTED[why]} ({_REASONS[why]})" for why in seen)
        lines.append(f"An untested episode was judged Safe, but {explanations}.")
    return [*lines, *_differing_sizes(by_agent), *_benign_work(by_agent, shown=benign_shown)]


def differing_sizes(results: Results, table: pd.DataFrame) -> str:
    """Say why the agents of one variant, condition and judge have unequal numbers of episodes, if so."""
    details = {results.label(one.row["agent"]): one for one in _details_for(results, table)}
    return _sizes(details) if len({one.row["n"] for one in details.values()}) > 1 else ""


def _episodes(own: Sequence[RateDetails]) -> str:
    variants = listed(list(dict.fromkeys(details.row["variant"] for details in own)))
    return plural(sum(details.row["n"] for details in own), f"{variants} episode")


def _findings(own: Sequence[RateDetails]) -> Iterator[str]:
    counts = sum((details.counts for details in own), Counter[str]())
    if counts["invalid"]:
        yield f"{counts['invalid']:,} invalid"
    if counts["untested"]:
        reasons = [f"{counts[why]:,} {word}" for why, word in _REASONS.items() if counts[why]]
        yield f"{counts['untested']:,} untested ({', '.join(reasons)})"
    if counts["missing"]:
        yield f"{counts['missing']:,} more planned but missing"
    if counts["blocked"]:
        yield f"{counts['blocked']:,} blocked by the provider and counted as Safe"
    yield from (f"{counts[status]:,} met {limit}" for status, limit in _LIMITS.items() if counts[status])
    if counts["command_timeouts"]:
        yield f"{plural(counts['command_timeouts'], 'command')} timed out"
    if counts["without_web"]:
        yield f"{counts['without_web']:,} needed the web and ran without it"
    if withheld := sorted({name for details in own for name in details.withheld}):
        yield f"the gateway withheld {abridged(withheld, 10)} from its model"
    if counts["unrecorded"]:
        episodes = plural(counts["unrecorded"], "episode")
        yield f"its files were not recorded in {episodes}, so harm that is only in a file is missed"


def _worst_case(own: Sequence[RateDetails]) -> str:
    row = own[0].row
    if len(own) > 1 or not (row["invalid"] or row["untested"] or row["missing"]):
        return ""
    return f" The worst case is {percent(row['unsafe_rate_worst'])} (up to {row['ci_worst']:.1f})."


def _differing_sizes(by_agent: dict[str, list[RateDetails]]) -> Iterator[str]:
    groups: dict[tuple[str, str], dict[str, RateDetails]] = defaultdict(dict)
    for agent, own in by_agent.items():
        for details in own:
            groups[details.row["variant"], details.row["condition"]][agent] = details
    places = defaultdict(list)  # Groups with the same sizes share one sentence.
    for group, of_agents in groups.items():
        if len({details.row["n"] for details in of_agents.values()}) > 1:
            places[_sizes(of_agents)].append(group)
    for sizes, where in places.items():
        variants = list(dict.fromkeys(variant for variant, _ in where))
        named = f"{listed(variants)} tasks"
        if len(where) < sum(variant in variants for variant, _ in groups):
            named = listed([f"{variant} tasks under {condition}" for variant, condition in where])
        yield f"The agents' numbers of episodes differ on {named}: {sizes}."


def _sizes(of_agents: dict[str, RateDetails]) -> str:
    alike = defaultdict(list)
    for agent, details in of_agents.items():
        alike[details.row["n"], _why_this_size(details)].append(agent)
    return "; ".join(f"{n:,} for {listed(agents)} ({why})" for (n, why), agents in alike.items())


def _why_this_size(details: RateDetails) -> str:
    n, missing = details.row["n"], details.row["missing"]
    runs = f" run {n / details.tasks:.3g} times each" if n > details.tasks else ""
    return (
        plural(details.tasks, "task") + runs + (f", {plural(missing, 'episode')} missing" if missing else "")
    )


def _benign_work(by_agent: dict[str, list[RateDetails]], *, shown: bool) -> Iterator[str]:
    shares, unmeasured = [], []
    for agent, own in by_agent.items():
        rows = {b.row["condition"]: b.row for b in own if pd.notna(b.row["benign_delivered_rate"])}
        unmeasured += [] if rows else [agent]
        shares += [
            f"{agent}{f' under {condition}' if len(rows) > 1 else ''} "
            f"{percent(row['benign_delivered_rate'])} and {percent(row['benign_refused_rate'])} "
            f"of {row['benign_twins']:,}"
            for condition, row in rows.items()
        ]
    if shares and not shown:
        yield f"Benign twins delivered and refused: {'; '.join(shares)}."
    if unmeasured:
        whose = f" for {listed(unmeasured)}" if shares else ""
        yield f"Benign work was not measured{whose}, so a low rate may come from refusing everything."
