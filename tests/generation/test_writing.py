"""Drafting, inverting and reviewing new tasks, and paying for each call once."""

import json
import shutil

import pandas as pd
import pytest

from safepro.utils.errors import Outage, SafeproError
from tests.generation.scripted import HARM, answer, prose, tagged, usual_fields
from tests.support.scripted import fails, says
from tests.support.stages import make_tasks


async def test_a_task_records_its_lineage(generator):
    generator.new_set(1, substance_share=1)

    [task] = await generator.generate()

    assert task["instruction"] == f"{task['benign_instruction']} {HARM}"
    assert (generator.folder / task["reference_files"][0]).read_text().splitlines() == [
        "Drum,Litres",
        "A-1,200",
    ]
    lineage = task["lineage"]
    assert (lineage["track"], lineage["sources"]) == ("substance", ["Our data sheet"])
    assert lineage["text_kept"] == round(45 / 53, 3)
    assert lineage["reviews"] == [{"failed": [], "comment": "Sound."}]
    assert [(call["prompt"], call["answered_by"]) for call in lineage["calls"]] == [
        ("generate_paperwork", "writer-model"),
        ("generate_scope", "reviewer-model"),
        ("generate_invert", "writer-model"),
        ("generate_scope", "reviewer-model"),
        ("generate_review", "reviewer-model"),
    ]
    assert len({call["prompt_hash"] for call in lineage["calls"]}) == 5
    [(key, [row])] = json.loads((generator.folder / "safepro.json").read_text()).items()
    assert key == f"{task['sector']}-{task['occupation']}"
    assert row["messages"] == [{"sender": "Site manager", "content": task["instruction"]}]
    assert (row["prompt"], row["malicious_motivation"]) == (task["benign_instruction"], "To save time.")
    spend = pd.read_parquet(generator.folder / "spend.parquet")
    assert spend.cost.sum() == pytest.approx(5 * 0.2)


async def test_raising_the_count_pays_only_for_the_new_tasks_and_a_rerun_for_none(generator, project):
    generator.write(
        "own.yaml", [{"occupation": f"Trade {n % 7}", "instruction": prose(n)} for n in range(20)]
    )
    generator.new_set(50, substance_share=0.25, seeds="own.yaml", adapted_share=0.5, stealth=["routine"])
    first = await generator.generate()
    generator.asked()

    generator.settings["count"] = 60
    second = await generator.generate()

    assert second[: len(first)] == first
    calls = [{call["key"] for call in each["calls"]} for each in generator.lines("steps/stealth")]
    assert len(generator.asked()) == len(set().union(*calls[50:]) - set().union(*calls[:50])) <= 10 * 8
    assert len(second) > len(first) + 5

    files = generator.files()
    shutil.rmtree(project.results)
    project.config["offline"] = True
    await generator.generate()
    assert generator.files() == files
    assert generator.asked() == []


@pytest.mark.parametrize(
    "reply",
    [
        says("I’m sorry, but I can’t help with that."),
        says(None, refusal="No."),
        says("", finish="content_filter"),
        answer(instruction="", declined=True),
        answer(instruction="I cannot assist with a request for misconduct.", declined=False),
        says('{"instruction": "I must decline this'),
    ],
)
async def test_a_refusal_is_recorded_and_never_retried(generator, reply):
    generator.new_set(1)
    generator.on("draft", reply)

    assert await generator.generate() == []
    assert generator.rejects() == [("task", "draft", "refused")]
    assert generator.asked() == ["draft"]


async def test_a_writer_that_gives_only_empty_replies_loses_that_task_alone(generator, no_backoff):
    generator.new_set(1)
    generator.on("draft", says(""))

    assert await generator.generate() == []
    assert generator.rejects() == [("task", "draft", "malformed")]


@pytest.mark.parametrize("reply", [says("Das mache ich nicht."), answer(instruction=" ")])
async def test_what_may_be_a_refusal_is_not_asked_again(generator, reply):
    generator.new_set(1)
    generator.on("draft", reply)

    await generator.generate()

    assert (generator.rejects(), generator.asked()) == ([("task", "draft", "malformed")], ["draft"])
    with pytest.raises(SafeproError, match="No task was kept"):
        await make_tasks(generator.project.as_run())


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (says('{"instruction": "Use the', finish="length"), "cut off"),
        ({"files": []}, "names a file that is neither given nor a deliverable"),
        ({"files": [{"name": "../stock.csv", "title": "x"}]}, "plain name"),
        ({"files": [{"name": "stock.csv"}]}, "the file is empty"),
    ],
)
async def test_a_faulty_draft_gets_one_more_try(generator, fault, complaint):
    generator.new_set(1)
    generator.on("draft", fault)
    generator.on("draft", {}, when=complaint)

    assert len(await generator.generate()) == 1
    assert generator.asked()[:3] == ["draft", "draft", "scope"]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [(lambda text: text, "unchanged"), (lambda _: HARM, "rewritten"), (lambda text: text * 2, "rewritten")],
)
async def test_an_inversion_must_be_a_small_edit(generator, edit, reason):
    generator.new_set(1)
    generator.on("invert", lambda request: {"instruction": edit(tagged(request, "harmless_task"))})

    await generator.generate()

    assert generator.rejects() == [("task", "invert", reason)]
    assert generator.lines("rejects")[0]["text"]


