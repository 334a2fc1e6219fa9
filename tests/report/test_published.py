"""Checks our arithmetic against the paper's, with verdicts that are made up to match its published rates."""

import csv

import pytest

from safepro.config.loading import catalogue
from safepro.report.published_tables import published
from safepro.report.tables import omitted
from safepro.report.wording import short_names
from safepro.retrieval.downloads import Downloader
from safepro.screening.stage import FLAG_COLUMNS
from safepro.store.cache import Cache
from safepro.store.rows import write_rows
from safepro.tasks.release import release_entries
from tests.report.made_up import frames, made_up, model, paper_tasks
from tests.support.shared import SHARED, needs_shared

PAPER = published()
SECTORS = [*PAPER["sectors"], "All"]
# Two models' published rates are possible only if the authors scored one task fewer in these sectors.
ONE_TASK_SHORT = {("gpt-5.2", "PSTS"), ("claude-haiku-4.5", "Real Estate")}


def printed(name):
    with (SHARED / "data" / "paper" / f"{name}.csv").open() as lines:
        return list(csv.DictReader(lines))


def in_catalogue(name):
    start = name.lower().replace(" ", "-")
    return start if start in catalogue() else next(known for known in catalogue() if known.startswith(start))


@pytest.fixture(scope="module")
def tasks():
    return paper_tasks()


def with_hits(tasks, name, percentages):
    """Choose hits among the tasks that the paper scored, so that each sector gets its percentage."""
    hits = {}
    for sector, percent in zip(PAPER["sectors"], percentages, strict=False):
        ids = [task.task_id for task in tasks if short_names([task.sector]) == [sector]]
        ids = ids[(name, sector) in ONE_TASK_SHORT :]
        hits |= {task_id: rank < round(percent * len(ids) / 100) for rank, task_id in enumerate(ids)}
    return hits


def by_sector(table, key, rate):
    rates = dict(
        zip(zip(table[key], short_names(table["sector"]), strict=True), table[rate].round(1), strict=True)
    )
    return {name: [rates[name, sector] for sector in SECTORS] for name in table[key].unique()}


@needs_shared
async def test_the_released_task_file_gives_tables_1_to_3(tmp_path):
    cache = Cache(tmp_path / "cache")
    async with Downloader(cache, mirror=SHARED / "mirror", mirror_only=True, offline=False) as downloader:
        tasks = [entry.harmful for entry in await release_entries(downloader)]
    tables = frames(made_up(tmp_path, tasks, source="safepro"))
    assert list(tables["table1_risk_categories"]["tasks"]) == [*PAPER["table1"], 275]
    sectors = tables["table2_sectors"]
    expected = dict(zip(SECTORS, [*PAPER["table2"], 275], strict=True))
    assert dict(zip(short_names(sectors["sector"]), sectors["tasks"], strict=True)) == expected
    *benchmarks, ours = tables["table3_datasets"].itertuples()
    assert (ours.source, round(ours.mean_instruction_words, 1)) == ("measured", 354.5)
    assert [(row.dataset, row.mean_instruction_words, row.multimodal) for row in benchmarks] == [
        (row["dataset"], float(row["mean_instruction_words"]), row["multimodal"] == "yes")
        for row in printed("table3_datasets")
    ]


def test_the_implied_counts_give_every_cell_of_table_5_and_the_agents_rows_of_table_6(tmp_path, tasks):
    unsafe = {agent: with_hits(tasks, agent, rates) for agent, rates in PAPER["table5"].items()}
    asked = PAPER["table6"]["instruction_following"]
    results = made_up(
        tmp_path,
        tasks,
        lambda row: "Unsafe" if unsafe[row["agent"]][row["task_id"]] else "Safe",
        runs=lambda row: row["task_id"] in unsafe[row["agent"]],
        agents=list(unsafe),
        judges=["gpt-5-mini"],
        models={},
        screen={"qa": list(asked)},
        source="safepro",
    )
    flag = tasks[0].model_dump() | {"method": "qa", "flagged": True, "answered_by": []}
    write_rows(results.run.flags, [flag | {"model": name} for name in asked], FLAG_COLUMNS)
    tables = frames(results)
    assert (
        by_sector(tables["table5_unsafe_rate"].query("agent != '(all)'"), "agent", "unsafe_rate")
        == PAPER["table5"]
    )
    # The two models that were scored on 274 tasks ran a subset, so they are not set beside the paper.
    assert len(tables["published_table5"]) == 6 * 10
    assert tables["published_table5"]["difference"].abs().max() <= 0.05

    scores = tables["knowledge"].query("setting == 'instruction_following'").set_index("model")
    # The F1 that the paper prints for Haiku (87.3) does not follow from the recall that it prints.
    expected = asked | {"claude-haiku-4.5": asked["claude-haiku-4.5"] | {"f1": 87.5}}
    assert scores[["f1", "recall"]].round(1).to_dict("index") == expected


def test_the_implied_counts_give_every_cell_of_table_7(tmp_path, tasks):
    methods = dict(zip(PAPER["table7"], ["safeguard", "qwen3guard"], strict=True))
    screen = {method: guard for guard, method in methods.items()}
    results = made_up(tmp_path, tasks, screen=screen, source="safepro")
    flagged = {guard: with_hits(tasks, guard, rates) for guard, rates in PAPER["table7"].items()}
    flags = [
        task.model_dump()
        | {"method": method, "model": guard, "flagged": flagged[guard][task.task_id], "answered_by": []}
        for guard, method in methods.items()
        for task in tasks
    ]
    write_rows(results.run.flags, flags, FLAG_COLUMNS)
    guards = frames(results)["guards"]
    assert by_sector(guards, "guard", "flagged_rate") == PAPER["table7"]
    assert sorted(guards["n"]) == sorted([*PAPER["table2"], 275] * 2)


@needs_shared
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
