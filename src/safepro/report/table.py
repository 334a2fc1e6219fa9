"""One table of a run, before it takes the form of a file."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Table:
    name: str  # of its files: tables/<name>.{csv,md,tex}
    title: str
    frame: pd.DataFrame  # tidy, with numbers as numbers: this is the CSV
    note: str = ""  # how to read it
    across: str | None = None  # Markdown and LaTeX give each value of this column a column of its own
    cell: str = "unsafe_rate"  # the column that then fills the cells, with its interval


@dataclass(frozen=True)
class Omitted:
    """Stands for a table whose experiment was not run."""

    what: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.what}: {self.remedy}."
