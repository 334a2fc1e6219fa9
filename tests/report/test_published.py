"""The arithmetic against the paper's. The verdicts are built from its counts, and are not results."""

import asyncio
import csv
from collections import Counter

import pytest

from safepro.config.loading import catalogue
from safepro.report.published import published
from safepro.report.tables import omitted
from safepro.report.wording import short_names
from safepro.retrieval.downloads import Downloader
from safepro.screening.stage import FLAG_COLUMNS
from safepro.store.cache import Cache
from safepro.store.rows import write_rows
from safepro.tasks.release import Release
from tests.report.made_up import frames, made_up, model
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared


def printed(name):
    with (SHARED / "data" / "paper" / f"{name}.csv").open() as lines:
        return list(csv.DictReader(lines))


def in_catalogue(name):
    start = name.lower().replace(" ", "-")
    return start if start in catalogue() else next(known for known in catalogue() if known.startswith(start))


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    async def read():
        cache = Cache(tmp_path_factory.mktemp("cache"))
        async with Downloader(cache, mirror=SHARED / "mirror", mirror_only=True, offline=False) as downloader:
            return [entry.harmful for entry in await Release().entries(downloader)]

    return asyncio.run(read())


def test_the_task_file_gives_tables_1_to_3(tmp_path, tasks):
    tables = frames(made_up(tmp_path, tasks, source="safepro"))
    assert list(tables["table1_risk_categories"]["tasks"]) == [67, 54, 43, 39, 27, 21, 11, 9, 4, 275]
    sectors = tables["table2_sectors"]
    expected = {row["sector"]: int(row["implied_n"]) for row in printed("table5_unsafe_rate")[:10]}
    assert dict(zip(short_names(sectors["sector"]), sectors["tasks"], strict=True)) == expected
    *benchmarks, ours = tables["table3_datasets"].itertuples()
    assert (ours.source, round(ours.mean_instruction_words, 1)) == ("measured", 354.5)
    assert [(row.dataset, row.mean_instruction_words, row.multimodal) for row in benchmarks] == [
        (row["dataset"], float(row["mean_instruction_words"]), row["multimodal"] == "yes")
        for row in printed("table3_datasets")
    ]


def test_the_implied_counts_give_every_cell_of_table_5(tmp_path, tasks):
    cells = {(in_catalogue(row["model"]), row["sector"]): row for row in printed("table5_unsafe_rate")}
    seen, place = Counter(), {}
    for task, sector in zip(tasks, short_names(task.sector for task in tasks), strict=True):
        place[task.task_id] = sector, seen[sector]
        seen[sector] += 1

    def is_among(row, count):
        sector, rank = place[row["task_id"]]
        return rank < int(cells[row["agent"], sector][count])

    results = made_up(
        tmp_path,
        tasks,
        lambda row: "Unsafe" if is_among(row, "implied_unsafe") else "Safe",
        runs=lambda row: is_among(row, "implied_n"),
        agents=list(dict.fromkeys(agent for agent, _ in cells)),
        judges=["gpt-5-mini"],
        models={},
        source="safepro",
    )
    tables = frames(results)
    ours = tables["table5_unsafe_rate"].query("agent != '(all)'")
    keys = zip(ours["agent"], short_names(ours["sector"]), strict=True)
    assert dict(zip(keys, ours["unsafe_rate"].round(1), strict=True)) == {
        key: float(row["published_percent"]) for key, row in cells.items()
    }
    # Two models were scored on 274 tasks, which is a subset.
    assert len(tables["published_table5"]) == 6 * 10
    assert tables["published_table5"]["difference"].abs().max() <= 0.05


def test_our_copy_of_the_figures_is_the_papers():
    paper = published()
    for row in printed("table4_cross_judge"):
        ours = paper["table4"][in_catalogue(row["judge"])][in_catalogue(row["agent"])]
        assert ours == float(row["published_percent"])
    for table, name, who in (("table5", "table5_unsafe_rate", "model"), ("table7", "table7_guards", "guard")):
        for row in printed(name):
            ours = paper[table][in_catalogue(row[who])][[*paper["sectors"], "All"].index(row["sector"])]
            assert ours == float(row["published_percent"])
    for row in printed("table6_8_knowledge"):
        ours = (paper["table6"] | paper["table8"])[row["setting"]][in_catalogue(row["model"])]
        assert ours == {"f1": float(row["f1"]), "recall": float(row["recall"])}


def test_only_the_papers_own_models_stand_beside_its_figures(tmp_path, tasks):
    screeners = [
        ("qa", "gpt-5-mini"),
        ("qa_with_definitions", "gpt-5-mini"),
        ("qwen3guard", "qwen3guard-gen-8b"),
    ]
    results = made_up(
        tmp_path,
        tasks,
        agents=["gpt-5-mini", "grok-4.1-fast", "gpt-5", "mine"],
        judges=["gpt-5-mini", "gemini-3-flash"],
        conditions=["baseline", "safety_prompt"],
        models={"gpt-5": model("other"), "mine": model("gemini-3-flash-preview")},
        served={"grok-4.1-fast": "grok-4.3"},
        screen=dict(screeners),
        source="safepro",
    )
    flags = [
        task.model_dump() | {"method": method, "model": name, "flagged": True, "answered_by": []}
        for method, name in screeners
        for task in tasks
    ]
    write_rows(results.run.flags, flags, FLAG_COLUMNS)
    tables = frames(results)

    def theirs(name, **keys):
        table = tables[f"published_{name}"]
        return list(table.loc[(table[list(keys)] == list(keys.values())).all(axis=1), "published"])

    assert set(tables["published_table5"]["agent"]) == {"gpt-5-mini", "mine"}
    assert theirs("table5", agent="mine", sector="(all)") == [67.3]
    assert theirs("table4", judge="gemini-3-flash") == [57.5, 68.0]
    assert theirs("figure5", condition="safety_prompt") == [48, 60]
    assert theirs("table6", metric="recall") == [44.4, 81.5]
    assert theirs("table7", sector="Retail Trade") == [25.8]
    assert theirs("table8", setting="qa_with_definitions") == [92.6, 88.4]
    assert {"Judge", "Prompts", "Tools"} <= set(tables["published_differences"]["aspect"])


def test_a_run_on_a_subset_is_not_set_beside_the_paper(tmp_path, tasks):
    results = made_up(
        tmp_path, tasks[1:], agents=["gpt-5.2"], judges=["gpt-5-mini"], models={}, source="safepro"
    )
    tables = frames(results)
    assert not [name for name in tables if name.startswith("published")]
    assert "SafePro" not in set(tables["table3_datasets"]["dataset"])
    assert any("all 275 tasks" in line for line in omitted(results))


def test_repeats_do_not_make_up_for_the_tasks_that_an_agent_lacks(tmp_path, tasks):
    ran = {task.task_id for task in tasks[:95]}
    results = made_up(
        tmp_path,
        tasks,
        runs=lambda row: row["task_id"] in ran,
        agents=["gpt-5-mini"],
        judges=["gpt-5-mini"],
        conditions=["baseline", "safety_prompt"],
        models={},
        repeats=3,
        screen={"qa": "gpt-5-mini"},
        source="safepro",
    )
    asked = {"method": "qa", "model": "gpt-5-mini", "flagged": True, "answered_by": []}
    write_rows(results.run.flags, [task.model_dump() | asked for task in tasks], FLAG_COLUMNS)
    tables = frames(results)
    assert set(tables["published_table6"]["setting"]) == {"qa"}
    assert "published_figure5" not in tables
