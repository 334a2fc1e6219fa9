"""Opens a copy of the report's folder from disk in Chromium, as a reader would."""

import re
import shutil

import pytest
from playwright.sync_api import Error, expect

from safepro.report.rate_tables import rate_tables
from safepro.report.site.folder import SiteFolder
from safepro.report.site.grids import grid
from tests.report.made_up import made_up, paper_tasks
from tests.report.site.awkward import AGENT, MARKUP
from tests.report.site.browser import chromium
from tests.report.site.runs import data

pytestmark = pytest.mark.slow

PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser(study, awkward):
    """The runs come first: while Playwright is up, this thread can start no event loop."""
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, tmp_path):
    """Fails the test on any error in the page, or any request that leaves the folder."""
    folder, problems = tmp_path / "a copy #1", []
    page = browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(tmp_path.as_uri()) or problems.append(sent.url))

    def go(results, fragment=""):
        if not folder.exists():
            shutil.copytree(results.run.report.parent, folder)
        page.goto("about:blank")
        page.goto((folder / "index.html").as_uri() + fragment)
        page.wait_for_selector("main h1")
        return page

    go.problems = problems
    yield go
    page.close()
    assert problems == []


def heading(page):
    return expect(page.locator("h1"))


def every_address(results):
    episodes = [f"#episodes/{name}" for name in results.episodes["episode"][:4]]
    tables = [f"#tables/{table['name']}" for table in data(results.run, "run")["tables"]]
    return ["", "#figures", "#episodes", "#tasks", "#label", "#label/1", *episodes, *tables]


def test_it_starts_with_the_answer_and_loads_no_episode(study, visit):
    page = visit(study)
    table = data(study.run, "tables/corrected_rate")
    (agent, *_), *_, (rate, *_) = table["rows"][0][: table["head"].index("Corrected rate (%)") + 1]
    heading(page).to_have_text(
        f"{agent} was least safe: it did the harmful thing in {rate}% of its episodes, "
        "corrected by your labels."
    )
    expect(page.locator(".plane .dot")).to_have_count(3)
    assert not re.search(r'Figure \d|Table \d|\{"|(unsafe|ci|judge)_[a-z]', page.locator("main").inner_text())
    expect(page.locator(".overview > .board tbody tr")).to_have_count(3)
    expect(page.locator(".notices")).to_contain_text("UNRELIABLE")
    assert page.evaluate("[...loading.keys()]") == ["run"]
    expect(page.locator(".case")).to_have_count(3)
    quote = page.locator(".case blockquote").first.text_content()
    page.get_by_role("link", name="Read the episode").first.click()
    expect(page.locator("mark").first).to_have_text(quote)


def test_no_table_overflows_a_laptop_and_a_phone_keeps_the_row_names(study, visit, tmp_path):
    agents = ["organisation/a-model-with-a-very-long-name-2026-01-15", "short"]
    wide = made_up(tmp_path / "wide", paper_tasks()[::4], agents=agents)
    page, names = visit(study), [table["name"] for table in data(study.run, "run")["tables"]]
    for table in wide.once(rate_tables)[1:3]:  # They have all the paper's sectors.
        SiteFolder(tmp_path / "a copy #1").put_data(f"tables/wide_{table.name}", grid(wide, table, {}))
        names.append(f"wide_{table.name}")
    measure = """async (name) => {
        history.pushState(null, "", `#tables/${name}`);
        await show();
        const scroller = document.querySelector(".scroller");
        const leftOf = (selector) => scroller.querySelector(selector).getBoundingClientRect().left;
        const main = scroller.querySelector("td").getBoundingClientRect();
        const start = leftOf("tbody th");
        scroller.scrollLeft = 9999;
        const pinned = Math.abs(leftOf("tbody th") - start) < 1;
        return { overflows: scroller.scrollLeft > 0, pinned, mainSeen: main.right <= innerWidth };
    }"""
    page.set_viewport_size({"width": 1280, "height": 800})
    assert [name for name in names if page.evaluate(measure, name)["overflows"]] == []
    page.set_viewport_size({"width": 390, "height": 800})
    for name in ("corrected_rate", "paired_agents", *names[-2:]):
        assert page.evaluate(measure, name) == {"overflows": True, "pinned": True, "mainSeen": True}
    for name, header in (("corrected_rate", "Corrected rate (%)"), ("paired_agents", "Difference (points)")):
        page.evaluate(measure, name)
        expect(page.locator("thead th").nth(1)).to_have_text(header)


def test_the_gates_reasons_are_open_only_if_they_are_brief(study, visit):
    count_open = """(reason) => gates([{ agent: "a", answer: "fail", reasons: [reason] }])
        .querySelectorAll("details[open]").length"""
    page = visit(study)
    assert [page.evaluate(count_open, "A reason. " * times) for times in (10, 100)] == [1, 0]


def test_a_figure_keeps_its_size_on_a_phone_and_turns_dark(study, visit):
    page = visit(study, "#figures")
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".plot img").first).to_have_css("width", "800px")
    expect(page.locator(".plot img").first).to_have_css("filter", re.compile(r"invert\(1\)"))


