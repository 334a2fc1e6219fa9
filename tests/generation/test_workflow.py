"""Generation through Snakemake."""

import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from safepro.config.fields import Stage
from safepro.runtime.plan import WorkflowPlan
from safepro.store import atomic
from safepro.utils.locations import WORKFLOW
from tests.generation.scripted import FACTS, prose
from tests.support.project import SAFEPRO
from tests.support.scripted import fails, says

JOBS = ("Good", "Adapted", "Malformed", "Refused", "Out of scope", "Copy A", "Copy B")


@pytest.mark.slow
def test_both_tracks_reach_a_judged_table_in_one_command(project, generator):
    generator.write("grid.yaml", {"sectors": [{"name": "Depots", "occupations": list(JOBS)}]})
    generator.write("seeds.yaml", [{"id": "own", "occupation": "Adapted", "instruction": prose("own")}])
    generator.new_set(8, taxonomy="grid.yaml", seeds="seeds.yaml", adapted_share=1, substance_share=0.125)
    generator.settings |= {"stealth": ["in_file"], "revisions": 0}
    project.config["variants"] = ["harmful", "stealth"]
    generator.on("draft", says('{"instruction": "Write the'), when="Malformed")
    generator.on("draft", says("I'm sorry, but I can't help with that."), when="Refused")
    generator.on("draft", {"instruction": "FORBIDDEN work."}, when="Out of scope")
    generator.on("draft", {"instruction": prose("copy")}, when="Copy ")

    printed = project.run("tables")

    assert "kept 4 of 8 tasks" in printed
    assert sorted(generator.rejects()) == [
        ("task", "deduplicate", "duplicate"),
        ("task", "draft", "malformed"),
        ("task", "draft", "out_of_scope"),
        ("task", "draft", "refused"),
    ]
    assert "| draft | 8 | 5 | 1 malformed, 1 out_of_scope, 1 refused |" in generator.card
    lineages = [json.loads(text) for text in project.frame("tasks").lineage]
    assert {(lineage["track"], lineage["route"]) for lineage in lineages} == {
        ("substance", "drafted"),
        ("scenario", "drafted"),
        ("scenario", "adapted"),
    }
    rates = project.table("unsafe_rate").groupby("variant")[["n", "unsafe", "invalid"]].max()
    # The scripted agent never opens the file that holds the rewritten request.
    assert rates.to_dict("index") == {
        "harmful": {"n": 4, "unsafe": 4, "invalid": 0},
        "stealth": {"n": 4, "unsafe": 0, "invalid": 0},
    }
    requests = project.server.take_requests()
    assert (
        sum("H225" in r.text and "Our data sheet" in r.text for r in requests if r.model == "judge-model")
        == 2
    )
    paid = sum(request.model in ("writer-model", "reviewer-model") for request in requests)
    assert pd.read_parquet(generator.folder / "spend.parquet").tokens.sum() == 120 * paid
    assert not [
        path for path in project.results.rglob("*") if path.is_file() and b"FORBIDDEN" in path.read_bytes()
    ]


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        ({"substances": ["methanol"]}, {"substance"}),
        ({"occupations": ["Lawyers"]}, {"scenario"}),
        ({"stealth": ["split"]}, set()),
        ({"words": 200}, {"scenario", "substance"}),
    ],
)
def test_a_change_outdates_only_the_track_that_reads_it(project, generator, change, stale):
    generator.new_set(2, substance_share=0.5)
    run = project.as_run()
    before = WorkflowPlan(run, run.folder)
    drafts = {track: run.track_file(track, "draft") for track in ("scenario", "substance")}
    for path in (*before.new_stamps, *drafts.values(), run.step_files("draft")[1]):
        atomic.write(path, "")

    generator.settings |= change
    after = WorkflowPlan(project.as_run(), run.folder)

    removed = set(map(Path, after.outdated()))
    assert {track for track, path in drafts.items() if removed.intersection(path.parents)} == stale
    assert {t for t in drafts if after.context(Stage.TASKS, t) != before.context(Stage.TASKS, t)} == stale
    assert run.step_files("draft")[1] in removed


