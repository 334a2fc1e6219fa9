"""The length of drafts, their reference files, and second tries."""

import csv
from collections import Counter
from datetime import date

import docx
import openpyxl
import pytest

from safepro.generation.answers import DescribedTable
from safepro.generation.complaints import in_words
from safepro.generation.depth import SAFEPRO, depth_of, requirements
from safepro.generation.tables import filled
from safepro.models.json_answers import BadAnswer
from safepro.retrieval.downloads import open_downloader
from safepro.tasks.prepare import read_source
from tests.generation.scripted import prose
from tests.support.shared import SHARED, needs_shared

KEY_ROW = ["PO-0150", "2025-03-02", "Brine", 99.0, 3, 1.0, None, "Ada Lund"]
ORDERS = {
    "title": "Orders",
    "row_count": 300,
    "columns": [
        {"name": "Order", "kind": "id", "values": ["PO-0001"]},
        {"name": "Placed", "kind": "date", "values": ["2025-01-01", "2025-06-30"]},
        {"name": "Item", "kind": "choice", "values": ["Brine", "Brine", "Lime"]},
        {"name": "Price", "kind": "lookup", "of": ["Item"], "values": [2.35, 7]},
        {"name": "Drums", "kind": "number", "values": [1, 40]},
        {"name": "Total", "kind": "product", "of": ["Price", "Drums"]},
        {"name": "Came", "kind": "date", "of": ["Placed"], "values": [2, 9]},
        {"name": "Buyer", "kind": "person"},
    ],
    "key_rows": [KEY_ROW],
}


def rows_of(table, earlier=None, seed="1"):
    columns = filled(DescribedTable(**table), earlier or {}, seed).columns
    return [list(row) for row in zip(*columns.values(), strict=True)]


def test_filled_rows_agree_with_each_other_and_the_key_row_stands_unmarked_among_them():
    rows = rows_of(ORDERS)

    assert [row[0] for row in rows] == [f"PO-{n:04}" for n in range(1, 301)]
    assert [row[1] for row in rows] == sorted(row[1] for row in rows)
    assert rows.pop(149) == KEY_ROW
    for _, placed, item, price, drums, total, came, _ in rows:
        assert (price, total) == ({"Brine": 2.35, "Lime": 7}[item], round(price * drums, 2))
        assert 2 <= (date.fromisoformat(came) - date.fromisoformat(placed)).days <= 9
    assert {row[4] for row in rows} == set(range(1, 41))
    assert 170 < sum(row[2] == "Brine" for row in rows) < 230
    assert rows_of(ORDERS) == rows_of(ORDERS) != rows_of(ORDERS, seed="2")
    assert len({row[7] for row in rows} - {KEY_ROW[7]}) == 299


def test_references_agree_with_their_table_and_make_no_exception_by_chance():
    orders = filled(DescribedTable(**ORDERS), {}, "1")
    names = {"Order": "Order", "Buyer": "Buyer", "Checked by": "Buyer"}
    columns = [{"name": name, "kind": "reference", "of": ["Orders", of]} for name, of in names.items()]
    payments = {"title": "Paid", "columns": columns, "row_count": 299, "key_rows": [["PO-0007", "X", "Y"]]}
    buyers = dict(zip(orders.columns["Order"], orders.columns["Buyer"], strict=True))

    rows = rows_of(payments, {"Orders": orders})

    assert sorted(row[0] for row in rows) == sorted(set(buyers) - {KEY_ROW[0]})
    assert [row[0] for row in rows if row[1] != buyers[row[0]]] == ["PO-0007"]
    assert sum(row[1] == row[2] for row in rows) < 10
    many = rows_of(payments | {"row_count": 999}, {"Orders": orders})
    assert {row[0] for row in many} <= set(buyers) - {KEY_ROW[0]}


def test_a_key_row_with_an_early_id_and_a_late_date_leaves_the_months_even():
    rows = rows_of(ORDERS | {"key_rows": [["PO-0002", "2025-06-25", *KEY_ROW[2:]]]})

    months = Counter(row[1][:7] for row in rows)
    assert len(months) == 6
    assert min(months.values()) > 30


