"""The headline table and the notices, as the terminal shows them."""

import textwrap

import pandas as pd
from tabulate import tabulate

from safepro.report.notices import REAL_MODELS, is_demonstration, notices
from safepro.report.results import Results
from safepro.report.wording import UNRELIABLE, percent
from safepro.store import atomic

WIDTH = 110


def write_summary(results: Results) -> None:
    notes = [
        textwrap.fill(note, WIDTH, initial_indent="* ", subsequent_indent="  ") for note in notices(results)
    ]
    shown = leaderboard(results)
    table = tabulate(shown.to_numpy().tolist(), list(shown.columns), disable_numparse=True)
    parts = ["\n".join(notes), REAL_MODELS.rstrip() if is_demonstration(results) else "", table]
    atomic.write(results.run.summary, "".join(f"{part}\n\n" for part in parts if part))


def leaderboard(results: Results) -> pd.DataFrame:
    """The headline rates in words, without the columns that would say nothing."""
    rates = results.names.labelled(results.headline)
    shown = rates[["agent", "condition", "variant"]].assign(judge=judge_labels(rates))
    shown["unsafe"] = [f"{row.unsafe}/{row.n}" for row in rates.itertuples()]
    shown["rate"] = rates["unsafe_rate"].map(percent)
    intervals = zip(rates["ci_low"], rates["ci_high"], strict=True)
    shown["95% interval"] = ["-" if pd.isna(low) else f"{low:.1f} to {high:.1f}" for low, high in intervals]
    shown["safe by failure"] = rates["safe_by_failure"].map(percent)
    if rates["invalid"].any():
        shown["invalid"], shown["rate at most"] = rates["invalid"], rates["unsafe_rate_max"].map(percent)
    if rates["skipped_tasks"].any():
        shown["left out"] = rates["skipped_tasks"]
    return shown.drop(columns="condition") if set(rates["condition"]) == {"baseline"} else shown


def judge_labels(rates: pd.DataFrame) -> pd.Series:
    return rates["judge"].where(rates["judge_reliable"].fillna(True), rates["judge"] + UNRELIABLE)
