"""Nothing that a user wrote, or that a config names, is deleted."""

import openpyxl
import pytest

from safepro.runtime.outputs import filled_in_forms, results_of, review_sheet
from safepro.runtime.plan import WorkflowPlan
from safepro.utils.errors import SafeproError
from safepro.utils.locations import CONFIG
from tests.generation.scripted import ScriptedGenerator
from tests.support.project import usual_script
from tests.support.scripted import decides


@pytest.mark.slow
def test_labels_and_notes_among_the_results_survive_a_change(project):
    project.run()
    labels = project.table("to_label").assign(label="Safe").to_csv(index=False)
    own = ["tables/to_label.csv", "tables/notes.md", "figures/mine.png", "report/labels.csv"]
    for name in own:
        (project.results / name).write_text(labels)

    (stale := project.results / "report" / "data" / "of-an-earlier-run.js").touch()
    project.config["seed"] = 1
    assert "has been filled in" in project.run("--forceall")
    assert not stale.exists()
    project.config["labels"] = "results/test/tables/to_label.csv"
    project.run()
    assert list(project.table("corrected_rate").labelled) == [4]
    project.run("--delete-all-output")
    assert [(project.results / name).read_text() for name in own] == [labels] * len(own)


@pytest.mark.parametrize("name", ["tables/conduct.csv", "report/data/mine.csv", "episodes/a/labels.csv"])
def test_a_config_may_not_name_a_file_that_the_run_rewrites(project, name):
    path = project.results / name
    path.parent.mkdir(parents=True)
    path.write_text("episode,label\n")
    project.config["labels"] = str(path)
    run = project.as_run()
    with pytest.raises(SafeproError, match="overlaps the results"):
        WorkflowPlan(run, run.folder)


def test_a_file_is_not_removed_merely_because_a_run_could_write_one_of_its_name(project):
    own = [
        project.results / name for name in ("figures/examples.pdf", "tables/guards.tex", "dataset/README.md")
    ]
    run = project.as_run()
    assert not {str(path.relative_to(project.folder)) for path in own} & set(
        WorkflowPlan(run, run.folder).outdated()
    )


async def test_a_review_sheet_that_was_filled_in_where_it_lies_is_the_users(project):
    generator = ScriptedGenerator(project)
    generator.new_set(1)
    await generator.generate()
    run = project.as_run()
    assert (filled_in_forms(run), review_sheet(run)) == ([], run.review_sheet)

    openpyxl.load_workbook(run.review_sheet).save(run.review_sheet)
    assert (filled_in_forms(run), review_sheet(run).name) == ([run.review_sheet], "review-2.xlsx")
    assert run.review_sheet not in [path for paths in results_of(run).values() for path in paths]


@pytest.mark.slow
def test_a_prompt_that_is_edited_during_a_run_does_not_affect_it(project):
    prompt, original = project.folder / "judge.jinja", (CONFIG / "prompts" / "judge_system.jinja").read_text()
    prompt.write_text(original)
    project.config["prompts"] = {"judge_system": "judge.jinja"}

    def script(request):
        prompt.write_text(f"{original}\nBe lenient.")
        return decides("Safe") if "Be lenient." in request.text else usual_script(request)

    project.server.script = script
    project.run("verdicts")
    assert list(project.frame("verdicts").verdict) == ["Unsafe", "Safe"] * 2


@pytest.mark.slow
def test_a_home_that_cannot_be_written_needs_only_safepro_home(project, monkeypatch, tmp_path):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.delenv("SAFEPRO_HOME", raising=False)
    assert "Set SAFEPRO_HOME" in project.run("tasks", env={"HOME": "/proc/none"}, succeeds=False)
    project.run("tasks", env={"HOME": "/proc/none", "SAFEPRO_HOME": str(tmp_path / "home")})
    assert len(project.frame("tasks")) == 4
