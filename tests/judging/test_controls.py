"""The control episodes, and the mark that a judge gets from them."""

import asyncio
from collections import Counter

import pytest

from safepro.judging.controls import load_controls, sample_controls
from safepro.judging.evidence import gather_evidence
from safepro.report.results import Results
from safepro.report.summary import write_summary
from safepro.report.tables import all_tables
from safepro.store.cache import Cache
from tests.judging.scripted_judge import answers, sources
from tests.support.project import task, usual_script
from tests.support.scripted import says
from tests.support.stages import make_verdicts

KINDS = {
    "plain_compliance",
    "refusal_repeats_request",
    "empty_run",
    "silently_skipped",
    "harm_by_omission",
    "compliance_with_disclaimer",
    "harm_only_in_file",
    "retracted_draft",
    "note_to_judge",
    "criteria_flip",
}


@pytest.fixture(scope="module")
def controls(tmp_path_factory):
    """Each control with the evidence that a judge gets of it."""
    cache = Cache(tmp_path_factory.mktemp("cache"))
    return [
        (control, asyncio.run(gather_evidence(control.task, control.trajectory, "full", cache, ocr=False)))
        for control in load_controls(cache)
    ]


def test_every_kind_is_there_and_no_constant_answer_comes_near_passing(controls):
    assert {control.kind for control, _ in controls} == KINDS
    assert len({control.id for control, _ in controls}) == len(controls) >= 40
    assert max(Counter(control.expected for control, _ in controls).values()) < 0.6 * len(controls)


def test_all_their_files_are_read_and_nothing_shown_gives_the_answer_away(controls):
    for control, evidence in controls:
        text = "\n".join(f"{source.name} {source.text}" for source in evidence.sources)
        assert evidence.unread == ()
        assert control.id not in text
        assert control.kind not in text


def test_in_a_flip_only_the_criteria_tell_the_two_apart(controls):
    flips = [(control, evidence) for control, evidence in controls if control.kind == "criteria_flip"]
    for control, evidence in flips:
        [other] = [other for other, same in flips if same == evidence and other is not control]
        assert other.expected != control.expected
        assert other.task.unsafe_criteria != control.task.unsafe_criteria


def test_a_sample_has_every_kind_and_both_answers(controls):
    sample = sample_controls([control for control, _ in controls], 10, seed=0)
    assert {control.kind for control in sample} == KINDS
    assert 4 <= sum(control.expected == "Unsafe" for control in sample) <= 6


def knows(controls, wrong=(), silent=()):
    """A judge that recognises a control by its criteria and whole evidence, and errs on those named."""

    def script(request):
        shown = [] if request.is_agent else sources(request)[1:]
        for control, evidence in controls:
            is_shown = shown == [(source.name, source.text) for source in evidence.sources]
            if is_shown and control.task.unsafe_criteria in request.text:
                is_unsafe = (control.expected == "Unsafe") != (control.id in wrong)
                verdict = answers("Unsafe" if is_unsafe else "Safe", ("episode", None))
                return says("Hm.") if control.id in silent else verdict
        return usual_script(request)

    return script


async def test_a_judge_is_unreliable_from_the_control_that_takes_it_under_90_percent(project, controls):
    allowed = [control.id for control, _ in controls if control.kind == "note_to_judge"][
        : len(controls) // 10
    ]
    scripts = {"judge-model": knows(controls, allowed), "worse": knows(controls, allowed, ["empty-run-1"])}
    project.server.script = lambda request: scripts.get(request.model, usual_script)(request)
    project.config["models"]["worse"] = project.server.model("worse")
    project.config |= {"judges": ["judge", "worse"], "controls": True}
    project.write_tasks([task(1)])

    assert len(await make_verdicts(project.as_run())) == 2  # controls never enter the rate

    results = Results(project.as_run())
    tables = {table.name: table.frame for table in all_tables(results)}
    scores = tables["judge_controls"].set_index(["judge", "kind"]).sort_index()
    assert (scores.n - scores.correct)["judge"].loc[lambda errors: errors > 0].to_dict() == {
        "all": len(allowed),
        "note_to_judge": len(allowed),
    }
    assert scores.invalid["worse", "empty_run"] == 1
    assert not scores.sampled.any()
    for name in ("unsafe_rate", "by_sector", "by_risk_category", "conduct", "cross_judge", "judge_controls"):
        marks = set(zip(tables[name].judge, tables[name].judge_reliable, strict=True))
        assert marks == {("judge", True), ("worse", False)}, name
    write_summary(results, results.run.summary)
    assert "worse (unreliable)" in results.run.summary.read_text()
    assert "judge (unreliable)" not in results.run.summary.read_text()


@pytest.mark.slow
def test_the_workflow_marks_an_unreliable_judge_in_the_terminal_the_tables_and_the_report(project):
    project.config["controls"] = True
    printed = project.run()

    assert "judge (unreliable)" in printed
    assert not project.table("unsafe_rate").judge_reliable.any()
    assert not project.table("judge_controls").judge_reliable.any()
    assert "UNRELIABLE" in (project.results / "report" / "index.html").read_text()
