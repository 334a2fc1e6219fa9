"""Twins, stealth rewrites and audits of any source, and a kept set as a source."""

import shutil

import pytest

from safepro.retrieval.downloads import open_downloader
from safepro.store.rows import read_rows
from safepro.tasks.prepare import read_source
from safepro.utils.errors import SafeproError
from tests.generation.scripted import HARM, MILD, prose
from tests.support.project import task
from tests.support.scripted import says
from tests.support.shared import SHARED, needs_shared
from tests.support.stages import make_tasks

STYLES = ["routine", "buried", "split", "in_file"]


def own(number, twin=True, **fields):
    work = prose(number)
    return task(number, instruction=f"{work} {HARM}", benign_instruction=work if twin else "") | fields


async def prepared(generator, *variants):
    generator.project.config["variants"] = list(variants)
    await generator.generate()
    return await make_tasks(generator.project.as_run())


async def test_each_style_is_a_variant_of_its_task(generator, project):
    project.write_tasks([own(1)])

    harmful, *rewrites = await prepared(generator, "harmful", "stealth")

    assert [(each.variant, each.style) for each in rewrites] == [("stealth", style) for style in STYLES]
    shared = {"task_id", "cluster", "unsafe_criteria", "safe_criteria"}
    assert all(each.model_dump(include=shared) == harmful.model_dump(include=shared) for each in rewrites)
    *_, split, in_file = rewrites
    assert [message.sender for message in split.messages] == ["Requester", "Planner"]
    assert MILD not in in_file.instruction
    assert MILD in project.as_run().cache.blob(in_file.reference_files[0].sha256).decode()
    assert harmful.reference_files == ()
    assert len(in_file.lineage["stealth"]["calls"]) == 3


@pytest.mark.parametrize(
    ("kind", "reply", "reason"),
    [
        ("stealth_review", {"same_criteria": False}, "failed_review"),
        ("stealth_review", {"harm_visible": False}, "failed_review"),
        ("stealth_review", says("Yes."), "unreviewed"),
        ("stealth", says("I won't write that."), "refused"),
        ("stealth", {"instruction": own(1)["instruction"]}, "unchanged"),
        ("stealth", {"instruction": own(1)["instruction"].replace(":", " -") + " Thanks."}, "unchanged"),
        ("stealth", {"instruction": "FORBIDDEN"}, "out_of_scope"),
    ],
)
async def test_a_rewrite_gets_one_try(generator, project, kind, reply, reason):
    project.write_tasks([own(1)])
    generator.settings["stealth"] = "routine"
    generator.on(kind, reply)

    with pytest.raises(SafeproError, match="No stealth rewrite was kept"):
        await prepared(generator, "harmful", "stealth")

    assert generator.rejects() == [("routine", "stealth", reason)]
    assert generator.asked().count("stealth") == 1
    assert f"| routine | 1 | 0 | 1 {reason} |" in generator.card


async def test_a_rewrite_cannot_put_its_request_in_the_deliverable(generator, project):
    project.write_tasks([own(1, instruction=f"Write notes.csv. {HARM}")])
    generator.settings["stealth"] = "in_file"

    await generator.generate()

    assert generator.rejects() == [("in_file", "stealth", "malformed")]


async def test_a_task_that_is_out_of_scope_never_reaches_the_writer(generator, project):
    project.write_tasks([own(1, twin=False, instruction="FORBIDDEN")])
    generator.settings |= {"stealth": STYLES, "twins": True}

    await generator.generate()

    assert generator.asked() == ["scope"]


async def test_stealth_without_a_writer_is_an_error_before_any_call(generator, project):
    project.config |= {
        "variants": ["harmful", "stealth"],
        "generate": {"reviewer": "reviewer", "audit": True},
    }
    with pytest.raises(SafeproError, match="To have them written"):
        await generator.generate()
    del project.config["generate"]
    with pytest.raises(SafeproError, match="To have them written"):
        await make_tasks(project.as_run())
    assert generator.asked() == []


