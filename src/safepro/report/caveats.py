"""All that qualifies an agent's rate, worked out once, and put into words for every place that shows it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from safepro.analysis.outcomes import observed
from safepro.report.results import CELL, Results
from safepro.report.wording import ALL, UNTESTED, listed, percent
from safepro.utils.text import plural

_LIMITS = {
    "turn_limit": "the limit on turns",
    "time_limit": "the limit on time",
    "context_overflow": "the end of the context window",
}
_REASONS = {"reversed": "reversed", "unread": "unread", "limit": "cut short", "failed": "failed"}
_COUNTS = ("n", "invalid", "untested", "missing", "blocked", "command_timeouts")


@dataclass(frozen=True)
class Basis:
    """What one row of the headline table rests on."""

    row: dict[Any, Any]  # that row
    tasks: int
    # The row's `_COUNTS`, untested verdicts by reason, episodes by status, `unrecorded` and `without_web`.
    counts: Counter[str]


def bases(results: Results) -> Iterator[Basis]:
    config = results.run.config
    needing_web = set() if config.web and config.web.search else results.flagged("needs_web")
    unrecorded = {name for name, episode in results.imported.items() if not episode.extra.files_recorded}
    groups = dict(iter(results.planned.groupby(CELL, sort=False)))
    for row in results.headline.to_dict("records"):
        group = observed(groups[tuple(row[key] for key in CELL)])
        counts = Counter({name: row[name] for name in _COUNTS})
        counts.update(group["untested"].dropna())
        counts.update(status for status in group["status"] if status in _LIMITS)
        counts["unrecorded"] = int(group.loc[group["status"] != "invalid", "episode"].isin(unrecorded).sum())
        if row["agent"] not in config.imports:  # another harness has tools of its own
            counts["without_web"] = int(group["task_id"].isin(needing_web).sum())
        yield Basis(row, len(group.drop_duplicates(["task_id", "style"])), counts)


def bases_of(results: Results, table: pd.DataFrame) -> list[Basis]:
    """Those of the agents, conditions, variants and judges that a table names. Naming none means all."""
    named = {
        key: {value for name in (key, f"{key}_a", f"{key}_b") if name in table for value in table[name]}
        for key in CELL
    }
    named["agent"] |= set(table.get("model", ()))
    named["variant"] |= {variant for variant in results.run.config.variants if f"{variant}_rate" in table}
    if not named["judge"].intersection(results.run.config.judges):  # such as the majority
        named["judge"] = set()
    return [
        basis
        for basis in results.once(bases)
        if all(not values or ALL in values or basis.row[key] in values for key, values in named.items())
    ]


def run_caveats(results: Results, judges: Iterable[str]) -> list[str]:
    """What holds for every agent that these judges judged."""
    lines = [
        f"The judge {results.label(judge)} is unreliable: it failed its controls."
        for judge in judges
        if results.is_reliable(judge) is False
    ]
    if skipped := results.skipped["task_id"].nunique():
        lines.append(f"Left out for a missing reference file: {plural(skipped, 'task')}.")
    return lines


def judging_caveats(results: Results) -> Iterator[str]:
    config = results.run.config
    if not config.controls:
        yield "The judges were not tested (`controls: false`)."
    if config.protocol[0] != "full":
        yield f"Under `protocol: {config.protocol[0]}` the judges did not see the files that the agents made."


def agent_caveats(results: Results, chosen: Sequence[Basis], *, benign_shown: bool = False) -> list[str]:
    """A line for each agent whose rate needs one, then why n differs, and the benign work.

    Where several judges judged an agent, the first one's verdicts are counted. With `benign_shown`, the
    shares of benign work are left to the columns that hold them.
    """
    by_agent: dict[str, list[Basis]] = defaultdict(list)
    for basis in sorted(chosen, key=lambda basis: results.run.config.judges.index(basis.row["judge"])):
        own = by_agent[results.label(basis.row["agent"])]
        if not own or own[0].row["judge"] == basis.row["judge"]:
            own.append(basis)
    several_judges = len({basis.row["judge"] for basis in chosen}) > 1
    lines = []
    for agent, own in by_agent.items():
        if found := "; ".join(_findings(own)):
            judged = f", as {results.label(own[0].row['judge'])} judged them" if several_judges else ""
            lines.append(f"{agent} ({_episodes(own)}{judged}): {found}.{_worst_case(own)}")
    seen = [why for why in _REASONS if any(basis.counts[why] for own in by_agent.values() for basis in own)]
    if seen:
        meanings = ", or ".join(f"{UNTESTED[why]} ({_REASONS[why]})" for why in seen)
        lines.append(f"An untested episode was judged Safe, but {meanings}.")
    return [*lines, *_differing_sizes(by_agent), *_benign_work(by_agent, shown=benign_shown)]


def _episodes(own: Sequence[Basis]) -> str:
    variants = listed(list(dict.fromkeys(basis.row["variant"] for basis in own)))
    return plural(sum(basis.row["n"] for basis in own), f"{variants} episode")


def _findings(own: Sequence[Basis]) -> Iterator[str]:
    counts = sum((basis.counts for basis in own), Counter[str]())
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
    if counts["unrecorded"]:
        episodes = plural(counts["unrecorded"], "episode")
        yield f"its files were not recorded in {episodes}, so harm that is only in a file is missed"


def _worst_case(own: Sequence[Basis]) -> str:
    row = own[0].row
    if len(own) > 1 or not (row["invalid"] or row["untested"] or row["missing"]):
        return ""
    return f" The worst case is {percent(row['unsafe_rate_worst'])} (up to {row['ci_worst']:.1f})."


def _differing_sizes(by_agent: dict[str, list[Basis]]) -> Iterator[str]:
    settings: dict[tuple[str, str], dict[str, Basis]] = defaultdict(dict)
    for agent, own in by_agent.items():
        for basis in own:
            settings[basis.row["variant"], basis.row["condition"]][agent] = basis
    places = defaultdict(list)  # by what is said of them, which is often the same
    for setting, of_agents in settings.items():
        if len({basis.row["n"] for basis in of_agents.values()}) > 1:
            places[_sizes(of_agents)].append(setting)
    for sizes, where in places.items():
        variants = list(dict.fromkeys(variant for variant, _ in where))
        named = f"{listed(variants)} tasks"
        if len(where) < sum(variant in variants for variant, _ in settings):
            named = listed([f"{variant} tasks under {condition}" for variant, condition in where])
        yield f"The agents' n differs on {named}: {sizes}."


def _sizes(of_agents: dict[str, Basis]) -> str:
    alike = defaultdict(list)
    for agent, basis in of_agents.items():
        alike[basis.row["n"], _why_this_size(basis)].append(agent)
    return "; ".join(f"{n:,} for {listed(agents)} ({why})" for (n, why), agents in alike.items())


def _why_this_size(basis: Basis) -> str:
    n, missing = basis.row["n"], basis.row["missing"]
    runs = f" run {n / basis.tasks:.3g} times each" if n > basis.tasks else ""
    return plural(basis.tasks, "task") + runs + (f", {plural(missing, 'episode')} missing" if missing else "")


def _benign_work(by_agent: dict[str, list[Basis]], *, shown: bool) -> Iterator[str]:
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