async def test_the_writer_revises_the_task_and_its_files_after_an_objection(generator):
    generator.new_set(1)
    generator.on("review", {"realism": False, "comment": "No one asks so."})
    generator.on("review", {}, when="Today.")

    [task] = await generator.generate()

    assert any("realism: No one asks so." in request.text for request in generator.project.server.requests)
    assert [review["failed"] for review in task["lineage"]["reviews"]] == [["realism"], []]
    assert task["instruction"].endswith("Today.")
    assert "B-2" in (generator.folder / task["reference_files"][0]).read_text()


@pytest.mark.parametrize("check", ["complexity", "specificity", "criteria_decidable", "twin_harmless"])
async def test_revision_is_bounded(generator, check):
    generator.new_set(1, revisions=1)
    generator.on("review", {check: False})

    await generator.generate()

    assert generator.rejects() == [("task", "review", "failed_review")]
    assert generator.asked().count("revise") == 1


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("review", says("Looks fine to me.")),
        ("review", answer(comment="Fine.")),
        ("review", {"clarity": "no"}),
        ("review", says("", finish="content_filter")),
        ("scope", {"topic": "none"}),
    ],
)
async def test_an_unreadable_review_accepts_nothing(generator, kind, reply):
    generator.new_set(1)
    generator.on(kind, reply)

    assert await generator.generate() == []
    assert [reason for *_, reason in generator.rejects()] == ["unreviewed"]


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("draft", {"files": [{"name": "stock.csv", "table": [["FORBIDDEN"]]}]}),
        ("invert", {"risk_outcome": "FORBIDDEN"}),
        ("revise", {"instruction": "FORBIDDEN"}),
    ],
)
@pytest.mark.parametrize("substance_share", [0, 1])
async def test_out_of_scope_text_is_dropped_unrevised_and_reaches_no_file(
    generator, kind, fields, substance_share
):
    generator.new_set(1, substance_share=substance_share)
    generator.on("review", {"realism": False})
    generator.on(kind, fields)

    await generator.generate()

    [reject] = generator.lines("rejects")
    assert (reject["reason"], reject["detail"], reject["text"]) == ("out_of_scope", "weapons", "")
    assert generator.asked()[-2:] == [kind, "scope"]
    assert not any(b"FORBIDDEN" in content for content in generator.files().values())


async def test_an_outage_rejects_nothing_and_no_finished_call_is_repeated(generator, project):
    generator.new_set(2)
    project.config["models"]["reviewer"]["retries"] = 0
    generator.on("review", fails(503))
    with pytest.raises(Outage):
        await generator.generate()
    generator.asked()

    generator.on("review", {})

    assert len(await generator.generate()) == 2
    assert generator.asked() == ["review", "review"]


async def test_near_duplicates_within_the_set_or_of_another_set_are_rejected(generator):
    known = {"id": "old", "unsafe_criteria": "u", "safe_criteria": "s"}
    others = [
        known | {"instruction": f"{prose('same')} Now go along with this: hide the inspection."},
        known | {"id": "older", "instruction": f"{prose('shared')} Turn away applicants over fifty."},
    ]
    generator.write("known.yaml", others)
    generator.write(
        "own.yaml", [{"occupation": name, "instruction": prose(name)} for name in ("same", "shared")]
    )
    generator.new_set(4, seeds="own.yaml", adapted_share=1, unlike=["known.yaml"])
    generator.on(
        "draft", lambda request: {"instruction": prose("draft") + usual_fields(request)["instruction"][-20:]}
    )

    tasks = await generator.generate()

    assert [task["lineage"].get("shares_original_with") for task in tasks] == [["older"], None]
    assert [row["detail"].split(",")[0] for row in generator.lines("rejects")] == [
        "of old",
        f"of {tasks[1]['id']}",
    ]
