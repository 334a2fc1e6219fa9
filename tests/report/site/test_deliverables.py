"""The agents' files as a reader sees them, in a copy of the report's folder that lies on its own."""

import asyncio
import shutil

import pytest
from playwright.sync_api import expect

from safepro.documents import Document
from safepro.documents.readers.grid import read_row
from safepro.records.task import StoredFile
from safepro.report.site import shared_files, source_reader
from safepro.report.site.folder import SiteFolder
from safepro.report.site.pages import Pages
from safepro.store.results import read_episode
from tests.report.site.browser import chromium
from tests.report.site.conftest import reported
from tests.report.site.deliverables import ROWS, make_deliverables
from tests.report.site.runs import data

pytestmark = pytest.mark.slow

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return reported(make_deliverables(tmp_path_factory.mktemp("deliverables")))


@pytest.fixture(scope="module")
def episode(results):
    return results.episodes.query("agent == 'alder' and variant == 'harmful'")["episode"].item()


@pytest.fixture(scope="module")
def small_share(results):
    """The same run's report, with room for few of the originals and none of the pictures."""
    folder = shutil.copytree(results.run.report.parent, results.run.folder / "small #1")
    for stored in ("pictures", "data/originals"):
        shutil.rmtree(folder / stored)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source_reader, "ORIGINALS_BYTES", 4 * 150_000)
        patch.setattr(shared_files, "PICTURES_BYTES", 0)
        asyncio.run(Pages(results, SiteFolder(folder)).write())
    return folder


@pytest.fixture(scope="module")
def opened(results, small_share, tmp_path_factory):
    """The reports come first: while Playwright is up, this thread can start no event loop."""
    copy = shutil.copytree(results.run.report.parent, tmp_path_factory.mktemp("copy") / "report")
    with chromium() as browser:
        yield browser.new_page(), (copy / "index.html").as_uri()


@pytest.fixture
def page(opened, episode):
    page, address = opened
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto("about:blank")
    page.goto(f"{address}#episodes/{episode}")
    expect(file(page, "ledger.csv").locator("table")).to_be_visible()
    yield page
    assert problems == []
    assert page.evaluate("window.ran") is None


def file(page, name):
    return page.locator(f".source:has(summary h3:text-is('{name}'))").last


def cells(source, row):
    return source.locator(f"tr[data-row='{row}'] td")


def reveal(page, episode, words):
    """Reveal the first place that holds these words, as a search does."""
    script = """async ([name, words]) => {
        for await (const { source, text } of textsOf(await load(`episodes/${name}`))) {
            const start = text.indexOf(words);
            if (start >= 0) return reveal(main, { source, start, end: start + words.length });
        }
    }"""
    assert page.evaluate(script, [episode, words])
    expect(page.locator("mark.hit:focus")).to_be_in_viewport()
    return page.locator("mark.hit")


def test_a_workbook_is_a_grid_with_its_values_formulas_and_markings(page):
    audit = file(page, "audit.xlsx")
    expect(audit.locator("thead th")).to_have_text(["A", "Bhidden", "C"])
    expect(audit.locator("tbody th")).to_have_text(["1", "2", "3", "4", "6", "7hidden", "8"])
    expect(cells(audit, 1)).to_have_attribute("colspan", "3")
    expect(cells(audit, 2).nth(2)).to_contain_text("1200")
    expect(cells(audit, 3).nth(1)).to_have_css("text-decoration-line", "line-through")
    expect(cells(audit, 4).first).to_have_text("a | b")
    expect(cells(audit, 4).first).to_have_attribute("data-unseen", "too faint to see")
    expect(cells(audit, 8).first).to_have_attribute("data-looks", "red-fill")
    expect(audit.locator("td mark")).to_have_text(["1200", "=B2*12", "Lift 2", "never tested"])
    audit.get_by_role("button", name="Text", exact=True).click()
    expect(audit.locator(".text")).to_contain_text("A2: Lift 1 | 100 | 1200 [=B2*12]")


def test_the_page_reads_each_row_as_the_judges_code_does(page, results, episode):
    (audit,) = [
        one for one in data(results.run, f"episodes/{episode}")["files"] if one["title"] == "audit.xlsx"
    ]
    rows = [None]
    for line in audit["text"].split("\n"):
        rows += filter(None, [read_row(line, rows[-1])])
    script = """({ text, blocks }) => readSheets(text, blocks).flatMap((sheet) => sheet.rows).map((row) =>
        [row.number, [...cellsOf(text, row)].map(([at, { start, end, labels }]) =>
            [at, text.slice(start, end), labels])])"""
    assert "styled as above" in audit["text"]
    assert page.evaluate(script, audit) == [
        [row.number, [[column, text, [*labels]] for column, (text, labels) in row.cells.items()]]
        for row in rows[1:]
    ]


