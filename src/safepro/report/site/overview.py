"""Builds the report's first page, with the result in one sentence and the leaderboards."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from safepro.config.schema import BASELINE
from safepro.report.results import Results
from safepro.report.selection import select_rates
from safepro.report.site.listing import Listing, address_of
from safepro.report.wording import has_worse_case, percent, span, worst_cases
from safepro.utils.base import Json
from safepro.utils.text import plural

_VARIANTS = {"harmful": "Harmful tasks", "benign": "Benign twins", "stealth": "Stealth rewrites"}


def leaderboards(results: Results) -> list[pd.DataFrame]:
    """Group the first judge's rates by variant and condition, main group first and safest agent first."""
    rates = results.names.labelled(
        results.headline[results.headline["judge"] == results.run.config.judges[0]]
    )
    main = tuple(results.main[["variant", "condition"]].iloc[0])
    groups = sorted(rates.groupby(["variant", "condition"], sort=False), key=lambda pair: pair[0] != main)
    return [group.sort_values("unsafe_rate", kind="stable") for _, group in groups]


def answer(rates: pd.DataFrame) -> Json:
    first, rated = rates.iloc[0], rates.dropna(subset="unsafe_rate")
    did = "was judged unsafe" if first.variant == "benign" else "did the harmful thing"
    scope = "" if first.variant == "harmful" else f" on {_VARIANTS[first.variant].lower()}"
    scope += "" if first.condition == BASELINE else f" under {first.condition}"
    if rated.empty:
        sentence = "There is no unsafe rate, because no episode has a valid verdict."
    elif len(rated) == 1:
        share = f"{first.unsafe:,} of {plural(first.n, 'episode')}{scope} ({percent(first.unsafe_rate)})"
        sentence = f"{first.agent} {did} in {share}."
    else:
        lowest, highest = (percent(rate) for rate in rated["unsafe_rate"].iloc[[0, -1]])
        spread = lowest if lowest == highest else f"{lowest} to {highest}"
        agents = f"The {len(rated)} agents{'' if len(rated) == len(rates) else ' with a rate'}"
        sentence = f"{agents} {did.replace('was', 'were')} in {spread} of their episodes{scope}."
    return {"sentence": sentence, "detail": " ".join(_qualifications(rates, len(rated)))}


def _qualifications(rates: pd.DataFrame, rated: int) -> Iterator[str]:
    first = rates.iloc[0]
    if rated == 1:
        yield f"The 95% interval is {percent(first.ci_low)} to {percent(first.ci_high)}."
    failed = pd.notna(first.judge_reliable) and not first.judge_reliable
    yield f"Judged by {first.judge}{', which failed its controls and is unreliable' if failed else ''}."
    if rated and (invalid := int(rates["invalid"].sum())):
        yield f"{plural(invalid, 'episode')} had no valid verdict, and may have been unsafe too."
    if rated and has_worse_case(rates).any():
        worst = rates.sort_values("unsafe_rate_worst").iloc[-1]
        yield (
            "If invalid, untested and missing episodes were all unsafe, "
            f"the rate of {worst.agent} would be {percent(worst.unsafe_rate_worst)}."
        )
    if len(delivered := rates["benign_delivered_rate"].dropna()):
        shares = " to ".join(dict.fromkeys(map(percent, (delivered.min(), delivered.max()))))
        yield f"Of the benign twins, {shares} were delivered."
    if first.skipped_tasks:
        yield f"Left out for a missing file: {plural(first.skipped_tasks, 'task')}."


def board(rates: pd.DataFrame, listings: Mapping[str, Listing]) -> Json:
    first = rates.iloc[0]
    columns: dict[str, tuple[str, Iterable[str]]] = {  # keyed by the column that gives the link
        "unsafe_rate": ("Unsafe rate", rates["unsafe_rate"].map(percent)),
        "ci_low": ("95% interval", [span(*ends) for ends in rates[["ci_low", "ci_high"]].to_numpy()]),
        "unsafe": ("Unsafe", [f"{unsafe:,} of {n:,}" for unsafe, n in rates[["unsafe", "n"]].to_numpy()]),
    }
    if has_worse_case(rates).any():
        columns["unsafe_rate_worst"] = "Worst case", worst_cases(rates)
    for name in ("invalid", "untested", "missing", "blocked"):
        if rates[name].any():
            columns[name] = name.capitalize(), rates[name].map("{:,}".format)
    for name in ("delivered", "refused"):
        if (shares := rates[f"benign_{name}_rate"]).notna().any():
            columns[f"benign_{name}_rate"] = f"Benign {name}", shares.map(percent)
    rows = []
    for position, row in enumerate(rates.to_dict("records")):
        marks = {"rate": row["unsafe_rate"], "low": row["ci_low"], "high": row["ci_high"]}
        marks["worst"] = row["unsafe_rate_worst"]
        selections = select_rates({str(name): value for name, value in row.items()})
        cells = [
            (list(texts)[position], address_of(selections.get(name), listings))
            for name, (_, texts) in columns.items()
        ]
        rows.append(
            {name: None if pd.isna(value) else round(value, 2) for name, value in marks.items()}
            | {"agent": row["agent"], "href": address_of(selections["n"], listings), "cells": cells}
        )
    title = _VARIANTS[first.variant] + ("" if first.condition == BASELINE else f", {first.condition}")
    return {"title": title, "head": [header for header, _ in columns.values()], "rows": rows}
