"""Writes each table as CSV, Markdown and LaTeX, and escapes the text of tasks and models in each."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from safepro.report.columns import Column, ColumnKind, describe_columns
from safepro.report.latex import as_latex
from safepro.report.layout import Layout, lay_out
from safepro.report.results import Results
from safepro.report.table import Table
from safepro.report.tables import all_tables, omitted
from safepro.report.wording import one_line
from safepro.store import atomic

# Matches where a spreadsheet would start a formula. In many locales a semicolon also starts a new cell.
_FORMULA_START = re.compile(r"^(?=\s*[=+\-@＝＋－＠]|[\t\r])|(?<=[;\t])(?=\s*[=+\-@])")
_MARKUP = re.compile(r"[\\`*\[\]|#~${}]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def write_tables(results: Results, folder: Path, omitted_list: Path) -> None:
    write_files(all_tables(results), folder)
    lines = "".join(f"{line}\n" for line in omitted(results))
    atomic.write(omitted_list, lines)


def write_files(tables: Iterable[Table], folder: Path) -> None:
    for table in tables:
        layout = lay_out(table)
        atomic.write(folder / f"{table.name}.csv", as_csv(table.frame, table.columns))
        atomic.write(folder / f"{table.name}.md", as_markdown(table.title, layout))
        atomic.write(folder / f"{table.name}.tex", as_latex(table.name, table.title, layout))


def as_csv(frame: pd.DataFrame, columns: Mapping[str, Column] | None = None) -> str:
    described = describe_columns(frame, columns or {})
    text = {name: frame[name].map(_not_a_formula) for name in frame.select_dtypes(["str", "object"]).columns}
    numbers = {
        name: _rounded(frame[name], described[name].kind) for name in frame.select_dtypes("float").columns
    }
    safe = frame.assign(**text, **numbers).rename(columns=_not_a_formula)
    return safe.to_csv(index=False, lineterminator="\n")


def _rounded(column: pd.Series, kind: ColumnKind) -> pd.Series:
    if kind is ColumnKind.P_VALUE:  # Significant digits keep a tiny p-value from becoming 0.
        return column.map(lambda value: float(f"{value:.4g}"))
    return column.round(6 if kind is ColumnKind.MONEY else 4)


def _not_a_formula(cell: object) -> object:
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def as_markdown(title: str, layout: Layout) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(escape_markdown(str(cell)) for cell in cells) + " |"

    rule = "|" + "|".join(" ---: " if numeric else " --- " for numeric in layout.numeric) + "|"
    grid = "\n".join([line(layout.headers), rule, *map(line, layout.rows)])
    return (
        "\n\n".join(
            part for part in (f"### {escape_markdown(title)}", grid, escape_markdown(layout.note)) if part
        )
        + "\n"
    )


def escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)
