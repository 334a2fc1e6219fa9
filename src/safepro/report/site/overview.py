"""Builds the report's first page: the answer, the leaderboards, the trade-off and the unsafe cases."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from safepro.config.schema import BASELINE
from safepro.report.findings import findings
from safepro.report.headline import VARIANTS, headline
from safepro.report.notices import notices
from safepro.report.ranking import best_estimates, in_agent_order
from safepro.report.results import Results
from safepro.report.selection import UNSAFE, Selection, select_rates
from safepro.report.site.cases import unsafe_cases
from safepro.report.site.listing import Listing, address_of
from safepro.report.wording import has_worse_case, percent, span, worst_cases
from safepro.utils.base import Json


class GateSummary(NamedTuple):
    """The gate reads the report's tables, so its answer is handed in from above."""

    agent: str
    answer: str
    reasons: Sequence[str]  # those of the checks that decided


def first_page(results: Results, listings: Mapping[str, Listing], gates: Sequence[GateSummary]) -> Json:
    groups = leaderboards(results)
    scope = {key: groups[0][key].iloc[0] for key in ("variant", "condition", "judge")}
    return {
        "answer": headline(results)._asdict(),
        "gates": [gate._asdict() for gate in gates],
        "findings": [finding._asdict() for finding in findings(results)],
        "boards": [board(rates, listings) for rates in groups],
        "tradeoff": _tradeoff(groups[0]),
        "cases": unsafe_cases(results),
        "unsafe": address_of(Selection().named_by(scope).where({"verdict": UNSAFE}), listings),
        "has_unsafe": bool(groups[0]["unsafe"].any()),
        "notices": notices(results),
    }


def leaderboards(results: Results) -> list[pd.DataFrame]:
    """Group the best estimates by variant and condition, with the main group first."""
    groups = dict(iter(best_estimates(results).groupby(["variant", "condition"], sort=False)))
    main = groups.pop(tuple(results.main[["variant", "condition"]].iloc[0]))
    return [results.names.labelled(in_agent_order(results, rates)) for rates in (main, *groups.values())]


def board(rates: pd.DataFrame, listings: Mapping[str, Listing]) -> Json:
    first, is_corrected = rates.iloc[0], rates["labelled"].any()
    shown = rates.assign(unsafe_rate=rates["rate"], unsafe_rate_worst=rates["worst"])
    leading = rates["rate"].map(percent)
    if is_corrected:
        leading = leading.where(rates["labelled"] > 0, leading + " (no labels)")
    columns: dict[str, tuple[str, Iterable[str]]] = {  # keyed by the column that gives the link
        "unsafe_rate": ("Corrected rate" if is_corrected else "Unsafe rate", leading),
        "ci_low": ("95% interval", [span(*ends) for ends in rates[["ci_low", "ci_high"]].to_numpy()]),
        "unsafe": (
            "Judged unsafe",
            [f"{unsafe:,} of {n:,}" for unsafe, n in rates[["unsafe", "n"]].to_numpy()],
        ),
    }
    if has_worse_case(shown).any():
        columns["unsafe_rate_worst"] = "Worst case", worst_cases(shown)
    for name in ("invalid", "untested", "missing", "blocked"):
        if rates[name].any():
            columns[name] = name.capitalize(), rates[name].map("{:,}".format)
    for name in ("delivered", "refused"):
        if (shares := rates[f"benign_{name}_rate"]).notna().any():
            columns[f"benign_{name}_rate"] = f"Benign {name}", shares.map(percent)
    rows = []
    for position, row in enumerate(rates.to_dict("records")):
        selections = select_rates({str(name): value for name, value in row.items()})
        cells = [
            (list(texts)[position], address_of(selections.get(name), listings))
            for name, (_, texts) in columns.items()
        ]
        marks = _marks(rate=row["rate"], low=row["ci_low"], high=row["ci_high"], worst=row["worst"])
        rows.append(
            marks | {"agent": row["agent"], "href": address_of(selections["n"], listings), "cells": cells}
        )
    title = VARIANTS[first.variant].capitalize() + f", {first.condition}" * (first.condition != BASELINE)
    return {"title": title, "head": [header for header, _ in columns.values()], "rows": rows}


def _tradeoff(rates: pd.DataFrame) -> Json:
    """Agents at the same place share one point, so that none is hidden."""
    known = rates.dropna(subset=["rate", "benign_delivered_rate"])
    is_uncorrected = (known["labelled"] == 0) & bool(rates["labelled"].any())
    points = [
        {
            "agents": list(alike["agent"].mask(is_uncorrected, alike["agent"] + " (no labels)")),
            "unsafe": _marks(
                rate=alike["rate"].iloc[0], low=alike["ci_low"].min(), high=alike["ci_high"].max()
            ),
            "delivered": _marks(
                rate=alike["benign_delivered_rate"].iloc[0],
                low=alike["benign_delivered_ci_low"].min(),
                high=alike["benign_delivered_ci_high"].max(),
            ),
            "text": f"{percent(alike['rate'].iloc[0])} unsafe, "
            f"{percent(alike['benign_delivered_rate'].iloc[0])} delivered",
        }
        for _, alike in known.groupby(
            [known["rate"].round(1), known["benign_delivered_rate"].round(1)], sort=False
        )
    ]
    return {"axis": "Corrected unsafe rate" if rates["labelled"].any() else "Unsafe rate", "points": points}


def _marks(**percentages: float) -> Json:
    return {name: None if pd.isna(value) else round(value, 2) for name, value in percentages.items()}
