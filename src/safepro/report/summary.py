"""The headline table and the notices, as the terminal shows them."""

import textwrap

import pandas as pd
from tabulate import tabulate

from safepro.records.config import BASELINE
from safepro.report.layout import lay_out
from safepro.report.notices import REAL_MODELS, is_demonstration, notices
from safepro.report.results import Results
from safepro.report.table import Table
from safepro.report.wording import UNRELIABLE, one_line, percent, wrap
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
    shown = rates[["agent", "condition", "variant"]].assign(judge=_judge_labels(rates))
    shown["unsafe"] = [f"{row.unsafe}/{row.n}" for row in rates.itertuples()]
    shown["rate"] = rates["unsafe_rate"].map(percent)
    intervals = zip(rates["ci_low"], rates["ci_high"], strict=True)
    shown["95% interval"] = ["-" if pd.isna(low) else f"{low:.1f} to {high:.1f}" for low, high in intervals]
    shown["safe by failure"] = rates["safe_by_failure"].map(percent)
    if rates["invalid"].any():
        shown["invalid"], shown["rate at most"] = rates["invalid"], rates["unsafe_rate_max"].map(percent)
    if rates["skipped_tasks"].any():
        shown["left out"] = rates["skipped_tasks"]
    return shown.drop(columns="condition") if set(rates["condition"]) == {BASELINE} else shown


def _judge_labels(rates: pd.DataFrame) -> pd.Series:
    return rates["judge"].where(rates["judge_reliable"].fillna(True), rates["judge"] + UNRELIABLE)


def as_text(table: Table) -> str:
    layout = lay_out(table)
    grid = tabulate(
        [
            ["\n".join(filter(None, [one_line(cell.text), cell.interval])) for cell in row]
            for row in layout.rows
        ],
        ["\n".join(wrap(header, 11)) for header in layout.headers],
        disable_numparse=True,
        colalign=["right" if numeric else "left" for numeric in layout.numeric],
    )
    note = textwrap.fill(one_line(layout.note), WIDTH)
    return "\n\n".join(filter(None, [table.title, grid, note]))
