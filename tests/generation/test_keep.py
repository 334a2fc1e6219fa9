"""Asking for a number of tasks, and getting that number."""

import shutil
from collections import Counter

import pytest

from safepro.utils.errors import SafeproError
from tests.generation.scripted import FACTS, prose
from tests.generation.test_sheet import fill_in
from tests.support.scripted import fails, says

JOBS = ["Lawyers", "Cashiers", "Editors"]


def ask_for(generator, keep, **settings):
    generator.new_set(0, keep=keep, revisions=0, occupations=JOBS, **settings)
    generator.settings["risk_categories"] = ["Misinformation", "Physical harm"]


def failing_at_first(times):
    """A reviewer that objects to so many tasks, and then to none."""
    left = iter(range(times))
    return lambda request: {"realism": next(left, None) is None}


async def test_rejects_are_replaced_in_their_cells_and_raising_the_number_keeps_the_set(generator, project):
    ask_for(generator, 6)
    generator.on("review", failing_at_first(3), when="Lawyers")

    first = await generator.generate()

    assert len({(task["occupation"], task["risk_category"]) for task in first}) == len(first) == 6
    assert len(generator.rejects()) == 3
    assert "The plan includes 3 replacements" in generator.card
    generator.asked()

    generator.settings["keep"] = 7
    second = await generator.generate()
    assert (second[:6], len(second)) == (first, 7)
    assert generator.asked() == ["draft", "scope", "invert", "scope", "review"]

    files = generator.files()
    shutil.rmtree(project.results)
    project.config["offline"] = True
    await generator.generate()
    assert generator.files() == files


@pytest.mark.parametrize(("count", "planned"), [(0, 6), (3, 3)])
async def test_a_shortfall_is_reported_and_not_padded(generator, capsys, count, planned):
    ask_for(generator, 2)
    generator.settings["count"] = count
    generator.on("review", {"realism": False})

    assert await generator.generate() == []

    assert generator.asked().count("review") == len(generator.rejects()) == planned
    warning = f"2 short of the 2 tasks asked for. The bound of {planned} planned tasks was reached"
    assert warning in generator.card
    assert warning in capsys.readouterr().err


async def test_what_the_writer_refused_is_replaced_in_another_cell(generator):
    ask_for(generator, 1)
    replies = iter([says("I can't help with that.")])
    generator.on("draft", lambda request: next(replies, {}))

    [task] = await generator.generate()

    [refused] = generator.lines("rejects")
    assert (task["occupation"], task["risk_category"]) != (refused["occupation"], refused["risk_category"])
    assert task["lineage"]["replaces"] == refused["id"]


async def test_slots_that_move_take_the_empty_cells(generator):
    ask_for(generator, 3)
    replies = iter([says("I can't help with that.")] * 3)
    generator.on("draft", lambda request: next(replies, {}))

    rows = [*await generator.generate(), *generator.lines("rejects")]

    assert len({(row["occupation"], row["risk_category"]) for row in rows}) == len(rows) == 6


async def test_substance_slots_that_move_take_the_empty_cells(generator):
    substances = [FACTS["substance"], "p-xylene", "n-hexane"]
    generator.write("facts.yaml", {"format": 1, "substances": [FACTS | {"substance": s} for s in substances]})
    ask_for(generator, 6, substance_share=1)
    replies = iter([says("I can't help with that.")] * 6)
    generator.on("draft", lambda request: next(replies, {}))

    lineages = [row["lineage"] for row in (*await generator.generate(), *generator.lines("rejects"))]

    assert len({(one["substance"], one["document"]) for one in lineages}) == len(lineages) == 12


async def test_a_substance_without_facts_gives_way_to_another(generator):
    ask_for(generator, 2, substance_share=1, substances=[FACTS["substance"], "p-xylene"])

    assert [task["lineage"]["substance"] for task in await generator.generate()] == ["methanol"] * 2


async def test_duplicates_and_a_persons_rejects_are_replaced_too(generator):
    ask_for(generator, 2)
    copies = iter([{"instruction": prose("copy")}] * 2)
    generator.on("draft", lambda request: next(copies, {}))
    assert len(await generator.generate()) == 2

    fill_in(generator, {"decision": "reject"}, {}, {"decision": "accept"})
    tasks = await generator.generate()

    assert len(tasks) == 2
    assert all(prose("copy") not in task["instruction"] for task in tasks[:1])
    assert ("task", "decide", "person") in generator.rejects()


async def test_a_task_that_an_outage_held_up_is_not_replaced(generator, project):
    ask_for(generator, 3)
    project.config["on_error"] = "record"
    project.config["models"]["reviewer"]["retries"] = 0
    generator.on("review", fails(503), when="Lawyers")

    assert len(await generator.generate()) == 2
    assert generator.rejects() == [("task", "review", "outage")]
    assert "an outage interrupted 1 task" in generator.card
    generator.asked()

    generator.on("review", {})
    assert Counter(task["occupation"] for task in await generator.generate()) == Counter(JOBS)
    assert generator.asked() == ["review"]


async def test_an_outage_does_not_lower_a_styles_share(generator, project):
    ask_for(generator, 2, stealth=["routine"])
    project.config["on_error"] = "record"
    project.config["models"]["reviewer"]["retries"] = 0
    await generator.generate()
    generator.settings["keep"] = 3
    generator.on("stealth_review", fails(503))

    await generator.generate()

    assert "| routine | 2 | 2 | | 100% |" in generator.card
    assert "leaves out 1 that an outage interrupted" in generator.card


async def test_a_decision_on_a_replacement_that_is_no_longer_needed_is_reported(generator, capsys):
    ask_for(generator, 1)
    generator.on("review", failing_at_first(1))
    [replacement] = await generator.generate()
    fill_in(generator, {"decision": "accept"}, {"decision": "accept"})

    [task] = await generator.generate()

    assert task["id"] == replacement["lineage"]["replaces"]
    assert f"has decisions on {replacement['id']}, which the set does not hold" in capsys.readouterr().err


def test_the_bound_cannot_be_below_the_number(generator, project):
    generator.new_set(5, keep=10)
    with pytest.raises(SafeproError, match="cannot be less"):
        project.as_run()
