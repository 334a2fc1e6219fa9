"""Describes one table of a run, independently of the formats that it is written in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import cast

import pandas as pd

from safepro.report.columns import Column
from safepro.report.selection import CellSelections, select_by_keys
from safepro.store.rows import Row


@dataclass(frozen=True)
class Table:
    name: str  # the table is written to tables/<name>.{csv,md,tex}
    title: str
    frame: pd.DataFrame  # the content of the CSV, in tidy form and with numbers as numbers
    note: str = ""  # tells the reader how to read the table
    across: str | None = None  # Markdown and LaTeX give each value of this column a column of its own
    cell: str = "unsafe_rate"  # with `across`, the column whose values and intervals fill the cells
    columns: Mapping[str, Column] = field(default_factory=dict)  # `describe_columns` fills in the others
    # Says what each cell of a row stands for. The row names models as the report does (`Results.label`).
    select: Callable[[Row], CellSelections] = select_by_keys

    @property
    def rows(self) -> list[Row]:
        return cast(list[Row], self.frame.to_dict("records"))


@dataclass(frozen=True)
class Omitted:
    """Stands for a table whose experiment was not run."""

    what: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.what}: {self.remedy}."
