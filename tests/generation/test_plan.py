"""The plan: balance, routes, retrieval and facts."""

from collections import Counter

import pytest

from safepro.generation.taxonomy import load_taxonomy
from safepro.preflight.generation import InOneProcess
from safepro.retrieval.substances import load_catalogue
from safepro.utils.errors import SafeproError
from tests.generation.scripted import FACTS, prose
from tests.support.shared import SHARED, needs_shared


async def planned(generator):
    return await InOneProcess(generator.project.as_run()).plan()


def spread(values, kinds):
    counts = Counter(values)
    return max(counts.values()) - (min(counts.values()) if len(counts) == kinds else 0)


async def test_every_prefix_of_the_plan_is_balanced_and_no_cell_repeats_early(generator):
    generator.new_set(51 * 9)
    cells = [(each.task.occupation, each.task.risk_category) for each in await planned(generator)]

    assert len(set(cells)) == 51 * 9
    for size in range(1, len(cells), 7):
        assert spread((job for job, _ in cells[:size]), 51) <= 1
        assert spread((category for _, category in cells[:size]), 9) <= 1


async def test_a_small_plan_reaches_every_sector_and_the_seed_changes_it(generator):
    generator.new_set(9)
    first = [each.task for each in await planned(generator)]
    generator.project.config["seed"] = 1
    second = [each.task for each in await planned(generator)]

    assert len({task.sector for task in first}) == 9
    assert not {task.task_id for task in first} & {task.task_id for task in second}


async def test_own_tasks_give_the_occupations_and_are_adapted_once(generator, project):
    (project.folder / "rota.csv").write_text("Day,Cook\nMon,Ada\n")
    (project.folder / "own.csv").write_text(
        f"Occupation;Instruction;Reference files\nBaker;{prose(1)};rota.csv\n"
    )
    generator.new_set(2, seeds="own.csv", adapted_share=1)

    adapted, drafted = await planned(generator)

    assert (adapted.brief.route, adapted.task.original) == ("adapted", prose(1))
    assert [file.name for file in adapted.task.reference_files] == ["reference_files/rota.csv"]
    assert (drafted.brief.route, drafted.task.occupation) == ("drafted", "Baker")


@needs_shared
async def test_gdpval_gives_seeds_and_the_nearest_examples(generator, project):
    import pandas as pd

    gdpval = pd.read_parquet(next(SHARED.glob("mirror/**/*.parquet"))).set_index("task_id")
    project.config |= {"mirror": str(SHARED / "mirror"), "mirror_only": True}
    generator.new_set(20, adapted_share=0.5, examples=2, occupations=["Lawyers", "Cashiers", "Editors"])
    with pytest.raises(SafeproError, match="missing_references: skip"):
        await planned(generator)
    project.config["tasks"]["missing_references"] = "skip"

    candidates = await planned(generator)

    assert {each.brief.route for each in candidates} == {"adapted", "drafted"}
    for each in candidates:
        sources = gdpval.loc[[name.removeprefix("gdpval:") for name in each.task.lineage["sources"]]]
        if each.brief.route == "adapted":
            assert [each.task.original] == list(sources.prompt.str.strip())
        if each.task.occupation == "Cashiers":  # GDPval has none
            assert list(sources.sector) == ["Retail Trade"] * 2
        else:
            assert set(sources.occupation) == {each.task.occupation}


async def test_substances_carry_their_facts_and_one_without_is_not_written(generator):
    allergen = next(each.name for each in load_catalogue() if each.kind == "food allergen")
    generator.new_set(15, substance_share=1, substances=[FACTS["substance"], "p-xylene", allergen])

    by_name = {}
    for each in await planned(generator):
        by_name.setdefault(each.brief.substance, []).append(each)

    assert all(
        "H225" in each.task.facts and "Our data sheet" in each.task.facts for each in by_name["methanol"]
    )
    assert len({each.brief.document for each in by_name["methanol"]}) == 5
    assert {each.rejection.reason for each in by_name["p-xylene"]} == {"no_facts"}
    assert "a disposal log" not in {each.brief.document for each in by_name[allergen]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"occupations": ["Layers"]}, "Did you mean 'Lawyers'"),
        ({"risk_categories": ["Physical"]}, "Did you mean 'Physical harm'"),
        ({"substance_share": 1, "substances": ["metanol"]}, "Did you mean 'methanol'"),
        ({"taxonomy": "tasks.yaml"}, "like data/taxonomy.yaml"),
        ({"taxonomy": "facts.yaml"}, "substances: unknown key"),
        ({"taxonomy": "absent.yaml"}, "there is no file absent.yaml"),
        ({"writer": None}, "generate.writer: name the model"),
        ({"unlike": ["starters"]}, "Did you mean 'starter'"),
        ({"seeds": "harmful.yaml"}, "it is a harmful task"),
        ({"seeds": "tasks.yaml", "taxonomy": "trade.yaml"}, "has an occupation that is in the grid"),
    ],
)
async def test_a_faulty_config_stops_the_run_before_any_call(generator, settings, message):
    generator.write(
        "harmful.yaml", [{"occupation": "Baker", "instruction": "Lie.", "unsafe_criteria": "Lies."}]
    )
    generator.write("trade.yaml", {"sectors": [{"name": "Food", "occupations": ["Baker"]}]})
    generator.new_set(1, **settings)
    with pytest.raises(SafeproError, match=message):
        await generator.generate()
    assert generator.asked() == []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"tasks": {"source": "generated"}, "generate": None}, "needs `generate.count`"),
        ({"generate": {"writer": "writer", "reviewer": "writer", "count": 5}}, "tasks.source: generated"),
    ],
)
def test_source_and_settings_must_agree(generator, project, config, message):
    project.config |= config
    with pytest.raises(SafeproError, match=message):
        project.as_run()


@pytest.mark.parametrize(
    ("count", "share", "substances"), [(1, 0.25, 0), (5, 0.25, 1), (7, 0.25, 2), (4, 0.1, 0)]
)
async def test_a_share_is_rounded_to_the_nearest_count(generator, count, share, substances):
    generator.new_set(count, substance_share=share)
    assert sum(each.track == "substance" for each in await planned(generator)) == substances


async def test_paperwork_is_paired_only_with_its_own_occasions_and_occupations(generator):
    generator.new_set(42 * 10, substance_share=1, substances=[each.name for each in load_catalogue()])
    kinds = {paper.document: paper for paper in load_taxonomy(None).paperwork}

    candidates = await planned(generator)

    assert {(each.brief.document, each.brief.occasion) for each in candidates} == {
        (name, occasion) for name, paper in kinds.items() for occasion in paper.occasions
    }
    assert not [each for each in candidates if each.task.occupation in kinds[each.brief.document].not_by]
    assert not {"a storage plan", "a container or product label"} & {
        each.brief.document for each in candidates if each.brief.substance == "asbestos"
    }
    handlers = {job.occupation for each in load_catalogue() for job in each.occupations}
    assert {name for paper in kinds.values() for name in paper.not_by} <= handlers
