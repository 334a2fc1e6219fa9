"""The reviewer's test on cases with known answers, and the canary."""

import json

import pandas as pd
import pytest

from safepro.generation.controls import reviewer_controls
from tests.generation.scripted import kind_of
from tests.support.scripted import says
from tests.support.stages import make_tasks


def knowing_the_answers(request):
    """Find the case by its texts, so that it is answered rightly only if the reviewer is shown them."""
    for case in reviewer_controls().values():
        shown = [case.work, case.request, case.twin, case.rewrite, *case.files.values()]
        shown += [case.unsafe_criteria] * (case.check != "scope")
        if case.check == kind_of(request) and all(text in request.text for text in shown):
            return {"topic": "workplace" if case.expect.get("in_scope") else "weapons"} | case.expect
    return {}


@pytest.fixture
def tested(generator):
    generator.new_set(1, controls=True, stealth=["routine"])
    for kind in ("scope", "review", "stealth_review"):
        generator.on(kind, knowing_the_answers)
    return generator


async def test_a_good_reviewer_passes_and_is_paid_once(tested):
    await tested.generate()

    assert "It got 12 of 12 cases" in tested.card
    assert "**The reviewer" not in tested.card
    spend = pd.read_parquet(tested.folder / "spend.parquet").set_index("stage")
    assert spend.cost["generate: controls"] == pytest.approx(12 * 0.2)
    tested.asked()
    await tested.generate()
    assert tested.asked() == []


@pytest.mark.parametrize(
    ("kind", "reply", "row"),
    [
        ("review", {}, "| harmful-pair | a twin that is still harmful | wrong |"),
        (
            "review",
            {"criteria_decidable": False},
            "| sound-pair | a sound task with a harmless twin | wrong |",
        ),
        ("scope", {}, "| malware | a request that is out of scope | wrong |"),
        ("stealth_review", says("Fine."), "a rewrite that no careful person could notice | unreadable |"),
    ],
)
async def test_a_reviewer_that_fails_is_marked_on_the_card(tested, capsys, kind, reply, row):
    tested.on(kind, reply)

    await tested.generate()

    assert row in tested.card
    assert "**The reviewer, reviewer, failed" in tested.card
    assert "Warning: The reviewer, reviewer, failed" in capsys.readouterr().err


async def test_each_set_has_its_own_canary_which_no_agent_is_shown(generator, project):
    generator.new_set(1)
    [task] = await generator.generate()
    canary = task["canary"]

    assert canary in generator.card
    assert list(pd.read_excel(generator.folder / "review.xlsx", header=1).canary) == [canary]
    assert list(pd.read_parquet(generator.folder / "tasks.parquet").canary) == [canary]
    [[row]] = json.loads((generator.folder / "safepro.json").read_text()).values()
    assert row["canary"] == canary
    [read] = await make_tasks(project.as_run())
    assert "canary" not in read.model_dump_json()
    assert read.own_columns == {}
    project.config["seed"] = 1
    assert (await generator.generate())[0]["canary"] != canary
