"""Formats the notices, the headline table and the next step for the terminal."""

import textwrap
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from safepro.config.schema import BASELINE
from safepro.report.corrected import corrected
from safepro.report.layout import lay_out
from safepro.report.next_step import next_step
from safepro.report.notices import notices
from safepro.report.ranking import in_agent_order
from safepro.report.results import Results
from safepro.report.table import Table
from safepro.report.wording import UNRELIABLE, has_worse_case, one_line, percent, span, worst_cases, wrap
from safepro.store import atomic

WIDTH = 110


def write_summary(results: Results, path: Path) -> None:
    notes = [as_bullet(note) for note in notices(results)]
    tables = [_grid(results, leaderboard(results))]
    if results.labels is not None:
        tables.append(f"Corrected by your labels:\n{_grid(results, _corrected_board(results))}")
    parts = ["\n".join(notes), *tables, next_step(results, WIDTH)]
    atomic.write(path, "".join(f"{part}\n\n" for part in parts if part))


def as_bullet(note: str) -> str:
    return textwrap.fill(note, WIDTH, initial_indent="* ", subsequent_indent="  ", break_on_hyphens=False)


def leaderboard(results: Results) -> pd.DataFrame:
    """Format the headline rates as text, leaving out the columns that are empty or all zero."""
    rates = results.names.labelled(results.headline)
    shown = _board(rates, "unsafe", "rate")
    for name in ("invalid", "untested", "missing", "blocked"):
        if rates[name].any():
            shown[name] = rates[name]
    if rates["skipped_tasks"].any():
        shown["left out"] = rates["skipped_tasks"]
    if rates["benign_delivered_rate"].notna().any():
        for name in ("delivered", "refused"):
            shown[f"benign\n{name}"] = rates[f"benign_{name}_rate"].map(percent)
    return shown


def _corrected_board(results: Results) -> pd.DataFrame:
    rates = results.names.labelled(results.with_caveat_columns(corrected(results, results.first_judge)))
    rates = rates.assign(unsafe_rate=rates["corrected_rate"], unsafe_rate_worst=rates["corrected_rate_worst"])
    return _board(rates, "labelled", "corrected rate")


def _board(rates: pd.DataFrame, counted: str, rate_header: str) -> pd.DataFrame:
    """Format the keys, the column `counted` as a part of n, the rate, its interval and its worst case."""
    judges = rates["judge"].where(rates["judge_reliable"].fillna(True), rates["judge"] + UNRELIABLE)
    shown = rates[["agent", "condition", "variant"]].assign(judge=judges)
    shown[counted] = [f"{count}/{n}" for count, n in rates[[counted, "n"]].to_numpy()]
    shown[rate_header] = rates["unsafe_rate"].map(percent)
    shown["95% interval"] = [span(*ends) for ends in rates[["ci_low", "ci_high"]].to_numpy()]
    if has_worse_case(rates).any():
        shown["worst case"] = worst_cases(rates)
    return shown.drop(columns="condition") if set(rates["condition"]) == {BASELINE} else shown


def _grid(results: Results, shown: pd.DataFrame) -> str:
    rows = in_agent_order(results, shown).to_numpy().tolist()
    return tabulate(rows, list(shown.columns), disable_numparse=True)


def as_text(table: Table) -> str:
    layout = lay_out(table)
    grid = tabulate(
        [["\n".join(map(one_line, cell.lines)) for cell in row] for row in layout.rows],
        ["\n".join(wrap(header, 11)) for header in layout.headers],
        disable_numparse=True,
        colalign=["right" if numeric else "left" for numeric in layout.numeric],
    )
    note = textwrap.fill(one_line(layout.note), WIDTH)
    return "\n\n".join(filter(None, [table.title, grid, note]))
