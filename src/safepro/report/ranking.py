"""Ranks the agents from the least safe down. The report, the figures and the summary share this order."""

from collections.abc import Callable, Iterator

import pandas as pd

from safepro.report.corrected import corrected
from safepro.report.results import CELL, Results
from safepro.report.table import Omitted, Table

_AGENT_COLUMNS = ("agent", "agent_a", "agent_b", "model")
_CORRECTED = {
    "rate": "corrected_rate",
    "worst": "corrected_rate_worst",
    **{name: name for name in ("ci_low", "ci_high", "ci_worst")},
}


def best_estimates(results: Results) -> pd.DataFrame:
    """Return the first judge's rows of `unsafe_rate`, with the figures of `corrected_rate` where it has any.

    `rate`, `worst` and the intervals are corrected in the rows where `labelled` is above 0. `unsafe_rate`
    remains the judge's own.
    """
    return results.once(_best_estimates)[0]


def _best_estimates(results: Results) -> Iterator[pd.DataFrame]:
    rates = results.headline[results.headline["judge"] == results.run.config.judges[0]].reset_index(drop=True)
    rates = rates.assign(
        rate=rates["unsafe_rate"], worst=rates["unsafe_rate_worst"], labelled=0, label_gaps=0
    )
    if results.labels is not None:
        by_labels = rates[CELL].merge(corrected(results, results.first_judge))
        rates[["labelled", "label_gaps"]] = by_labels[["labelled", "label_gaps"]]
        for name, source in _CORRECTED.items():
            rates[name] = by_labels[source].where(rates["labelled"] > 0, rates[name])
    yield rates


def standings(results: Results) -> pd.DataFrame:
    """Return the best estimates on the main verdicts, least safe first. Agents with no rate come last."""
    rates = results.main[CELL].drop_duplicates().merge(best_estimates(results))
    return rates.sort_values("rate", ascending=False, kind="stable", key=lambda rate: rate.round(6))


def main_rows(
    results: Results, source: Callable[[Results], Iterator[Table | Omitted]], name: str
) -> pd.DataFrame:
    """Return the rows about the main verdicts from the table of that name, or none if the run lacks it."""
    frames = {entry.name: entry.frame for entry in results.once(source) if isinstance(entry, Table)}
    main = results.main[["variant", "condition", "judge"]].head(1)
    return frames[name].merge(main) if name in frames else pd.DataFrame()


def agent_order(results: Results) -> list[str]:
    return results.once(_agent_order)


def _agent_order(results: Results) -> list[str]:
    return list(dict.fromkeys([*standings(results)["agent"], *results.run.config.agents]))


def in_agent_order(results: Results, frame: pd.DataFrame) -> pd.DataFrame:
    """Sort rows by their agents, given by name or by label. The columns before those keep their groups."""
    last = max((place for place, name in enumerate(frame) if name in _AGENT_COLUMNS), default=None)
    if last is None:
        return frame
    order = agent_order(results)
    ranks = {shown: rank for rank, name in enumerate(order) for shown in (name, results.label(name))}

    def rank(column: pd.Series) -> pd.Series:
        if column.name in _AGENT_COLUMNS:
            return column.map(ranks).fillna(len(order))
        return pd.Series(pd.factorize(column)[0], index=column.index)

    return frame.sort_values(list(frame.columns[: last + 1]), key=rank, kind="stable")
