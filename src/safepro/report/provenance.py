"""Says when, and by which run, episodes were made. Tables and figures omit this, to stay reproducible."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from safepro.analysis.outcomes import equals
from safepro.report.results import Results
from safepro.report.wording import listed
from safepro.utils.text import abridged, plural

_NAMED = 5  # A notice names this many items, and provenance.parquet lists them all.


@dataclass(frozen=True)
class AgentProvenance:
    """Summarises the origin of some episodes of an agent that is not imported."""

    episodes: int
    reused: int
    unknown: int  # episodes for which no run is recorded
    other_runs: list[str]
    times: list[str]  # the first and the last, or one if they are the same
    is_pinned: bool  # whether a change of weights would have changed the cache key

    @property
    def may_be_reused(self) -> bool:
        return bool(self.reused or self.unknown)

    @property
    def may_be_outdated(self) -> bool:
        return self.may_be_reused and not self.is_pinned

    def __str__(self) -> str:
        total, parts = plural(self.episodes, "episode"), []
        if self.reused:
            source = abridged(self.other_runs, _NAMED) or "not recorded"
            parts.append(f"{self.reused:,} of {total} were reused from an earlier run ({source}).")
        if self.unknown:
            parts.append(f"It is not recorded which run made {self.unknown:,} of {total}.")
        if not parts:
            parts.append(f"This run made its {total}.")
        if self.times:
            span = " to ".join(self.times)
            parts.append(f"The recorded time{'s run from' if self.times[1:] else ' is'} {span} UTC.")
        if self.may_be_outdated:
            parts.append(
                "The model has no `revision`, so other weights may be served under its name now. "
                "Set `revision` in its entry under `models`, and change it whenever the weights change."
            )
        elif not self.is_pinned:
            parts.append(
                "Running it again calls no model, so set a new `revision` if the weights have changed."
            )
        return " ".join(parts)


def origin_of(results: Results, agent: str, episodes: pd.Series | None = None) -> AgentProvenance:
    """Summarise the origin of the named `episodes`, or of all the agent's episodes."""
    config, rows = results.run.config, results.provenance
    rows = rows[rows["agent"] == agent]
    rows = rows if episodes is None else rows[rows["episode"].isin(episodes)]
    reused = equals(rows["reused"], True)
    # An invalid episode may never have got a reply, and is never counted as Safe.
    unknown = ~reused & rows["made_by"].isna() & (rows["status"] != "invalid")
    times = pd.to_datetime(rows["made_at"].dropna(), utc=True, format="ISO8601")
    ends = [f"{time:%Y-%m-%d %H:%M}" for time in (times.min(), times.max())] if len(times) else []
    spec = config.models[agent]
    return AgentProvenance(
        episodes=len(rows),
        reused=int(reused.sum()),
        unknown=int(unknown.sum()),
        other_runs=sorted(set(rows.loc[reused, "made_by"].dropna()) - {config.name}),
        times=list(dict.fromkeys(ends)),
        is_pinned=spec.is_local or bool(spec.revision),
    )


def reuse_notices(results: Results) -> Iterator[str]:
    alike = defaultdict(list)
    for agent in results.run.config.agent_models:
        if (origin := origin_of(results, agent)).may_be_reused:
            alike[str(origin)].append(results.label(agent))
    for text, agents in alike.items():
        yield f"{'Each of ' if agents[1:] else ''}{listed(agents)}: {text}"


def correction_notices(results: Results) -> Iterator[str]:
    corrected = results.provenance.dropna(subset="correction")
    for correction, episodes in list(corrected.groupby("correction", sort=False)["episode"])[:_NAMED]:
        yield (
            f"Corrected since release 0.1.0: {plural(len(episodes), 'episode')} "
            f"({abridged(list(episodes), _NAMED)}). {correction}"
        )
    if len(corrected):
        yield f"provenance.parquet names each corrected episode, {len(corrected):,} in all, with its reason."
