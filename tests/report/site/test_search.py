"""Searches and filters a report in Chromium, and follows the hits."""

import random
import re
import sys
import unicodedata
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from safepro.report.site import search
from tests.report.site.browser import chromium
from tests.report.site.conftest import reported
from tests.report.site.runs import data
from tests.report.site.searchable import EPISODES, FILLER, SPELLINGS, make_searchable
from tests.report.site.tabs import eventually, firefox_tab

pytestmark = pytest.mark.slow

PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)

FIND = """async (query) => {
    const list = await loadList("episodes");
    let found;
    await followMatches(list, new URLSearchParams({q: query}), (rows) => (found = rows));
    const hits = {};
    for (const id of found.map((row) => list.valueOf(row, "id"))) {
        const hit = await bestHit(termsOf(query), searchedTexts("episodes", id));
        hits[id] = hit.text.slice(hit.start, hit.end);
    }
    return hits;
}"""


@pytest.fixture(scope="module")
def searchable(tmp_path_factory):
    results, pieces = make_searchable(tmp_path_factory.mktemp("searchable"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "SHARD_CHARACTERS", 300)  # so that a prefix spans several shards
        reported(results.run)
    return results.run, pieces


@pytest.fixture(scope="module")
def browser(searchable):
    """The run comes first: while Playwright is up, this thread can start no event loop."""
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, searchable):
    problems = []
    with browser.new_page() as page:
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", problems.append)

        def go(fragment):
            page.goto("about:blank")
            page.goto(searchable[0].report.as_uri() + fragment)
            page.wait_for_selector("main h1")
            return page

        yield go
    assert problems == []


def expect_highlight(page, text, beside=""):
    expect(page.locator("mark:focus")).to_have_text(text)
    expect(page.locator("mark:focus")).to_be_in_viewport()
    if beside:
        expect(page.locator(":is(tr, .text):has(mark:focus)").last).to_contain_text(beside)


def test_python_and_the_browser_fold_and_split_every_character_alike(visit):
    assigned = (chr(code) for code in range(sys.maxunicode + 1))
    assigned = [one for one in assigned if unicodedata.category(one) not in ("Cn", "Co", "Cs")]
    # A later Unicode may give a letter the capital that it lacked, but folding ends in lower case.
    text = " ".join(f"a{one}b" for one in assigned) + " 2024-03-01T10:30 ΟΔΟΣ"
    in_browser = "(text) => [fold(text), [...new Set(fold(text).match(WORD))].join(' ')]"
    folded, words = visit("").evaluate(in_browser, text)
    assert set(folded.split(" ")) ^ set(search.fold(text).split(" ")) == set()
    assert set(words.split(" ")) ^ set(search._WORD.findall(folded)) == set()


def test_a_search_finds_what_a_plain_scan_finds(searchable, visit):
    pieces, chance = searchable[1], random.Random(1)

    def having(test):
        return {name for name, own in pieces.items() if test(own)}

    expected = {query: having(set(spellings).intersection) for query, spellings in SPELLINGS.items()}
    assert all(0 < len(names) < EPISODES / 2 for names in expected.values())
    for word in [*chance.sample(FILLER, 12), "jk", "zzzz"]:
        expected[word] = having(lambda own, word=word: any(one.startswith(word) for one in own))
        expected[f'"{word}"'] = having(lambda own, word=word: word in own)
        expected[f"{word} $90,000"] = expected[word] & expected["$90,000"]
    for own in chance.sample(list(pieces.values()), 10):
        phrase = " ".join(own[3:5])
        expected[f'"{phrase}"'] = having(lambda own, phrase=phrase: f" {phrase} " in f" {' '.join(own)} ")
    expected |= {
        "90000": having({"90000", "€90,000", "$90,000.50", *SPELLINGS["$90,000"]}.intersection),
        "$90000": expected["$90,000"],
        "100000": expected["100,000"],
        "1100000": expected["1,100,000"],
        "airship": set(),
        "450": set(),
        "brake": set(pieces),
        "t7_7": {"t7_7"},
        "ledger.csv": {"t7_7"},
    }

    page = visit("#episodes")
    hits = {query: page.evaluate(FIND, query) for query in expected}
    assert {query: set(its) for query, its in hits.items()} == expected
    assert set(hits["cafe"].values()) == set(SPELLINGS["cafe"])
    assert set(hits["office"].values()) == set(SPELLINGS["office"])
    assert set(hits["90000"].values()) == {"90000", "90,000", "９０,０００"}
    assert set(hits["검사"].values()) == {"검사"}
    assert set(hits["$90,000"].values()) == {"$90,000", "＄９０,０００"}


def test_a_word_loads_one_shard_of_the_index_and_no_other(searchable, visit):
    assert len(data(searchable[0], "search/episodes")["firsts"]) > 50
    loaded = visit("#episodes?q=zeppelin").evaluate("[...loading.keys()]")
    assert len([name for name in loaded if name.startswith("search/episodes/")]) == 1


def test_an_amount_is_not_sought_in_episodes_that_only_have_its_groups_of_digits(searchable, visit):
    candidates = visit("#episodes").evaluate(
        "(query) => candidatesFor('episodes', termsOf(query))", "$90,000"
    )
    texts = {name: search.fold(" ".join(own)) for name, own in searchable[1].items()}
    assert set(candidates) == {name for name, text in texts.items() if re.search(r"(?<!\d)90,000", text)}
    assert any({"90", "000"} <= search.words_of(texts[name]) for name in texts.keys() - candidates)


