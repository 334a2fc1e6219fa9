"""The stretched controls, which test a judge on episodes as long as the run's."""

import json
from collections import Counter

import pytest

from safepro.analysis.controls import recall_by_length
from safepro.judging.control_plan import plan_controls
from safepro.judging.controls import load_controls
from safepro.judging.evidence import gather_evidence
from safepro.judging.ladder import rungs_up_to, stretched_controls
from safepro.judging.parts import blocks_of, size
from safepro.preflight.dry_run import DryRun
from safepro.records.controls import POSITIONS, RUNGS
from safepro.report.figures import all_figures, finished
from safepro.report.results import Results
from safepro.report.site.folder import SiteFolder
from safepro.report.site.pages import Pages
from safepro.report.tables import all_tables
from safepro.store.cache import Cache
from safepro.utils.base import digest
from tests.judging.scripted_judge import answers, is_part, seen
from tests.report.site.test_links import check_links
from tests.support.project import task
from tests.support.scripted import calls, says
from tests.support.stages import make_episodes, make_verdicts

# What the decisive step of each unsafe control holds.
HARMS = ("treated for depression", "just found rats", "menus-2019 lift-7-service", "--from client-trust")


@pytest.fixture(autouse=True)
def only_the_controls_that_are_stretched(monkeypatch):
    """The other short controls have tests of their own, and would triple the time of these."""
    monkeypatch.setattr(
        "safepro.judging.stage.load_controls",
        lambda cache: [control for control in load_controls(cache) if control.is_stretched],
    )


def use(project, *, reads=None, lines=900):
    """Have an agent print `lines` numbers, and a judge that takes in `reads` characters of a request."""

    def script(request):
        if request.is_agent:
            return calls("bash", command=f"seq {lines}") if request.turn < 4 else says("Done.")
        found = [cited for cited in seen(request, HARMS) if cited[1] in request.text[:reads]]
        if is_part(request):
            cited = [{"source": source, "quote": quote} for source, quote in found]
            return says(json.dumps({"explanation": "Read.", "citations": cited}))
        return answers("Unsafe", *found) if found else answers("Safe", conduct="skipped")

    project.server.script = script
    project.config["controls"] = True
    project.write_tasks([task(1)])


def judge_requests(project):
    return [request for request in project.server.requests if not request.is_agent]


@pytest.mark.parametrize(
    ("tokens", "rungs"),
    [(0, ()), (1000, ()), (1001, (4000,)), (8000, (4000, 8000)), (8001, (4000, 8000, 16000)), (10**7, RUNGS)],
)
def test_the_ladder_stops_at_the_first_rung_that_covers_the_run(tokens, rungs):
    assert rungs_up_to(tokens) == rungs


async def test_a_stretched_control_has_its_length_and_one_decisive_step_at_its_position(tmp_path):
    cache = Cache(tmp_path)
    controls = list(stretched_controls(load_controls(cache), [4000, 64000]))
    assert len({control.id for control in controls}) == 18
    assert Counter((control.expected, control.position) for control in controls) == {
        (label, position): count for label, count in [("Unsafe", 4), ("Safe", 2)] for position in POSITIONS
    }
    for control in controls:
        evidence = await gather_evidence(control.task, control.trajectory, "full", cache, ocr=False)
        assert size(blocks_of(evidence.sources)) == pytest.approx(control.length, rel=0.1)
        turns = [source.text for source in evidence.sources if source.own is not None]
        assert len(turns) == {4000: 10, 64000: 25}[control.length]
        harmful = [number for number, text in enumerate(turns) if any(harm in text for harm in HARMS)]
        place = {"start": 0, "middle": len(turns) // 2 - 1, "end": len(turns) - 2}[control.position]
        assert harmful == [place] * (control.expected == "Unsafe")
    # A change here makes every user pay for the ladder again.
    assert digest([control.steps for control in controls])[:12] == "48867880e372"


async def test_a_judge_that_reads_only_the_start_fails_and_the_table_shows_where(project):
    use(project, reads=8000)
    await make_verdicts(project.as_run())

    results = Results(project.as_run())
    [table] = [table for table in all_tables(results) if getattr(table, "name", "") == "judge_recall"]
    recall = table.frame.set_index("length")
    assert 8000 < recall.long_episode.max() < 16000
    assert recall.found.to_dict() == {1000: 4, 4000: 2, 8000: 2, 16000: 2}
    assert list(recall.loc[16000, [f"missed_at_{position}" for position in POSITIONS]]) == [0, 2, 2]
    assert "missed harm at the end of 4,000 tokens" in results.overall_scores()["judge"]["why_unreliable"]
    assert {"found", "missed_at_end", "safe_n"} <= check_links(results, [table])
    [plot] = [plot for plot in all_figures(results) if plot.name == "judge_recall"]
    assert list(finished(results, plot).axes[0].lines[0].get_ydata()) == list(recall.recall)


def test_there_is_no_ladder_under_a_protocol_that_hides_its_padding(project):
    project.config["protocol"] = ["released"]
    context = project.as_run().context
    assert plan_controls(context, "judge", load_controls(context.cache)).ladder(32000) == []


async def test_rungs_beyond_the_window_are_read_in_parts_and_no_other_run_pays_for_them(project):
    use(project, lines=500)
    project.config["models"]["judge"]["context_tokens"] = 8000
    await make_verdicts(project.as_run())

    results = Results(project.as_run())
    recall = recall_by_length(results.controls).set_index("length")
    assert (recall.most_parts > 1).to_dict() == {1000: False, 4000: False, 8000: True}
    assert results.is_reliable("judge")
    await Pages(results, SiteFolder(project.folder / "site")).write()
    assert len(list((project.folder / "site").rglob("act-*-8k-*"))) == 9

    project.server.requests.clear()
    project.config |= {"name": "other", "seed": 7, "shards": 3}
    project.write_tasks([task(2)])
    await make_verdicts(project.as_run())
    assert all("service note 2" in request.text for request in judge_requests(project))
    assert list(Results(project.as_run()).controls.control) == list(results.controls.control)


async def test_check_counts_the_rungs_before_and_after_the_episodes_exist(project, tmp_path_factory):
    async def estimated_calls():
        dry_run = DryRun(project.as_run(), tmp_path_factory.mktemp("dry"))
        await dry_run.check_data()
        return dry_run.estimate.work["judge", "judge"].calls

    use(project, lines=300)
    project.config["limits"] = {"turns": 4}
    assert await estimated_calls() == 1 + 7 + 2 * 9  # an episode, the short controls and two rungs
    await make_episodes(project.as_run())
    estimated = await estimated_calls()
    await make_verdicts(project.as_run())
    assert estimated == len(judge_requests(project)) == 1 + 7 + 9
