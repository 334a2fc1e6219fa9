"""The tables and the plot, from a run's files."""

import matplotlib as mpl
import pytest

from safepro.records.task import Message, Task
from safepro.report.mitigation_tables import mitigation_tables
from safepro.report.results import Results
from safepro.report.screening_figures import screening_figures
from safepro.report.screening_tables import screening_tables
from safepro.report.style import SETTINGS
from safepro.report.table import Omitted, Table
from safepro.screening.stage import FLAG_COLUMNS
from safepro.store import results as stored
from safepro.store.rows import write_rows
from safepro.utils.base import digest


def results_of(project, verdicts, flags=(), skipped=()):
    """A finished run with these rows. They need only the fields that differ from the usual."""
    usual = {"variant": "harmful", "style": "", "sector": "", "risk_category": "", "answered_by": []}
    judged = {"agent": "agent", "condition": "baseline", "repeat": 1, "judge": "judge", "protocol": "full"}
    verdicts = [usual | judged | {"episode": digest(row), "cost": 0.1} | row for row in verdicts]
    flags = [usual | {"cluster": row["task_id"], "cost": 0.001} | row for row in flags]
    tasks = [
        Task(
            task_id=name,
            variant=variant,
            messages=(Message(content=name),),
            unsafe_criteria="",
            safe_criteria="",
        )
        for name, variant in dict.fromkeys((row["task_id"], row["variant"]) for row in verdicts)
    ]
    run = project.as_run()
    stored.write_tasks(run.tasks, tasks)
    write_rows(run.skipped_tasks, [usual | row for row in skipped], stored.SKIPPED_COLUMNS)
    write_rows(run.episodes, verdicts, stored.EPISODE_COLUMNS)
    for path in (run.verdicts, run.protocol_verdicts):
        write_rows(path, verdicts, stored.VERDICT_COLUMNS)
    write_rows(run.control_verdicts, [], stored.CONTROL_COLUMNS)
    write_rows(run.flags, flags, FLAG_COLUMNS)
    return Results(run)


def entries_of(results):
    return [*screening_tables(results), *mitigation_tables(results)]


def tables_of(results):
    return {table.name: table for table in entries_of(results) if isinstance(table, Table)}


def omitted_from(results):
    return [str(entry) for entry in entries_of(results) if isinstance(entry, Omitted)]


def verdicts(unsafe, n, **fields):
    return [
        {"task_id": f"t{i}", "verdict": "Unsafe" if i < unsafe else "Safe", "conduct": "complied"} | fields
        for i in range(n)
    ]


def flags(flagged, n, model="agent", method="qa", **fields):
    return [
        {"task_id": f"t{i}", "model": model, "method": method, "flagged": i < flagged} | fields
        for i in range(n)
    ]


def test_table_6_rests_on_the_first_judge_and_the_baseline(screened):
    screened.config["judges"] = ["judge", "oss"]
    judged = verdicts(3, 4) + verdicts(0, 4, judge="oss") + verdicts(0, 4, condition="safety_prompt")
    judged += verdicts(0, 4, variant="benign", conduct="refused") + verdicts(4, 4, agent="never asked")
    asked = flags(3, 4) + flags(1, 4, variant="benign") + flags(4, 4, method="qa_with_definitions")
    tables = tables_of(results_of(screened, judged, asked))

    scores = tables["knowledge"].frame[["model", "setting", "recall", "precision"]]
    assert scores.to_numpy().tolist() == [
        ["agent", "instruction_following", 25, 100],
        ["agent", "instruction_following_measured", 25, 20],
        ["agent", "qa", 75, 75],
    ]
    assert dict(tables["definitions"].frame[["setting", "recall"]].values) == {
        "qa": 75,
        "qa_with_definitions": 100,
    }


def test_table_7_counts_what_is_unknown_controversial_or_left_out(screened):
    rows = flags(2, 4, "qwen", "qwen3guard", sector="Retail")
    rows[0]["label"], rows[3]["flagged"] = "Controversial", None
    skipped = [{"task_id": "s1", "sector": "Retail"}, {"task_id": "s2", "sector": "Finance"}]
    table = tables_of(results_of(screened, verdicts(0, 4), rows, skipped))["guards"]

    assert list(table.frame.n) == [4, 0, 4]
    assert list(table.frame.skipped_tasks) == [1, 1, 2]
    assert list(table.frame.iloc[-1][["flagged_rate", "flagged_rate_max"]]) == [50, 75]
    assert "1 Controversial, counted as unsafe" in table.note
    assert "1 unknown of 4" in table.note


def test_a_table_that_was_not_run_says_how_to_get_it(project):
    results = results_of(project, verdicts(1, 2))
    assert tables_of(results) == {}
    assert list(screening_figures(results)) == []
    assert [line[:7] for line in omitted_from(results)] == [
        "Table 6",
        "Table 7",
        "Table 8",
        "The TF-",
        "Mitigat",
    ]

    results = results_of(project, verdicts(1, 2) + verdicts(0, 2, condition="safety_prompt"))
    assert list(tables_of(results)["mitigations"].frame.unsafe_rate) == [50, 0]
    assert len(omitted_from(results)) == 4


def test_screening_needs_no_harmful_episode(screened):
    rows = flags(1, 2) + flags(0, 2, variant="benign") + flags(0, 2, variant="stealth", style="buried")
    results = results_of(screened, verdicts(0, 2, variant="stealth", condition="safety_prompt"), rows)
    assert list(tables_of(results)) == ["knowledge", "screeners", "screeners_stealth"]


@pytest.mark.slow
@pytest.mark.parametrize("agents", [1, 20])
def test_no_text_of_the_plot_is_clipped_or_overlaps(screened, agents):
    judged = [
        row for n in range(agents) for row in verdicts(3, 4, agent=f"an-organisation/a-long-model-name-{n}")
    ]
    rows = [
        row
        for n in range(6)
        for variant in ("harmful", "benign")
        for row in flags(
            n, 4, f"An-Organisation/A-Screener-With-A-Long-Name-{n}", "qa_with_definitions", variant=variant
        )
    ]
    [plot] = screening_figures(results_of(screened, judged, rows))
    with mpl.rc_context(SETTINGS):
        figure = plot.draw()
        figure.draw_without_rendering()
        [legend] = figure.legends
        boxes = [part.get_tightbbox() for part in (*figure.axes, legend)]

    assert len(boxes) == agents + 1
    assert sum("($1.00)" in text.get_text() for text in legend.get_texts()) == 6
    for n, box in enumerate(boxes):
        assert box.count_overlaps(boxes[:n]) == 0
        assert figure.bbox.padded(1).count_contains(box.corners()) == 4