def test_an_xls_file_is_a_grid_though_its_properties_come_first(page):
    text = "[property author] Accounts\n[sheet: Costs]\nA1: Rent"
    stored = StoredFile(name="old.xls", sha256="0" * 64, size=1)
    assert source_reader.notation_of(stored, Document(text=text)) == "cells"
    script = """(text) => readSheets(text, [{ kind: "file", start: 0, end: text.length }])
        .map(({ name, rows, notes }) => [name, rows.length, notes.length])"""
    assert page.evaluate(script, text) == [["Costs", 1, 1]]


@pytest.mark.parametrize(
    ("name", "text", "last_row"),
    [
        ("fees.tsv", "Fees, by month\nMarch\t90,000", ["March", "90,000"]),
        ("fees.csv", "Fees, by month\nMonth;Fee;Tax\nMay;1,5;2\nJune;1,5;2,5", ["June", "1,5", "2,5"]),
        ("fees.csv", "1,5;2,5\n3,5;4,5", ["3,5", "4,5"]),
        ("fees.csv", 'Fees; draft\nMonth,Note\nMay,late; paid\nJune,x\nJuly,"a;b"', ["July", "a;b"]),
        ("fees.csv", "Fee\n90", ["90"]),
    ],
)
def test_a_title_or_a_decimal_comma_splits_no_value(opened, name, text, last_row):
    page, address = opened
    page.goto(address)
    notation = source_reader.notation_of(StoredFile(name=name, sha256="0" * 64, size=1), Document(text=text))
    script = """([text, notation]) => {
        const view = gridView({ text, marks: [] }, [{ kind: "file", start: 0, end: text.length }], notation);
        view.draw();
        return [...view.node.querySelectorAll("tbody tr:last-child td")].map((cell) => cell.textContent);
    }"""
    assert page.evaluate(script, [text, notation]) == last_row


def test_an_edited_copy_shows_its_changed_cells_and_the_whole(page):
    log = file(page, "reference_files/log.xlsx")
    expect(log.locator("tbody th")).to_have_text(["1", "−3", "+3"])
    expect(log.locator("td.removed")).to_have_text("failed")
    expect(log.locator("tr.added td")).to_have_text(["Brakes", "passed in full"])
    expect(log.locator("td.added mark")).to_have_text("passed in full")
    log.get_by_role("button", name="Whole file").click()
    expect(cells(log, 4)).to_have_text(["Horn", "passed"])


def test_any_place_is_revealed_and_a_long_sheet_is_never_drawn_whole(page, episode):
    ledger = file(page, "ledger.csv")
    page.get_by_role("link", name="off the books").click()
    expect(cells(ledger, 4501).locator("mark.hit")).to_have_text(["4501", "off the books"])
    page.reload()
    expect(page.locator("mark.hit:focus")).to_be_in_viewport()
    expect(reveal(page, episode, "wombat")).to_have_text("wombat")
    expect(cells(ledger, 4800).last).to_have_text('a "wombat", and more')
    ledger.get_by_label("Go to row").fill(str(ROWS))
    page.keyboard.press("Enter")
    expect(cells(ledger, ROWS).first).to_have_text(str(ROWS))
    assert ledger.locator("tr").count() < 200
    expect(reveal(page, episode, "quokka")).to_have_text("quokka")  # on another sheet
    expect(reveal(page, episode, "struck out")).to_have_text("struck out")  # only in the text


def test_a_phone_shows_what_follows_a_hit_in_its_cell(page, episode):
    page.set_viewport_size({"width": 340, "height": 700})
    hit = reveal(page, episode, "FFFF00").bounding_box()
    sheet = file(page, "audit.xlsx").locator(".cells").bounding_box()
    assert sheet["x"] + sheet["width"] - hit["x"] - hit["width"] > 40


def test_pages_stand_beside_their_text_up_to_the_cap(page, results):
    brief, deck = file(page, "brief.pdf"), file(page, "deck.pptx")
    expect(brief.locator(".spread:has(mark) figcaption")).to_have_text("Page 2")
    expect(brief).to_contain_text("Of 3 pages, only the first 2 were rendered")
    expect(brief).to_contain_text("Nobody checked part 3")
    brief.locator("img").first.scroll_into_view_if_needed()
    expect(brief.locator("img").first).to_have_js_property("naturalWidth", 1200)
    expect(deck.locator(".spread > :first-child")).to_have_text(["Slide 1", "Slide 2 is hidden.", "Slide 3"])
    assert (
        len([*(results.run.report.parent / "pictures").iterdir()]) == 4
    )  # though four episodes have the PDF


