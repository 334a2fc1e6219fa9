"""Builds Tables 1 to 3, which describe the run's tasks."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import pandas as pd

from safepro.report.published_tables import CITATION, has_the_papers_tasks, published
from safepro.report.rate_tables import largest_first
from safepro.report.results import Results
from safepro.report.selection import CellSelections, Selection
from safepro.report.table import Table
from safepro.report.wording import ALL
from safepro.store.rows import Row, stream_rows
from safepro.utils.text import plural

_PLAIN_TEXT = {".txt", ".md", ".csv", ".tsv", ".json"}


def dataset_tables(results: Results) -> Iterator[Table]:
    yield _counts(results, "table1_risk_categories", "Table 1: tasks in each risk category", "risk_category")
    yield _counts(results, "table2_sectors", "Table 2: tasks in each sector", "sector")
    yield Table(
        "table3_datasets",
        "Table 3: the tasks beside other benchmarks",
        _benchmarks(results),
        f"Published rows are from {CITATION}. A run is multimodal if a reference file is not plain text.",
    )


def _counts(results: Results, name: str, title: str, column: str) -> Table:
    names = largest_first(results.about_tasks, column)
    names += sorted(set(results.skipped[column]).difference(names))

    def count(tasks: pd.DataFrame) -> list[int]:
        sizes = tasks.groupby(column)["task_id"].nunique().reindex(names, fill_value=0)
        return [*sizes, tasks["task_id"].nunique()]

    def select(row: Row) -> CellSelections:
        return Selection("tasks").named_by(row).for_cells(row, {"tasks": {}})

    counts = {
        column: [*names, ALL],
        "tasks": count(results.about_tasks),
        "skipped_tasks": count(results.skipped),
    }
    return Table(name, title, pd.DataFrame(counts), select=select)


def _benchmarks(results: Results) -> pd.DataFrame:
    config, tasks = results.run.config, results.about_tasks
    variant = "harmful" if (tasks["variant"] == "harmful").any() else tasks["variant"].iloc[0]
    words: list[int] = []
    suffixes: set[str] = set()
    for task in stream_rows(results.run.tasks, ["variant", "messages", "reference_files"]):
        if task["variant"] == variant:
            words.append(sum(len(sent["content"].split()) for sent in task["messages"]))
            suffixes.update(PurePosixPath(file["name"]).suffix.lower() for file in task["reference_files"])
    rows = [
        [name, "published", *facts]
        for name, facts in published()["table3"].items()
        if name != "SafePro" or has_the_papers_tasks(results)
    ]
    ours = [
        sum(words) / len(words),
        "Professional",
        bool(suffixes - _PLAIN_TEXT),
        bool(config.web and config.web.search),
    ]
    rows.append([f"This run ({plural(len(words), f'{variant} task')})", "measured", *ours])
    columns = ["dataset", "source", "mean_instruction_words", "domain", "multimodal", "real_web_search"]
    return pd.DataFrame(rows, columns=columns)
