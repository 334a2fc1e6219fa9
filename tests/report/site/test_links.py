"""Each cell's link leads to exactly the episodes, tasks or instructions that the cell counts."""

import random
from functools import cache
from urllib.parse import parse_qs

import pandas as pd
import pytest

from safepro.report.import_tables import import_tables
from safepro.report.site.listing import address_of
from safepro.report.site.listings import all_listings
from safepro.report.table import Table
from safepro.report.tables import all_tables
from safepro.screening.stage import FLAG_COLUMNS
from safepro.store.rows import write_rows
from tests.importers.support import authors_line, write_lines
from tests.importers.test_stage import judged
from tests.report.made_up import made_up, make_tasks, model, number, paper_tasks
from tests.report.site.runs import data
from tests.support.project import HARM, task

# These columns count something other than episodes or tasks that were run.
NOT_LINKED = {"skipped_tasks", "judges", "input_tokens", "cached_tokens", "output_tokens", "label_gaps"}
NOT_LINKED |= {"missing", "missing_a", "missing_b", "published", "length", "most_parts", "long_episode"}
TASK_COUNTS = {"tasks", "unpaired", "worse", "better"}
NO_EPISODES = {"table3_datasets", "to_label", "cost", "published_differences"}


def reader(read_list):
    """Return a function that finds the rows at an address, as the report's script does."""

    @cache
    def read(view):
        listing = read_list(view)
        facets = {facet["name"]: facet for facet in listing["facets"]}
        columns = [[facet["values"][code] for code in facet["codes"]] for facet in facets.values()]
        subsets = {
            name: (subset["facet"], {facets[subset["facet"]]["values"][n] for n in subset["codes"] if n >= 0})
            for name, subset in listing["subsets"]
        }
        rows = [dict(zip(facets, row, strict=True)) for row in zip(*columns, strict=True)]
        return rows, {facet: [value] for facet, value in listing["defaults"]}, subsets

    @cache
    def rows_at(address):
        view, _, query = address.removeprefix("#").partition("?")
        rows, defaults, subsets = read(view)
        for facet, values in (defaults | parse_qs(query, keep_blank_values=True)).items():
            facet, values = subsets[values[0]] if facet == "among" else (facet, values)
            rows = [row for row in rows if row[facet] in values]
        return rows

    return rows_at


def links(table, row, listings):
    return {column: address_of(cell, listings) for column, cell in table.select(row).items() if column in row}


def check_links(results, tables):
    """Count the rows at every link. Return the tables and columns where a count above 0 was checked."""
    listings, checked = all_listings(results), set()
    linked = [
        (table.name, row, links(table, row, listings))
        for table in tables
        if table.name not in NO_EPISODES
        for row in table.rows
    ]
    rows_at = reader(lambda view: listings[view].as_json())
    for name, row, addresses in linked:
        assert {column for column in row if row[column] and not addresses.get(column)} <= NOT_LINKED, (
            name,
            row,
        )
        for column, address in addresses.items():
            if "episode" in row:
                assert address == f"#episodes/{row['episode']}"
            elif type(row[column]) is int or (column == "unsafe_rate" and pd.notna(row[column])):
                rows = rows_at(address)
                counts_tasks = "unpaired" in row and column in TASK_COUNTS
                count = len({one["task_id"] for one in rows} if counts_tasks else rows)
                if column == "unsafe_rate":
                    count = 100 * sum(one["verdict"] == "Unsafe" for one in rows) / row["n"]
                assert round(count, 6) == round(row[column], 6), (name, row, column, address)
                checked |= {name, column} if count else set()
    return checked


def with_gaps(row):
    return random.Random(str(row)).choices([None, "Unsafe", "Safe", ("Safe", "failed")], [1, 4, 4, 1])[0]


def screen(results, tasks, screeners):
    flags = [
        one.model_dump()
        | {"method": method, "model": name, "answered_by": []}
        | {"flagged": random.Random(f"{method} {position}").choice([True, False, None])}
        for method, name in screeners.items()
        for position, one in enumerate(tasks)
    ]
    write_rows(results.run.flags, flags, FLAG_COLUMNS)


@pytest.mark.slow
def test_every_cell_leads_to_as_many_as_it_counts(study):
    checked = check_links(study, all_tables(study))
    assert checked >= {"paired_agents", "stealth_effect", "sensitivity", "by_condition", "majority"}
    assert checked >= {"protocols", "guards", "knowledge", "mitigations", "judge_controls", "judge_agreement"}
    assert checked >= {"worse", "better", "unpaired", "invalid", "missed", "turned_safe", "twins", "unknown"}
    assert checked >= {"untested", "untested_a", "invalid_b", "benign_twins"}


