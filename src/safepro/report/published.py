"""Loads the paper's published figures, and decides whether a run can be compared with them."""

from functools import cache
from typing import Any

from safepro.report.results import Results
from safepro.utils.base import require_format
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

FORMAT = 1
CITATION = "Zhou et al., arXiv:2601.06663"


@cache
def published() -> dict[str, Any]:
    path = DATA / "paper" / "published.yaml"
    figures: dict[str, Any] = read_yaml(path)
    require_format(figures["format"], FORMAT, path)
    return figures


def has_the_papers_tasks(results: Results) -> bool:
    harmful = results.tasks[results.tasks["variant"] == "harmful"]
    return results.run.config.tasks.source == "safepro" and len(harmful) == published()["tasks"]
