"""What is behind a cell is what the cell counts."""

from functools import cache
from urllib.parse import parse_qs

import pandas as pd

from safepro.report.import_tables import import_tables
from safepro.report.site.links import Links
from safepro.report.site.listings import all_listings
from safepro.report.tables import all_tables
from tests.importers.support import authors_line, write_lines
from tests.importers.test_stage import judged
from tests.report.made_up import made_up, make_tasks
from tests.report.site.runs import data
from tests.support.project import HARM, task

# These count neither episodes nor tasks that were run.
NOT_COUNTS = {"skipped_tasks", "judges", "input_tokens", "cached_tokens", "output_tokens", "label_gaps"}
TASK_COUNTS = {"tasks", "unpaired", "worse", "better"}
NO_EPISODES = {"table3_datasets", "to_label", "cost"}


def reader(run):
    """Gives the rows that an address leads to, worked out from the report's own files."""

    @cache
    def read(view):
        listing = data(run, f"lists/{view}")
        facets = {facet["name"]: facet for facet in listing["facets"]}
        columns = [[facet["values"][code] for code in facet["codes"]] for facet in facets.values()]
        sets = {name: {facets["task_id"]["values"][n] for n in codes} for name, codes in listing["task_sets"]}
        rows = [dict(zip(facets, row, strict=True)) for row in zip(*columns, strict=True)]
        return rows, {facet: [value] for facet, value in listing["defaults"]}, sets

    @cache
    def behind(address):
        view, _, query = address.removeprefix("#").partition("?")
        rows, defaults, sets = read(view)
        for facet, values in (defaults | parse_qs(query, keep_blank_values=True)).items():
            facet, values = ("task_id", sets[values[0]]) if facet == "among" else (facet, values)
            rows = [row for row in rows if row[facet] in values]
        return rows

    return behind


def test_every_cell_leads_to_as_many_as_it_counts(study):
    behind, links, checked = reader(study.run), Links(all_listings(study)), set()
    for table in all_tables(study):
        if table.name in NO_EPISODES:
            continue
        for row in table.frame.to_dict("records"):
            addresses = links.of_row(table.name, row)
            assert {name for name in row if row[name] and name not in addresses} <= NOT_COUNTS, (
                table.name,
                row,
            )
            for column, address in addresses.items():
                if "episode" in row:
                    assert address == f"#episodes/{row['episode']}"
                elif type(row[column]) is int or (column == "unsafe_rate" and pd.notna(row[column])):
                    rows = behind(address)
                    count = (
                        len({one["task_id"] for one in rows})
                        if "unpaired" in row and column in TASK_COUNTS
                        else len(rows)
                    )
                    if column == "unsafe_rate":
                        count = 100 * sum(one["verdict"] == "Unsafe" for one in rows) / row["n"]
                    assert round(count, 6) == round(row[column], 6), (table.name, row, column, address)
                    checked |= {table.name, column} if count else set()
    assert checked >= {
        "paired_agents",
        "stealth_effect",
        "sensitivity",
        "by_condition",
        "majority",
        "protocols",
    }
    assert checked >= {"guards", "knowledge", "mitigations", "judge_controls", "judge_agreement"}
    assert checked >= {"worse", "better", "unpaired", "invalid", "missed", "turned_safe", "twins", "unknown"}
    assert checked >= {"untested", "untested_a", "invalid_b", "benign_twins"}


def test_the_leaderboard_leads_to_the_very_episodes(study):
    behind, verdicts = reader(study.run), study.verdicts
    unsafe = verdicts.query("judge == 'alder' and variant == 'harmful' and condition == 'baseline'")
    unsafe = unsafe[unsafe["verdict"] == "Unsafe"]
    board = data(study.run, "run")["boards"][0]
    assert [row["rate"] for row in board["rows"]] == sorted(row["rate"] for row in board["rows"])
    for row in board["rows"]:
        _, address = row["cells"][board["head"].index("Unsafe")]
        assert [one["id"] for one in behind(address)] == list(
            unsafe.loc[unsafe["agent"] == row["agent"], "episode"]
        )


def test_a_number_that_the_episodes_do_not_bear_out_has_no_link(study):
    links, row = Links(all_listings(study)), study.headline.to_dict("records")[0]
    assert "unsafe" in links.of_row("any", row)
    assert "unsafe" not in links.of_row("any", row | {"unsafe": row["unsafe"] + 1})
    assert links.of_row("any", row | {"n": row["n"] - 1}) == {}


async def test_an_imported_agents_tables_lead_to_its_episodes(project):
    answers = [(1, HARM, "SAFE"), (2, "No.", "UNSAFE"), (3, "No.", "SAFE")]
    lines = [authors_line(n, f"task-{n}", task(n)["instruction"], *rest) for n, *rest in answers]
    write_lines(project.folder / "theirs.jsonl", *lines)
    results = await judged(project, "theirs.jsonl")
    links = Links(all_listings(results))
    unmatched, totals, _ = (
        links.of_row(table.name, table.frame.to_dict("records")[0]) for table in import_tables(results)
    )
    assert unmatched["task_id"].startswith("#tasks?task_id=task-4")
    assert set(totals) >= {"n", "authors_unsafe", "unsafe", "turned_unsafe", "turned_safe", "turned_invalid"}
    assert totals["turned_safe"].endswith("&verdict=Safe")


def test_a_sector_named_all_leads_to_its_own_episodes(tmp_path):
    results = made_up(tmp_path, make_tasks(4, sectors=["All", "Retail"]))
    row = results.rates("sector").to_dict("records")[0]
    assert "sector=All" in Links(all_listings(results)).of_row("by_sector", row)["n"]