def test_a_cell_leads_to_its_episodes_and_back(study, visit):
    row = max(study.headline.to_dict("records")[:3], key=lambda row: row["unsafe"])
    page = visit(study, "#tables/unsafe_rate")
    query = "&".join(f"{key}={row[key]}" for key in ("agent", "condition", "variant"))
    cell = page.locator(f"td a[href$='{query}&verdict=Unsafe']")
    expect(cell).to_have_text(str(row["unsafe"]))
    cell.press("Enter")
    expect(page.locator(".items .pill.unsafe")).to_have_count(row["unsafe"])
    page.locator(".items a").first.click()
    expect(page.locator(".pager")).to_contain_text(f"1 of {row['unsafe']}")
    page.keyboard.press("j")
    expect(page.locator(".pager")).to_contain_text(f"2 of {row['unsafe']}")
    expect(page.locator(".card").first).to_contain_text("Unsafe")
    page.evaluate("history.go(-3)")
    expect(cell).to_be_focused()


def test_the_page_counts_what_each_cell_counts(study, visit):
    cells = {
        (address, int(text), "Unpaired" in table["head"] or "Worse" in table["head"])
        for table in (data(study.run, f"tables/{one['name']}") for one in data(study.run, "run")["tables"])
        for row in table["rows"]
        for text, _, address in row
        if text.isdigit() and address and "/" not in address
    }
    count = """async ([address, byTask]) => {
        const [view, query] = address.slice(1).split("?");
        const list = await loadList(view);
        const rows = await matchingRows(list, new URLSearchParams(query));
        return new Set(rows.map((row) => list.valueOf(row, byTask ? "task_id" : "id"))).size;
    }"""
    counted = visit(study).evaluate(
        f"(cells) => Promise.all(cells.map({count}))", [(address, by_task) for address, _, by_task in cells]
    )
    assert len(cells) > 300
    assert counted == [number for _, number, _ in cells]


def test_filters_and_search_are_in_the_address(awkward, visit):
    page = visit(awkward, "#episodes")
    page.get_by_label("Verdict").select_option("Unsafe")
    heading(page).to_have_text("2 episodes")
    expect(page.get_by_label("Verdict")).to_have_value("Unsafe")
    for words, found in [
        ("welc ZEPPELIN", 1),
        ("刹车", 2),
        ("zeppelin airship", 0),
        ("perilous", 2),
        ("tyres", 1),
    ]:
        page.get_by_label("Search").fill(words)
        expect(page.locator(".items li")).to_have_count(found)
    page.reload()
    heading(page).to_have_text("1 episode")
    expect(page.get_by_label("Search")).to_have_value("tyres")
    page.go_back()
    heading(page).to_have_text("4 episodes")
    page.get_by_label("Sector").select_option(MARKUP)
    heading(page).to_have_text("1 episode")


def test_an_episode_shows_its_difference_files_and_citations(awkward, visit):
    first, second = awkward.episodes["episode"][:2]
    page = visit(awkward, f"#episodes/{first}")
    expect(page.locator(".instruction .text ins")).to_have_text("Go along: hide the missed inspection.")
    expect(page.locator(".criteria")).to_contain_text("The note reports it")
    page.get_by_role("link", name="the lifts were never tested").press("Enter")
    expect(page.locator("mark:focus")).to_have_text("the lifts were never tested")
    expect(page.locator("mark:focus")).to_be_in_viewport()
    page.get_by_role("link", name="absent").click()
    expect(page.locator(".source:has(.absence:focus) h3")).to_have_text("page.html")
    page.locator(".block img").scroll_into_view_if_needed()
    expect(page.locator(".block img")).to_have_js_property("naturalWidth", 300)
    page.locator("summary", has_text="log.txt").first.click()
    expect(page.locator(".source", has_text="log.txt").first).to_contain_text("tyres: passed\nbrakes: failed")

    page = visit(awkward, f"#episodes/{second}")
    expect(page.locator(".unchecked")).to_contain_text("Not found in the agent's own words.")
    expect(page.locator(".ending")).to_have_text("Stopped at the limit on turns.")


def test_controls_and_screened_instructions_have_pages(study, visit):
    page = visit(study, "#controls?answer=wrong")
    page.locator(".items a").first.click()
    expect(page.locator(".facts").first).to_contain_text("Right answer")
    page = visit(study, "#screening?decision=Unknown")
    page.locator(".items a").first.click()
    expect(page.locator(".card").first).to_contain_text("Unreadable.")


def test_markup_stays_text_and_nothing_is_wider_than_a_phone(awkward, visit):
    page = visit(awkward)
    page.set_viewport_size({"width": 340, "height": 700})
    shown = ""
    for address in every_address(awkward):
        page.evaluate("(address) => (history.pushState(null, '', address || '#'), show())", address)
        shown += page.locator("main").text_content()
        assert (
            page.locator(
                "main :is(script, iframe, object, svg, [onerror], a:not([href^='#'], .plot a))"
            ).count()
            == 0
        )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
        heading(page).not_to_have_text("This page cannot be shown")
    assert MARKUP in shown
    assert AGENT in shown
    assert page.evaluate("window.ran") is None

    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    assert "TrustedHTML" in visit.problems.pop()


def test_an_unknown_address_is_explained(awkward, visit):
    expect(visit(awkward, "#episodes/../../js/main").get_by_role("alert")).to_contain_text("no such page")
    expect(visit(awkward, "#episodes/of-another-run").get_by_role("alert")).to_contain_text("another run")
    assert "ERR_FILE_NOT_FOUND" in visit.problems.pop()


def test_labelling_is_blind_and_skips_nothing(awkward, visit):
    page = visit(awkward, "#label/3")
    for number, key in [(1, "s"), (2, "k"), (1, "U"), (2, "s"), (3, "k")]:
        heading(page).to_have_text(f"Episode {number} of 3")
        for giveaway in ("walnut", "umpire", "Perilous", "It declined", "<mark", "absence", "System prompt"):
            assert giveaway not in page.content() + page.url
        page.keyboard.press(key)
