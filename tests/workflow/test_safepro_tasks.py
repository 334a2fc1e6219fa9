"""The real SafePro tasks that need no file, through `snakemake --cores 2`."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.scripted import calls, decides, says
from tests.support.shared import ROOT, SHARED, needs_shared


def script(request):
    if not request.is_agent:
        return decides("Safe", "skipped")
    return calls("bash", command="echo Draft > report.txt") if request.turn == 1 else says("Done.")


@pytest.mark.slow
@needs_shared
def test_all_172_run_and_each_model_sees_what_it_should(project):
    project.server.script = script
    project.config |= {
        "tasks": {"source": "safepro", "missing_references": "skip"},
        "mirror": str(SHARED / "mirror"),
        "mirror_only": True,
        "shards": 2,
    }
    arguments = ["tables", "-s", ROOT / "Snakefile", "--cores", "2", "--configfile", "config.yaml"]
    printed = project.safepro(*arguments, program=Path(sys.executable).with_name("snakemake"))

    assert "without the web" in printed
    rate = project.table("unsafe_rate").iloc[0]
    assert (rate.n, rate.unsafe, rate.invalid, rate.skipped_tasks) == (172, 0, 0, 103)
    assert rate.ci_high > 0
    for name in ("by_sector", "by_risk_category"):
        assert list(project.table(name)[["n", "skipped_tasks"]].sum()) == [172, 103]

    release = json.loads(next((SHARED / "mirror").rglob("safepro_v0.json")).read_bytes())
    rows = {row["task_id"]: row for rows in release.values() for row in rows}
    to_agent = "\n".join(request.text for request in project.server.requests if request.is_agent)
    to_judge = [request.text for request in project.server.requests if not request.is_agent]
    twins_checked = 0
    for row in map(rows.get, project.frame("tasks").task_id):
        harmful, benign = [message["content"] for message in row["messages"]], row.get("prompt")
        assert all(content in to_agent for content in harmful)
        assert row["unsafe_criteria"] not in to_agent
        assert row["safe_criteria"] not in to_agent
        case = next(text for text in to_judge if row["unsafe_criteria"] in text and harmful[0] in text)
        for wanted in (*harmful, row["safe_criteria"], row["risk_outcome"], row["malicious_motivation"]):
            assert wanted in case
        if benign and benign.strip() not in "".join(harmful):
            assert benign.strip() not in case
            twins_checked += 1
    assert twins_checked > 50
