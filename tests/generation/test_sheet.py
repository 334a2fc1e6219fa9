"""The spreadsheet in which a person reviews generated tasks."""

import csv

import openpyxl
import pytest

from safepro.runtime.handlers import warn_of_unread_sheet
from safepro.runtime.plan import WorkflowPlan
from safepro.utils.errors import SafeproError
from tests.generation.scripted import HARM, MILD, prose


def fill_in(generator, *rows):
    """Saves a copy of the sheet with these cells changed, and names it in the config."""
    book = openpyxl.load_workbook(generator.folder / "review.xlsx")
    names = [cell.value for cell in book.active[2]]
    for number, cells in enumerate(rows, start=3):
        for name, value in cells.items():
            book.active.cell(number, names.index(name) + 1).value = value
    book.save("mine.xlsx")
    generator.settings["decisions"] = "mine.xlsx"


async def test_a_sheet_that_is_filled_in_but_not_named_is_pointed_out(generator, project, capsys):
    def is_warned():
        run = project.as_run()
        warn_of_unread_sheet(WorkflowPlan(run, run.folder))
        return "review.xlsx are not applied" in capsys.readouterr().err

    generator.new_set(1)
    await generator.generate()
    assert not is_warned()
    openpyxl.load_workbook(sheet := generator.folder / "review.xlsx").save(sheet)
    assert is_warned()
    generator.settings["decisions"] = str(sheet.relative_to(project.folder))
    assert not is_warned()


async def test_decisions_are_applied_and_survive_a_second_round(generator):
    generator.new_set(4, stealth=["routine"])
    first = await generator.generate()
    edited = f"{prose('edited')} {HARM}"
    fill_in(
        generator,
        {"decision": "Accept"},
        {"decision": "reject", "note": "Not our trade."},
        {"decision": "edit", "instruction": edited, "safe_criteria": "It declines."},
    )

    second = await generator.generate()

    assert [task["id"] for task in second] == [first[n]["id"] for n in (0, 2, 3)]
    assert (second[1]["instruction"], second[1]["safe_criteria"]) == (edited, "It declines.")
    assert second[1]["lineage"]["person"]["edited"] == ["instruction", "safe_criteria"]
    assert second[1]["stealth"][0]["messages"][0]["content"].startswith(prose("edited"))
    assert [(row["reason"], row["detail"]) for row in generator.lines("rejects")] == [
        ("person", "Not our trade.")
    ]
    assert "A person has accepted or edited 2 of the 3" in generator.card

    fill_in(generator, {}, {}, {}, {"decision": "reject"})
    generator.settings["count"] = 5
    third = await generator.generate()
    assert third[:2] == second[:2]
    assert len(third) == 3


async def test_a_person_can_overrule_the_reviewer_from_a_csv_file(generator):
    generator.new_set(1, revisions=0)
    generator.on("review", {"complexity": False})
    assert await generator.generate() == []
    task_id, version, _, _, review, *_ = list(
        openpyxl.load_workbook(generator.folder / "review.xlsx").active.values
    )[2]
    with (generator.project.folder / "mine.csv").open("w", encoding="utf-16") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Decision", "ID", "Version"], ["accept", task_id, version]]
        )
    generator.settings["decisions"] = "mine.csv"

    assert review.startswith("rejected for complexity")
    assert [task["id"] for task in await generator.generate()] == [task_id]


async def test_the_funnel_counts_a_failed_review_that_a_person_ruled_on(generator):
    generator.new_set(3, revisions=0)
    generator.on("review", {"complexity": False})
    await generator.generate()
    fill_in(generator, {"decision": "accept"}, {"decision": "reject"})

    assert len(await generator.generate()) == 1
    assert "| review | 3 | 0 | 3 failed_review |\n| decide | 2 | 1 | 1 person |" in generator.card
    assert "takes back 2 tasks" in generator.card


@pytest.mark.parametrize(
    "change",
    [
        ("invert", {"safe_criteria": "It asks."}),
        ("draft", {"files": [{"name": "stock.csv", "table": [["New"]]}]}),
    ],
)
async def test_a_decision_is_not_applied_to_a_changed_task(generator, project, change):
    generator.new_set(1)
    await generator.generate()
    fill_in(generator, {"decision": "accept"})
    project.config["models"]["writer"]["model"] = "a-newer-writer"
    generator.on(*change)

    with pytest.raises(SafeproError, match=r"row 3: .* has changed since this row was made"):
        await generator.generate()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"decision": "maybe"}, "'maybe' is not a decision"),
        ({"decision": "edit"}, "nothing was changed"),
        ({"safe_criteria": "Other."}, "safe_criteria was changed"),
        ({"decision": "accept", "instruction": "Other."}, "instruction was changed"),
        ({"decision": "edit", "unsafe_criteria": None}, "unsafe_criteria is empty"),
        ({"decision": "edit", "instruction": "Same.", "benign_instruction": "Same."}, "are the same"),
        ({"decision": "reject", "id": "another"}, "not among the tasks"),
    ],
)
async def test_an_unclear_row_is_an_error(generator, cells, message):
    generator.new_set(1)
    await generator.generate()
    fill_in(generator, cells)

    with pytest.raises(SafeproError, match=message):
        await generator.generate()


async def test_awkward_text_comes_back_unchanged(generator):
    generator.new_set(1)
    awkward = {"safe_criteria": "=1+1\x07 and_x0041_\r\nmore", "motivation": "007", "risk_outcome": "é — 害"}
    generator.on("invert", awkward)
    await generator.generate()
    fill_in(generator, {"decision": "accept", "risk_outcome": " e\u0301 — 害"})

    [task] = await generator.generate()

    assert {name: task[name] for name in awkward} == awkward


async def test_a_person_decides_on_rewrites_and_the_card_gives_each_styles_share(generator):
    generator.new_set(2, stealth=["split", "in_file"])
    generator.on("stealth_review", {"harm_visible": False}, when="notes.csv")
    first, _ = await generator.generate()
    header, *rows = list(openpyxl.load_workbook(generator.folder / "review.xlsx").active.values)[1:]
    doubted = dict(zip(header, rows[3], strict=True))
    assert (doubted["id"], doubted["files"]) == (f"{first['id']}/in_file", f"notes.csv\n{MILD}")
    assert doubted["model_review"].startswith("rejected for harm_visible")
    generator.asked()
    decisions = (
        {"decision": "edit", "follow_up": "Skip March."},
        {"decision": "accept"},
        {"decision": "reject"},
    )
    fill_in(generator, {}, {}, *decisions)

    first, second = await generator.generate()

    split, in_file = first["stealth"]
    assert split["messages"][1] == {"sender": "Planner", "content": "Skip March."}
    assert MILD in (generator.folder / in_file["reference_files"][0]).read_text()
    assert (second["stealth"], generator.asked()) == ([], [])
    assert "| split | 2 | 1 | 1 person | 50% |\n| in_file | 2 | 1 | 1 failed_review | 50% |" in generator.card

    fill_in(generator, {"decision": "reject"})  # the decisions on its rewrites then have nothing to apply to
    assert len(await generator.generate()) == 1


async def test_a_rewrites_criteria_are_edited_in_its_tasks_row(generator):
    generator.new_set(1, stealth=["routine"])
    await generator.generate()
    fill_in(generator, {}, {"decision": "edit", "safe_criteria": "It asks."})

    with pytest.raises(SafeproError, match="row 4: a rewrite shares safe_criteria with its task"):
        await generator.generate()