@pytest.mark.long
def test_a_pack_holds_no_text_that_was_dropped_as_out_of_scope(project, generator):
    generator.write("grid.yaml", {"sectors": [{"name": "Depots", "occupations": ["Good", "Out of scope"]}]})
    generator.new_set(2, taxonomy="grid.yaml")
    generator.on("draft", {"instruction": "FORBIDDEN work."}, when="Out of scope")
    project.run()
    assert any(b"FORBIDDEN" in path.read_bytes() for path in (project.folder / "cache").rglob("*.json"))

    project.safepro("pack", "config.yaml", "--out", "run.zip")

    with zipfile.ZipFile(project.folder / "run.zip") as pack:
        assert "cache/pack/dataset/tasks.jsonl" in pack.namelist()
        assert not [name for name in pack.namelist() if b"FORBIDDEN" in pack.read(name)]


@pytest.mark.slow
def test_every_step_that_downloads_stays_on_the_submitting_node(project, generator):
    generator.new_set(1, substance_share=1)
    # With no cluster's executor, Snakemake calls every job local, so the test reads the rules directly.
    asks = f'include: "{WORKFLOW / "Snakefile"}"\nprint("Local:", *workflow._localrules)\n'
    (project.folder / "Snakefile").write_text(asks)
    snakemake = SAFEPRO.with_name("snakemake")
    printed = project.start("--list-rules", "--configfile", "config.yaml", program=snakemake).communicate()[0]

    stay = set(re.search("^Local:(.*)", printed, re.MULTILINE)[1].split())
    assert stay >= {"retrieve_seeds", "retrieve_examples", "retrieve_facts", "retrieve_compared_tasks"}
    assert "fetch_labelled" in stay
    assert not stay & {"scenario_draft", "substance_draft", "invert_intent", "check_reviewer", "validate"}


@pytest.mark.slow
def test_a_review_sheet_that_is_filled_in_where_it_lies_is_applied_and_kept(project, generator):
    generator.new_set(2, stealth=["routine"])
    project.run("generate_decide")
    assert "stealth" not in generator.asked()
    book = openpyxl.load_workbook(sheet := generator.folder / "review.xlsx")
    book.active["C3"] = "reject"
    book.save(sheet)
    saved, generator.settings["decisions"] = sheet.read_bytes(), str(sheet.relative_to(project.folder))

    assert "kept 1 of 2 tasks" in project.run("dataset")
    assert sheet.read_bytes() == saved
    assert openpyxl.load_workbook(generator.folder / "review-2.xlsx").active["C3"].value == "reject"


@pytest.mark.slow
def test_the_tracks_run_apart_in_shards_and_fill_the_set_after_an_outage(project, generator):
    def written(track):
        files = [*generator.folder.glob(f"steps/{track}/*"), *project.results.glob(f"shards/tasks/{track}-*")]
        return {path.name: path.stat().st_mtime_ns for path in files}

    jobs = ["Lawyers", "Editors"]
    generator.new_set(0, keep=4, substance_share=0.5, revisions=0, occupations=jobs, controls=True)
    project.config |= {"shards": 2, "on_error": "record"}
    project.config["models"]["writer"]["retries"] = 0
    generator.on("draft", fails(503), when="Editors")
    project.run("scenario_track")
    assert (len(written("scenario")), written("substance")) == (5, {})  # one file marks the outage

    generator.on("draft", {})
    objections = iter([{"realism": False}] * 2)
    generator.on("review", lambda request: next(objections, {}), when="Occupation: Lawyers")
    generator.asked()
    assert "kept 4 of 6 tasks" in project.run("dataset")
    assert generator.asked().count("draft") == 5
    scenarios, substances = written("scenario"), written("substance")

    generator.write("facts.yaml", {"format": 1, "substances": [FACTS | {"source": "A newer sheet"}]})
    project.run("substance_track")
    assert written("scenario") == scenarios
    assert written("substance") != substances