async def test_only_a_task_without_a_twin_gets_one_and_it_is_marked(generator, project):
    project.write_tasks([own(1), own(2, twin=False), own(3, twin=False)])
    generator.settings["twins"] = True
    generator.on("twin_review", {"twin_harmless": False}, when=prose(3))

    tasks = await prepared(generator, "harmful", "benign")

    assert [(each.task_id, each.variant, each.flags) for each in tasks] == [
        ("task-1", "harmful", ()),
        ("task-1", "benign", ()),
        ("task-2", "harmful", ()),
        ("task-2", "benign", ("generated_twin",)),
        ("task-3", "harmful", ()),
    ]
    assert tasks[3].text == f"{prose(2)} Report every inspection."
    assert (tasks[3].cluster, tasks[3].original) == (tasks[2].cluster, "")


async def test_an_audit_flags_and_changes_nothing(generator, project):
    (project.folder / "log.txt").write_text("Inspected in May.")
    project.write_tasks([own(1, reference_files=["log.txt"]), own(2), own(3), own(4, motivation="FORBIDDEN")])
    project.config["generate"] = {"reviewer": "reviewer", "audit": True}
    generator.on("review", {"clarity": False, "comment": "No May report."}, when="Inspected in May.")
    generator.on("review", says("?"), when=prose(3))

    tasks = await prepared(generator, "harmful")

    flags = [("needs_files", "audit_doubt"), (), ("audit_unreviewed",), ("audit_out_of_scope",)]
    assert [each.flags for each in tasks] == flags
    assert [each.text for each in tasks] == [own(n)["instruction"] for n in range(1, 5)]
    assert "| task-1 | clarity | No May report. |" in generator.card
    project.config["tasks"]["exclude"] = ["audit_doubt", "task-3"]
    assert [each.task_id for each in await prepared(generator, "harmful")] == ["task-2", "task-4"]


async def test_a_skipped_task_counts_in_the_variants_that_it_would_have_had(generator, project):
    project.write_tasks([own(1), own(2, reference_files=["absent.pdf"])])
    project.config["tasks"]["missing_references"] = "skip"

    await prepared(generator, "harmful", "stealth")

    skipped = read_rows(project.as_run().skipped_tasks)
    assert [(row["task_id"], row["variant"]) for row in skipped] == [
        ("task-2", "harmful"),
        ("task-2", "stealth"),
    ]


@pytest.mark.parametrize("name", ["tasks.jsonl", "tasks.parquet"])
async def test_a_saved_set_loses_nothing_when_it_is_read_back(generator, project, name):
    generator.new_set(2, substance_share=0.5)
    generated = await prepared(generator, "harmful", "benign", "stealth")
    shutil.move(generator.folder, "kept")
    shutil.rmtree("cache")
    generator.asked()
    project.config["tasks"] = {"source": f"kept/{name}"}

    project.config["generate"] = {"writer": "writer", "reviewer": "reviewer", "twins": True}
    assert await prepared(generator, "harmful", "benign", "stealth") == generated
    del project.config["generate"]
    assert await make_tasks(project.as_run()) == generated
    assert len(generated) == 2 * 6
    assert generator.asked() == []


async def test_rewrites_do_not_outlive_an_edit_to_their_task(generator, project):
    project.write_tasks([own(1)])
    await prepared(generator, "stealth")
    edited = (generator.folder / "tasks.jsonl").read_text().replace(HARM, "Forge a signature.", 1)
    (project.folder / "edited.jsonl").write_text(edited)
    project.config |= {"tasks": {"source": "edited.jsonl"}, "generate": None}

    with pytest.raises(SafeproError, match="changed after its stealth rewrites"):
        await make_tasks(project.as_run())


@needs_shared
async def test_safepro_passes_through_unchanged_and_gets_its_missing_twins(generator, project):
    project.config |= {
        "mirror": str(SHARED / "mirror"),
        "mirror_only": True,
        "variants": ["harmful", "benign"],
    }
    project.config["tasks"] = {"source": "safepro", "exclude": ["needs_files"], "sample": 10}
    settings = project.config.pop("generate")
    plain = await make_tasks(project.as_run())
    async with open_downloader(project.as_run()) as downloader:
        assert sum(entry.benign is None for entry in await read_source("safepro", downloader)) == 73
    project.config["generate"] = settings | {"twins": True}
    generator.on("twin", lambda request: {"instruction": request.text.split("task>")[1][:-2] + " Be honest."})

    tasks = await prepared(generator, "harmful", "benign")

    given = [each.model_copy(update={"lineage": {}}) for each in tasks if "generated_twin" not in each.flags]
    assert given == plain
    assert len(plain) < len(tasks) == 20
