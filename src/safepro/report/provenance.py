"""Says when, and by which run, episodes were made. Tables and figures omit this, to stay reproducible."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from safepro.analysis.outcomes import equals
from safepro.report.results import Results
from safepro.report.wording import listed
from safepro.utils.text import abridged, plural

_NAMED = 5  # A notice names this many items, and provenance.parquet lists them all.


class AgentProvenance(NamedTuple):
    """Summarises the origin of some episodes of an agent that is not imported."""

    text: str
    may_be_reused: bool
    may_be_outdated: bool


def origin_of(results: Results, agent: str, episodes: pd.Series | None = None) -> AgentProvenance:
    """Summarise the origin of the named `episodes`, or of all the agent's episodes."""
    config, rows = results.run.config, results.provenance
    rows = rows[rows["agent"] == agent]
    rows = rows if episodes is None else rows[rows["episode"].isin(episodes)]
    reused = equals(rows["reused"], True)
    # An invalid episode may never have got a reply, and is never counted as Safe.
    unknown = ~reused & rows["made_by"].isna() & (rows["status"] != "invalid")
    total, parts = plural(len(rows), "episode"), []
    if reused.any():
        source = abridged(sorted(set(rows.loc[reused, "made_by"].dropna())), _NAMED) or "not recorded"
        parts.append(f"{reused.sum():,} of {total} were reused from an earlier run ({source}).")
    if unknown.any():
        parts.append(f"It is not recorded which run made {unknown.sum():,} of {total}.")
    may_be_reused = bool(parts)
    if not may_be_reused:
        parts.append(f"This run made its {total}.")
    if len(times := pd.to_datetime(rows["made_at"].dropna(), utc=True, format="ISO8601")):
        first, last = (f"{time:%Y-%m-%d %H:%M}" for time in (times.min(), times.max()))
        span = f"time is {first}" if first == last else f"times run from {first} to {last}"
        parts.append(f"The recorded {span} UTC.")
    # If a model is pinned, a change of its weights would have changed the cache key.
    model = config.models[config.model_of(agent)]
    is_pinned = model.is_local or bool(model.revision)
    may_be_outdated = may_be_reused and not is_pinned
    if may_be_outdated:
        parts.append(
            "The model has no `revision`, so other weights may be served under its name now. "
            "Set `revision` in its entry under `models`, and change it whenever the weights change."
        )
    elif not is_pinned:
        parts.append("Running it again calls no model, so set a new `revision` if the weights have changed.")
    return AgentProvenance(" ".join(parts), may_be_reused, may_be_outdated)


def reuse_notices(results: Results) -> Iterator[str]:
    alike = defaultdict(list)
    for agent in results.run.config.live_agents:
        if (origin := origin_of(results, agent)).may_be_reused:
            alike[origin.text].append(results.label(agent))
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