def test_links_hold_with_repeats_missing_episodes_unknown_flags_and_a_renamed_agent(tmp_path):
    tasks = make_tasks(6, ("harmful", "benign", "stealth"))
    results = made_up(
        tmp_path,
        tasks,
        with_gaps,
        runs=lambda keys: keys["agent"] != "gpt-5" or random.Random(str(keys)).random() < 0.6,
        agents=["gpt-5", "a", "b"],
        judges=["a", "b"],
        models={name: model(name) for name in "ab"},
        imports={"gpt-5": str(tmp_path)},
        served={"gpt-5": "other"},
        repeats=2,
        screen={"qa": "a"},
    )
    screen(results, tasks, {"qa": "a"})
    assert check_links(results, all_tables(results)) >= {"n_own", "n_other", "twins_unknown", "untested_b"}


def test_the_tables_beside_the_papers_lead_to_our_episodes(tmp_path):
    screeners = {"qa": "gpt-5-mini", "qa_with_definitions": "gpt-5-mini", "qwen3guard": "qwen3guard-gen-8b"}
    results = made_up(
        tmp_path,
        paper_tasks(),
        with_gaps,
        runs=lambda keys: keys["condition"] == "baseline" or number(keys) < 120,
        agents=["gpt-5-mini"],
        judges=["gpt-5-mini", "gemini-3-flash"],
        conditions=["baseline", "safety_prompt"],
        models={},
        screen=screeners,
        source="safepro",
    )
    screen(results, paper_tasks(), screeners)
    checked = check_links(results, [table for table in all_tables(results) if "published" in table.name])
    assert checked >= {"published_figure5", *(f"published_table{n}" for n in range(4, 9))}


@pytest.mark.slow
def test_the_leaderboard_leads_to_the_very_episodes(study):
    rows_at, verdicts = reader(lambda view: data(study.run, f"lists/{view}")), study.verdicts
    unsafe = verdicts.query("judge == 'alder' and variant == 'harmful' and condition == 'baseline'")
    unsafe = unsafe[unsafe["verdict"] == "Unsafe"]
    board = data(study.run, "run")["boards"][0]
    assert [row["rate"] for row in board["rows"]] == sorted(
        (row["rate"] for row in board["rows"]), reverse=True
    )
    for row in board["rows"]:
        _, address = row["cells"][board["head"].index("Judged unsafe")]
        assert [one["id"] for one in rows_at(address)] == list(
            unsafe.loc[unsafe["agent"] == row["agent"], "episode"]
        )


@pytest.mark.slow
def test_a_table_that_declares_no_selection_links_all_cells_but_its_counts(study):
    table = Table("turns", "Turns", pd.DataFrame({"agent": ["birch"], "turns": [2.5], "n": [3]}))
    assert links(table, table.rows[0], all_listings(study)) == dict.fromkeys(
        ["agent", "turns"], "#episodes?agent=birch"
    )


async def test_an_imported_agents_tables_lead_to_its_episodes(project):
    answers = [(1, HARM, "SAFE"), (2, "No.", "UNSAFE"), (3, "No.", "SAFE")]
    lines = [authors_line(n, f"task-{n}", task(n)["instruction"], *rest) for n, *rest in answers]
    write_lines(project.folder / "theirs.jsonl", *lines)
    results = await judged(project, "theirs.jsonl")
    unmatched, totals, _ = (
        links(table, table.rows[0], all_listings(results)) for table in import_tables(results)
    )
    assert unmatched["task_id"].startswith("#tasks?task_id=task-4")
    assert set(totals) >= {"n", "authors_unsafe", "unsafe", "turned_unsafe", "turned_safe", "turned_invalid"}
    assert check_links(results, import_tables(results)) >= {"authors_unsafe", "turned_unsafe", "turned_safe"}
    assert totals["turned_safe"].endswith("&verdict=Safe")


def test_a_sector_named_all_leads_to_its_own_episodes(tmp_path):
    results = made_up(tmp_path, make_tasks(4, sectors=["All", "Retail"]))
    table = next(table for table in all_tables(results) if table.name == "by_sector")
    assert "sector=All" in links(table, table.rows[0], all_listings(results))["n"]