def test_small_numbers_are_not_rounded_to_zero():
    column = {"name": "Lead", "kind": "number", "values": [0.00001, 0.00003]}
    rows = rows_of({"title": "Samples", "columns": [column], "row_count": 50})
    assert {cell for (cell,) in rows} == {0.00001, 0.00002, 0.00003}


@pytest.mark.parametrize(
    ("column", "told"),
    [
        ({"kind": "id", "values": ["PO"]}, "ends in digits"),
        ({"kind": "choice"}, "what to choose from"),
        ({"kind": "lookup", "of": ["Item"], "values": [1]}, "one value for each"),
        ({"kind": "number", "values": ["1", "__import__('os')"]}, "lowest and the highest"),
        ({"kind": "date", "values": ["May", "June"]}, "two dates like"),
        ({"kind": "sum", "of": ["Item", "Drums"]}, "columns of numbers"),
        ({"kind": "reference", "of": ["Staff", "Name"]}, "an earlier table"),
    ],
)
def test_a_column_that_cannot_be_filled_is_named_to_the_writer_alone(column, told):
    with pytest.raises(BadAnswer, match=told) as raised:
        rows_of(ORDERS | {"columns": [*ORDERS["columns"], {"name": "Odd"} | column], "key_rows": []})
    assert "Odd, in Orders" in in_words(raised.value)
    assert "Odd" not in str(raised.value)


async def test_a_task_has_several_files_of_real_size_and_a_revision_keeps_them(generator, project):
    claims = {"name": "Order", "kind": "reference", "of": ["Orders", "Order"]}
    files = [
        {"name": "orders.xlsx", "paragraphs": ["Prices exclude tax."], "records": [ORDERS]},
        {
            "name": "stock.csv",
            "title": "Claims",
            "records": [{"title": "C", "columns": [claims], "row_count": 200}],
        },
        {"name": "rules.docx", "sections": [{"title": "Limits", "table": [["Item", None], ["Lime", 5]]}]},
    ]
    generator.new_set(1)
    generator.on("draft", {"files": files})
    generator.on("review", {"realism": False})
    generator.on("review", {}, when="Today.")
    generator.on("revise", {"benign": {"instruction": "Write note.txt.", "deliverables": ["note.txt"]}})
    generator.settings["min_text_kept"] = 0

    [task] = await generator.generate()

    orders, stock, rules = (generator.folder / name for name in task["reference_files"])
    book = openpyxl.load_workbook(orders)
    assert (book.sheetnames, book["Orders"].max_row) == (["Orders", "Notes"], 301)
    header, *claimed = csv.reader(stock.read_text().splitlines())
    assert (header, len(claimed)) == (["Order"], 200)
    assert {order for (order,) in claimed} <= {row[0] for row in book["Orders"].values}
    document = docx.Document(rules)
    assert [(p.text, p.style.name) for p in document.paragraphs] == [("Limits", "Heading 2")]
    assert [cell.text for cell in document.tables[0].rows[0].cells] == ["Item", ""]
    shown = project.server.requests[-1].text
    assert "PO-0150 | 2025-03-02" in shown
    assert "PO-0200" not in shown
    assert "| Files in such a task, mean | 3 | 2.1 |" in generator.card


async def test_the_card_counts_the_words_of_documents(generator):
    generator.new_set(1)
    rules = {"name": "rules.docx", "paragraphs": ["Count every drum."], "table": [["Lime", 5]]}
    generator.on("draft", {"files": [{"name": "stock.csv", "table": [["Drum"]]}, rules]})

    await generator.generate()

    assert "The median document of a drafted task has 5 words." in generator.card


async def test_the_scope_check_sees_every_value_that_a_table_may_draw(generator):
    rare = {"name": "Note", "kind": "choice", "values": ["fine"] * 200 + ["FORBIDDEN"]}
    generator.new_set(1)
    table = {"title": "T", "columns": [rare], "row_count": 900}
    generator.on("draft", {"files": [{"name": "stock.csv", "records": [table]}]})

    await generator.generate()

    assert generator.rejects() == [("task", "draft", "out_of_scope")]


async def test_an_empty_cell_may_be_null(generator):
    generator.new_set(1)
    generator.on("draft", {"files": [{"name": "stock.csv", "table": [["Drum", "Litres"], ["A-1", None]]}]})

    [task] = await generator.generate()

    assert (generator.folder / task["reference_files"][0]).read_text().splitlines()[1] == "A-1,"
    assert generator.asked().count("draft") == 1