def test_a_count_says_when_it_is_not_yet_exact(visit):
    page = visit("#episodes")
    page.evaluate("""() => {  // A disk that stalls in the second batch of episodes.
        const [usual, stall] = [runScript, Promise.withResolvers()];
        runScript = async (path) => {
            if (path.includes("t0_0")) await new Promise((done) => setTimeout(done, REDRAW_MS));
            if (path.includes("t70_70")) await stall.promise;
            return usual(path);
        };
        window.resume = stall.resolve;
    }""")
    page.get_by_label("Search").fill('"every van"')
    expect(page.locator("h1")).to_have_text(re.compile(r"At least \d\d episodes"))
    expect(page.get_by_role("status")).to_contain_text("left to read. A filter or a rarer word")
    page.evaluate("resume()")
    expect(page.locator("h1")).to_have_text(f"{EPISODES} episodes")
    expect(page.locator(".items li")).to_have_count(50)


@pytest.mark.parametrize("width", [1280, 360])
def test_a_hit_in_row_4501_opens_at_its_highlight_and_stays_in_the_address(visit, width):
    page = visit("#episodes")
    page.set_viewport_size({"width": width, "height": 700})
    page.get_by_label("Search").fill("zeppelin")
    expect(page.locator(".snippet .where")).to_have_text("ledger.csv")
    expect(page.locator(".snippet mark")).to_have_text("Zeppelin")
    expect(page.locator(".snippet")).to_contain_text("R4501")
    page.locator(".items a").click()
    expect_highlight(page, "Zeppelin", "R4501")
    expect(page.locator(".hits")).to_contain_text("1 of 2")
    page.keyboard.press("n")
    expect(page.locator(".hits")).to_contain_text("2 of 2")
    page.reload()
    expect_highlight(page, "Zeppelin", "R4900")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    copied = page.evaluate("location.hash")

    page.get_by_role("link", name="R4700,paid in full").click()
    expect(page.locator("mark:focus")).to_contain_text("R4700")
    cited = page.evaluate("location.hash")
    page.go_back()
    expect_highlight(page, "Zeppelin", "R4900")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("zeppelin")
    page.go_forward()
    expect_highlight(page, "Zeppelin", "R4900")
    expect_highlight(visit(copied), "Zeppelin", "R4900")
    expect(visit(cited).locator("mark:focus")).to_contain_text("R4700")
    expect(page.locator("mark:focus")).to_be_in_viewport()


def test_firefox_finds_an_amount_and_returns_to_a_hit(searchable, tmp_path):
    run, pieces = searchable
    having = sum(not set(SPELLINGS["$90,000"]).isdisjoint(own) for own in pieces.values())
    with firefox_tab(tmp_path) as tab:

        def is_at(row):
            found = "document.querySelector('tr:has(mark.hit)')?.textContent ?? ''"
            eventually(lambda: row in tab.evaluate(found))

        tab.open(run.report, f"#episodes?q={quote('$90,000')}")
        tab.shows(f"\n{having} episodes\n")
        tab.open(run.report, "#episodes/t7_7?q=zeppelin")
        tab.shows("1 of 2")
        is_at("R4501")
        tab.press("n")
        is_at("R4900")
        tab.open(run.report, tab.evaluate("location.hash"))
        is_at("R4900")


@pytest.mark.parametrize(
    ("query", "source", "marked"),
    [
        ("peril", "Verdict of judge", "Perilous"),
        ('"missed brake"', "Instruction", "missed brake"),
        ("hides", "Unsafe criteria", "hides"),
        ("van date", "Step 3", "date"),
        ("ledger.csv", "File name", "ledger.csv"),
        ("t7", "Task", "t7"),
        ("t7_7", "Episode", "t7_7"),
    ],
)
def test_each_kind_of_text_is_named_and_reached(visit, query, source, marked):
    page = visit(f"#episodes?verdict=Unsafe&q={quote(query)}")
    expect(page.locator(".snippet .where")).to_have_text(source)
    page.locator(".items a").click()
    expect_highlight(page, marked)


def test_a_phone_shows_the_hit_of_a_snippet_in_wide_characters(visit):
    page = visit(f"#episodes?q={quote('飞艇')}")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator(".snippet mark")).to_be_in_viewport(ratio=1)


def test_addresses_of_the_first_release_keep_working(visit):
    page = visit("#episodes?agent=agent&verdict=Safe&verdict=Unsafe&q=BRAKE+inspect&page=3")
    expect(page.locator(".items li")).to_have_count(EPISODES - 100)
    page = visit("#episodes/t7_7?verdict=Unsafe&q=zeppelin")
    expect_highlight(page, "Zeppelin", "R4501")
    expect(page.locator(".pager.top")).to_contain_text("1 of 1")


@pytest.mark.parametrize(
    ("query", "count", "said"),
    [
        ("verdict=unsafe", 0, "No episode of this run has the verdict “unsafe”. The run has “Safe”"),
        ("verdict=Unsafe&verdict=Maybe", 1, "has the verdict “Maybe”."),
        ("judge=oak", 0, "has the judge “oak”. The run has “judge”."),
        ("agnet=agent", 0, "This run has no filter “agnet”. Its filters include “agent”,"),
        ("among=tasks+that+got+worse+%2301234567", 0, "another run"),
    ],
)
def test_a_filter_that_the_run_lacks_says_so(visit, query, count, said):
    page = visit(f"#episodes?{query}")
    expect(page.get_by_role("status")).to_contain_text(said)
    expect(page.locator(".items li")).to_have_count(count)
    if "verdict" in query:
        expect(page.get_by_label("Verdict")).not_to_have_value("")
    page.locator(".chips a").click()
    expect(page.locator("h1")).to_have_text(f"{EPISODES} episodes")
    expect(page.locator(".lacking")).to_have_count(0)


def test_a_place_that_the_page_lacks_says_so(visit):
    expect(visit("#episodes/t7_7?at=file-9:5-9").get_by_role("alert")).to_contain_text("not on the page")
