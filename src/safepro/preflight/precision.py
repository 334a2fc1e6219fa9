"""Says how wide a run's intervals will be, and which difference it could detect, before it is paid for."""

from collections import defaultdict
from collections.abc import Iterable
from textwrap import fill

from tabulate import tabulate

from safepro.analysis.intervals import cluster_codes, effective_clusters, wilson
from safepro.analysis.power import CHANCE_FLIPS, USUAL_POWER, detectable_difference, paired_power
from safepro.records.task import Task
from safepro.report.wording import listed, span
from safepro.store.rows import Row

PAPERS_EFFECT = 9  # points
_RATES = (0, 10, 50)


def precision_text(tasks: Iterable[Task], episodes: Iterable[Row]) -> str:
    """`episodes` are the keys of all the episodes that the run will have. Benign twins are left out."""
    cluster_of = {(task.task_id, task.variant): task.cluster_id for task in tasks}
    cells: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)
    for row in episodes:
        if (variant := row["variant"]) != "benign":
            cells[variant, row["agent"], row["condition"]][row["task_id"]] = cluster_of[
                row["task_id"], variant
            ]
    # `scope` or an import may give some cells fewer tasks. Cells of the same size share a row.
    alike = defaultdict(list)
    for cell, clusters in cells.items():
        size = effective_clusters(cluster_codes(list(clusters.values()), len(clusters)))
        alike[cell[0], len(clusters), round(size, 6)].append(cell)
    rows = [
        [_name(own, [cell for cell in cells if cell[0] == variant]), f"{count:,}", *_figures(size)]
        for (variant, count, size), own in alike.items()
    ]
    if not rows:
        return ""
    headers = ["Precision", "tasks", *(f"95% interval\nif {rate}% unsafe" for rate in _RATES)]
    headers += [f"difference found\n{USUAL_POWER}% of the time", f"{PAPERS_EFFECT} points\nare found"]
    table = tabulate(rows, headers, colalign=["left"] + ["right"] * (len(headers) - 1), disable_numparse=True)
    assumptions = (
        f"The paper's safety prompt lowered one agent's rate by {PAPERS_EFFECT} points. These figures assume "
        "that every episode is valid, that repeats and tasks of one cluster agree (if not, the run is more "
        f"precise), and that {CHANCE_FLIPS}% of tasks flip each way by chance between the two "
        "agents or conditions that are compared."
    )
    return f"{table}\n\n{fill(assumptions, 100)}"


def _name(cells: list[tuple[str, str, str]], of_variant: list[tuple[str, str, str]]) -> str:
    """Name the variant, and the agents and conditions unless the cells have them all."""
    own, every = (
        [list(dict.fromkeys(names)) for names in zip(*some, strict=True)] for some in (cells, of_variant)
    )
    return ", ".join(
        [cells[0][0], *(listed(names) for names, full in zip(own, every, strict=True) if names != full)]
    )


def _figures(size: float) -> list[str]:
    intervals = [span(*wilson(rate / 100, size)[1:]) for rate in _RATES]
    points = detectable_difference(round(size))
    found = f"{paired_power(round(size), PAPERS_EFFECT):.0f}% of the time"
    return [*intervals, f"{points} points" if points else "none", found]