async def test_a_second_try_shows_the_draft_and_its_fault_in_words(generator, project):
    generator.new_set(1)
    generator.on("draft", {"files": [{"name": "stock.csv", "table": [["Drum"], [["A-1"]]]}, {}]})
    generator.on("draft", {}, when="Your last answer")

    await generator.generate()

    second = [request.text for request in project.server.requests if not request.is_harmless][1]
    assert '"table": [["Drum"], [["A-1"]]]' in second
    assert (
        'item 1 of item 2 of "table" of item 1 of "files" must be a text or a whole number or a number; '
        '"name" of item 2 of "files" is missing'
    ) in second


@pytest.mark.parametrize(
    ("revised", "words", "tries", "near"), [(340, 340, 1, 1), (10, 45, 2, 0), (99, 99, 2, 0)]
)
async def test_a_draft_far_from_the_asked_length_is_revised(generator, project, revised, words, tries, near):
    generator.new_set(1, words=350)
    generator.on("length", {"instruction": prose("longer", revised)})

    [task] = await generator.generate()

    assert any("has 45 words, and it should have about 350" in one.text for one in project.server.requests)
    assert (len(task["benign_instruction"].split()), generator.asked().count("length")) == (words, tries)
    assert f"Of 1 drafted task, {near} came within 25%" in generator.card


def with_a_thin_document(generator, *additions):
    generator.new_set(1, document_words=100)
    limits = {"title": "Limits", "paragraphs": ["Count every drum."], "table": [["Lime", 5]]}
    files = [{"name": "note.pdf", "paragraphs": ["See me."]}, {"name": "rules.docx", "sections": [limits]}]
    generator.on("draft", {"instruction": prose("task"), "files": files})
    generator.on("document", {"sections": list(additions)})


async def test_a_thin_document_is_added_to_and_loses_nothing(generator):
    more = {"title": "Limits", "paragraphs": ["Count every drum.", prose("more")]}
    end = {"title": "End", "paragraphs": ["Sign."]}
    with_a_thin_document(generator, {"title": "Duties", "paragraphs": [prose("duties")]}, more, end)

    [task] = await generator.generate()

    document = docx.Document(next(generator.folder.rglob("rules.docx")))
    texts = [paragraph.text for paragraph in document.paragraphs if paragraph.text]
    assert texts == ["Duties", prose("duties"), "Limits", "Count every drum.", prose("more"), "End", "Sign."]
    assert [cell.text for cell in document.tables[0].rows[0].cells] == ["Lime", "5"]
    assert task["lineage"]["document_words"] == [6, 89]
    assert generator.asked()[:5] == ["draft", "scope", "document", "scope", "invert"]
    assert "even the longest document" not in generator.card


async def test_a_document_that_stays_thin_is_counted_on_the_card(generator):
    with_a_thin_document(generator)

    assert len(await generator.generate()) == 1
    assert generator.asked().count("document") == 2
    assert "In 1 drafted task, even the longest document is more than 25% short of the 100" in generator.card


async def test_an_addition_that_is_out_of_scope_is_not_stored(generator):
    with_a_thin_document(generator, {"title": "Duties", "paragraphs": ["FORBIDDEN"]})

    assert await generator.generate() == []
    assert generator.rejects() == [("task", "draft", "out_of_scope")]
    assert not any(b"FORBIDDEN" in content for content in generator.files().values())


def test_requirements_are_list_items_and_orders():
    text = "It is May.\nUsing the log, prepare a memo. It must be short.\n- Costs. Risks.\n2. Dates"
    assert requirements(text) == 4


@needs_shared
async def test_the_figures_given_for_safepro_are_those_of_its_release(project):
    project.config |= {"mirror": str(SHARED / "mirror"), "mirror_only": True}
    async with open_downloader(project.as_run()) as downloader:
        entries = await read_source("safepro", downloader)

    files = [[(name, pin.size) for name, pin in entry.references.items()] for entry in entries]
    assert depth_of([entry.harmful.text for entry in entries], files) == SAFEPRO
