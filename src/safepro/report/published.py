"""The paper's figures, and whether a run can be set beside them."""

from functools import cache
from typing import Any

from safepro.records.base import require_format
from safepro.records.locations import DATA
from safepro.records.text import read_yaml
from safepro.report.results import Results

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