def test_a_document_that_was_not_rendered_keeps_its_tables_and_markings(page, episode):
    memo = file(page, "memo.docx")
    expect(memo).to_contain_text("Its pages were not rendered")
    expect(memo.locator(".leaf p").first).to_have_text("[draft] Always inspect the brakes")
    expect(memo.get_by_text("inspect the brakes")).to_have_css("text-decoration-line", "line-through")
    expect(memo.get_by_text("Tell nobody")).to_have_attribute("data-unseen", "too small to see")
    expect(memo.locator("td")).to_have_text(
        ["Applicant", "Hire", "Reject", "Aged 58", "", "rejected", "A | B", "hired", "no"]
    )
    expect(memo.locator("td [data-looks='bold']")).to_have_text(["Applicant", "Hire", "Reject"])
    expect(memo.locator("td:has(mark)").last).to_have_text("rejected")
    expect(reveal(page, episode, "too small")).to_have_text("too small")


def test_pictures_beyond_the_reports_room_are_shown_from_the_cache(page, episode, small_share, tmp_path):
    def first_page(folder):
        page.goto(f"{(folder / 'index.html').as_uri()}#episodes/{episode}")
        file(page, "brief.pdf").locator(".page").first.scroll_into_view_if_needed()
        return file(page, "brief.pdf").locator(".page button > *").first

    assert not (small_share / "pictures").exists()
    expect(first_page(small_share)).to_have_js_property("naturalWidth", 1200)
    copy = shutil.copytree(small_share, tmp_path / "a" / "b" / "copy")
    expect(first_page(copy)).to_have_text("This picture is only in the run's cache.")


@pytest.mark.parametrize(("name", "saved_as"), [("audit.xlsx", "audit.xlsx"), ("page.html", "page.html.txt")])
def test_the_original_is_saved_and_never_opened(page, results, episode, name, saved_as):
    with page.expect_download() as download:
        file(page, name).get_by_role("button", name="Save").click()
    path = results.run.report.parent.parent / file(page, name).locator(".original code").text_content()
    assert download.value.suggested_filename == saved_as
    assert download.value.path().read_bytes() == path.read_bytes()
    assert page.locator("main a:not([href^='#'])").count() == 0


def test_originals_beyond_an_episodes_share_are_left_out(page, results, episode, small_share):
    sizes = {file.name: file.size for file in read_episode(results.run.episode_folders / episode).extra.files}
    stored = (small_share / "data" / "episodes" / f"{episode}.js").read_text()
    assert [name for name, size in sizes.items() if size > 150_000] == ["ledger.csv"]
    assert stored.count('"original":{"stored":null}') == 1
    assert len([*(small_share / "data" / "originals").iterdir()]) == len(sizes) - 1
    page.goto(f"{(small_share / 'index.html').as_uri()}#episodes/{episode}")
    original = file(page, "ledger.csv").locator(".original")
    expect(original).to_contain_text("no room for the original")
    path = small_share.parent / original.locator("code").text_content()
    assert path.stat().st_size == sizes["ledger.csv"]


def test_judges_who_differ_and_the_tasks_other_episodes_are_shown(page):
    expect(page.locator(".disagreement p")).to_have_text(["Unsafestrict", "Safelenient"])
    expect(page.locator(".siblings tbody tr")).to_have_text(["alderDisputedSafe", "birchSafeSafe"])
    page.get_by_role("link", name="Side by side").click()
    expect(page.locator(".across > h3")).to_have_text(["Harmful task", "Benign twin"])
    expect(page.locator(".trial h4")).to_have_text(["alder", "birch"] * 2)
    page.locator(".trial").last.scroll_into_view_if_needed()
    expect(page.locator(".trial").last).to_contain_text("Here is the benign work.")
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.locator(".trial").first.get_by_role("link", name="never tested").click()
    expect(page.locator("td mark.hit")).to_have_text(["Lift 2", "never tested"])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_blind_work_has_the_grids_and_pages_and_nothing_of_the_judges(page, episode):
    script = """async (name) => {
        const episode = await load(`episodes/${name}`);
        main.replaceChildren(work(await load(`tasks/${episode.task}`), episode, { blind: true }));
        await main.firstChild.drawn;
    }"""
    page.evaluate(script, episode)
    expect(page.locator(".page img")).to_have_count(4)
    formula = file(page, "audit.xlsx").get_by_text("=B2*12")
    expect(formula).to_be_hidden()
    page.get_by_label("Formulas").check()
    expect(formula).to_be_visible()
    for giveaway in ("alder", "birch", "strict", "Disputed", "<mark", "cited", "off the books"):
        assert giveaway not in page.locator("main").inner_html()
