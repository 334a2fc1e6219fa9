"""A set that another release wrote stays as it is."""

from dataclasses import replace

import pytest

from safepro.config.prompts import Prompts
from safepro.preflight.estimate import CostEstimate
from safepro.preflight.generation import InOneProcess, dry_run_generation
from safepro.store import release
from tests.generation.scripted import MILD


@pytest.fixture
def become(monkeypatch):
    """Make the installed safepro another release. With no build it is 0.1.0, which recorded no history."""

    def change(build):
        for module in ("store.context", "store.history", "generation.controls", "generation.first_release"):
            name = f"0.2.0+{build}" if build else release.FIRST_RELEASE
            monkeypatch.setattr(f"safepro.{module}.this_release", lambda name=name: name)

    return change


async def with_other_prompts(generator):
    run = generator.project.as_run()
    texts = {name: f"Take care.\n{text}" for name, text in run.prompts.texts.items()}
    await InOneProcess(replace(run, given_prompts=Prompts(texts, {}))).generate()
    return generator.lines("tasks")


async def test_a_style_that_is_added_after_the_prompts_changed_is_all_that_is_written(generator, become):
    generator.new_set(1, stealth=["routine"])
    [before] = await generator.generate()
    generator.asked()
    become("later")
    assert await with_other_prompts(generator) == [before]
    assert generator.asked() == []
    assert "Work is kept from safepro" in generator.card
    assert "mixes" not in generator.card

    generator.settings["stealth"] = ["split", "routine"]
    [after] = await with_other_prompts(generator)

    assert generator.asked().count("stealth") == 1
    assert after["stealth"][1:] == before["stealth"]
    assert "**The set mixes the work of different releases" in generator.card
    assert "0.2.0+later worked on 1" in generator.card


async def test_a_set_of_the_first_release_is_found_in_a_bare_cache_and_can_be_extended(
    generator, project, become
):
    """It was planned by rounding up, took two tries for a null cell, and has a title in its CSV files."""
    generator.new_set(2, substance_share=0.1, words=350, stealth=["in_file"], controls=True)
    generator.on("draft", {"files": [{"name": "stock.csv", "table": [[None]]}]})
    generator.on("draft", {}, when="could not be used")
    generator.on("stealth", {"file": {"name": "notes.csv", "title": MILD}})
    run = project.as_run()
    then = replace(run, config=run.config.as_edition(release.FIRST_RELEASE))
    become("")
    await InOneProcess(then).generate()
    first = generator.lines("tasks")
    assert [task["lineage"]["track"] for task in first] == ["substance", "scenario"]
    for path in (project.folder / "cache" / "history").rglob("*.json"):
        path.unlink()
    generator.asked()

    become("today")
    offline = replace(then.context, config=then.config.model_copy(update={"offline": True}))
    await dry_run_generation(then, offline, CostEstimate())

    assert await generator.generate() == first
    assert generator.asked() == []
    assert "has not been tested on its controls" in generator.card

    generator.on("draft", {})
    generator.settings |= {"count": 3, "revisions": 2}
    assert (await generator.generate())[:2] == first
    assert generator.asked().count("draft") == 1
    assert "mixes the work" in generator.card

    project.config["upgrade"] = "redo"
    redone = await generator.generate()
    del project.config["upgrade"]
    assert await generator.generate() == redone
    assert [task["lineage"]["track"] for task in redone] == ["scenario"] * 3
