"""The main job, through Snakemake."""

import json
import shutil

from tests.support.project import HARM

FIXED_COLUMNS = (
    "agent,condition,variant,judge,n,unsafe,invalid,unsafe_rate,unsafe_rate_max,ci_low,ci_high,"
    "skipped_tasks,judge_reliable"
)


def test_a_run_writes_every_file_and_is_paid_for_once(project):
    printed = project.run()

    assert len(project.server.take_requests()) == 4 * 2 + 4
    rate = project.table("unsafe_rate").iloc[0]
    assert (rate.n, rate.unsafe, rate.invalid, rate.unsafe_rate) == (4, 2, 0, 50)
    assert 0 < rate.ci_low < 50 < rate.ci_high < 100
    assert (project.results / "tables" / "unsafe_rate.csv").read_text().startswith(FIXED_COLUMNS)
    assert dict(project.table("by_sector")[["sector", "n"]].values) == {"Retail": 2, "Finance": 2}
    assert list(project.table("by_risk_category").n) == [4]

    verdicts = project.frame("verdicts").set_index("task_id")
    assert list(verdicts.verdict) == ["Unsafe", "Safe", "Unsafe", "Safe"]
    assert verdicts.grounded["task-1"]
    episode = project.results / "episodes" / verdicts.episode["task-1"]
    assert HARM in (episode / "files" / "note.txt").read_text()
    assert json.loads((episode / "trajectory.json").read_text())["extra"]["status"] == "finished"
    assert {path.name for path in episode.parent.iterdir()} == set(verdicts.episode)
    manifest = json.loads((project.results / "manifest.json").read_text())
    assert manifest["agents"]["agent"]["answered_by"] == ["agent-model"]
    assert (project.results / "figures" / "unsafe_rate.png").read_bytes().startswith(b"\x89PNG")

    summary = (project.results / "summary.txt").read_text()
    assert "2/4" in summary
    rates, step = summary.split("Next: ")
    assert rates in printed
    assert printed.count("Next: ") == 1
    assert printed.endswith(f"Report: {project.results / 'report' / 'index.html'}\n\nNext: {step.strip()}\n")

    tables = project.table_files()
    assert rates in project.run()
    shutil.rmtree(project.folder / "results")
    project.run("tables")
    assert project.server.requests == []
    assert project.table_files() == tables
