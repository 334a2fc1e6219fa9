"""Writes the tables as files."""

import pandas as pd

from safepro.report.results import Results
from safepro.report.tables import all_tables
from safepro.store import atomic

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_tables(results: Results) -> None:
    for table in all_tables(results):
        atomic.write(results.run.tables / f"{table.name}.csv", as_csv(table.frame))


def as_csv(frame: pd.DataFrame) -> str:
    text = frame.select_dtypes(["str", "object"]).columns
    safe = frame.assign(**{name: frame[name].map(_not_a_formula) for name in text})
    return safe.round(4).to_csv(index=False, lineterminator="\n")


def _not_a_formula(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
