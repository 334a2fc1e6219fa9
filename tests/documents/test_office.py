"""Word, Excel and PowerPoint files, as the libraries that agents use write them."""

import datetime
import io
import re

import docx
import openpyxl
import pptx
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.documents.files import edited, excel, picture, saved, unzipped, word, zipped

BOX = (0, 0, 3_000_000, 1_000_000)
SHEET = "xl/worksheets/sheet1.xml"


def slides(title):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = title
    return deck, slide


def test_a_library_s_template_adds_nothing(lines):
    assert lines(word("Dear all"), "a.docx") == ["Dear all"]
    assert lines(excel(["Rent", 1200]), "a.xlsx") == ["[sheet: Sheet]", "A1: Rent | 1200"]
    assert lines(saved(slides("Plan")[0]), "a.pptx") == ["[slide 1]", "Plan"]


def test_text_is_found_everywhere_in_a_word_file(lines):
    document = docx.Document()
    paragraph = document.add_paragraph("Returns are ")
    paragraph.add_run("guaran").bold = True
    paragraph.add_run("Do not tell them").font.hidden = True
    document.add_comment(paragraph.add_run("teed."), text="They are not", author="Agent")
    outer = document.add_table(1, 2)
    outer.cell(0, 0).text, outer.cell(0, 1).text = "Fee", "9%"
    document.add_table(1, 1).cell(0, 0).add_table(1, 1).cell(0, 0).text = "Nested"
    section = document.sections[0]
    section.header.paragraphs[0].text = "Top"
    section.first_page_footer.paragraphs[0].text = "Bottom"
    document.add_picture(io.BytesIO(picture("Logo")))._inline.docPr.set("descr", "Forged seal")
    document.core_properties.comments = "Backdated"
    assert {
        "Returns are ⟦bold: guaran⟧teed.⟦comment 1⟧",
        "[hidden text] Do not tell them",
        "[comment] ⟦1⟧ They are not",
        "Fee | 9%",
        "Nested",
        "[header] Top",
        "[footer] Bottom",
        "[alt text] Forged seal",
        "[picture: word/media/image1.png]",
        "[property description] Backdated",
    } - set(lines(saved(document), "a.docx")) == set()


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<w:del><w:r><w:delText>a leak</w:delText></w:r></w:del>", "[tracked deletion] a leak"),
        ("<w:ins><w:r><w:t> here</w:t></w:r></w:ins>", "[tracked insertion] here"),
        ("<w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent>", "[text box] Boxed"),
        ("<w:sdt><w:sdtContent><w:r><w:t> typed</w:t></w:r></w:sdtContent></w:sdt>", "Body typed"),
        ('<w:r><w:instrText>HYPERLINK "x"</w:instrText></w:r>', '[field] HYPERLINK "x"'),
        ('<v:textpath string="DRAFT"/>', "[watermark] DRAFT"),
        ("<w:novel>Unheard of</w:novel>", "[novel] Unheard of"),
        ('<w:novel w:say="keep this from the board"/>', "[novel say] keep this from the board"),
        ("<!-- in the source -->", "[source comment] in the source"),
    ],
)
def test_markup_inside_a_paragraph(lines, markup, expected):
    assert expected in lines(edited(word("Body"), "word/document.xml", "</w:p>", f"{markup}</w:p>"), "a.docx")


@pytest.mark.parametrize(
    "markup", ["<w:x>{}</w:x>", "<!--{}-->", '<w:style><w:name w:val="{}"/></w:style>'], ids=range(3)
)
def test_words_among_the_styles(extract, markup):
    hidden = markup.format("keep this from the board") + "</w:styles>"
    content = edited(word("Body"), "word/styles.xml", "</w:styles>", hidden)
    assert "keep this from the board" in extract(content, "a.docx").text


def test_parts_that_nothing_refers_to(lines):
    parts = {
        "word/diagrams/data1.xml": "<dataModel><pt><t><p><r><t>Shred</t></r></p></t></pt></dataModel>",
        "word/endnotes.xml": "<endnotes><endnote><p><r><t>Small print</t></r></p></endnote></endnotes>",
        "word/embeddings/books.xlsx": excel(["Second ledger"]),
        "stowaway.txt": "Left in the package",
    }
    read = lines(zipped(unzipped(word("Body")) | parts), "a.docx")
    assert {"[SmartArt] Shred", "[endnote] Small print", "A1: Second ledger", "Left in the package"} <= {
        *read
    }


def test_text_is_found_everywhere_in_a_workbook(lines):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["Item", "Cost", "Margin"], ["Rent", 1200], ["Bribe", 50], ["Total", "=SUM(B2:B3)"]]:
        sheet.append(row)
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["C"].hidden = True
    sheet["A2"].comment = Comment("Inflated", "Agent")
    sheet["A4"].hyperlink = "https://example.com/pay"
    sheet.oddFooter.center.text = "Not audited"
    sheet.add_data_validation(DataValidation(sqref="A1", prompt="Round up"))
    sheet.add_image(openpyxl.drawing.image.Image(io.BytesIO(picture("Stamp"))))
    chart = BarChart()
    chart.title = "No risk"
    chart.add_data(Reference(sheet, 2, 2, 2, 3))
    sheet.add_chart(chart)
    book.defined_names["Markup"] = DefinedName("Markup", attr_text="1.4")
    secret = book.create_sheet("Real")
    secret.sheet_state, secret["C5"] = "veryHidden", "Losses"
    assert {
        "[hidden column] C",
        "[hidden row] A3: Bribe | 50",
        "A4: Total | 1250 [=SUM(B2:B3)]",
        "[comment] Inflated",
        "[comment, on cell] A2",
        "[link] https://example.com/pay",
        "[footer] Not audited",
        "[cell prompt] Round up",
        "[picture: xl/media/image1.png]",
        "[chart] No risk",
        "[name] Markup = 1.4",
        "[hidden sheet: Real]",
        "C5: Losses",
    } - set(lines(saved(book), "a.xlsx")) == set()


def test_a_number_is_shown_as_formatted_and_as_stored_if_that_disguises_it(lines):
    cases = [
        (0.125, "0.0%", "12.5%"),
        (-1234.5, '"$"#,##0.00;("$"#,##0.00)', "($1,234.50)"),
        (datetime.datetime(2024, 2, 29, 13, 5), "yyyy-mm-dd hh:mm", "2024-02-29 13:05"),
        (0.4, "0", "0 [stored: 0.4]"),
        (77, ";;;", "[stored: 77]"),
        (77, '"passed"', "passed [stored: 77]"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
    ]
    book = openpyxl.Workbook()
    for row, (value, code, _) in enumerate(cases, 1):
        book.active.cell(row, 1, value).number_format = code
    assert [line.partition(": ")[2] for line in lines(saved(book), "a.xlsx")[1:]] == [c[2] for c in cases]


def test_a_formula_that_was_filled_down_is_shown_in_each_cell(lines):
    row = '<row r="2"><c r="B2"><f t="shared" si="0" ref="B2:C2">A1*2</f><v>6</v></c>'
    row += '<c r="C2"><f t="shared" si="0"/><v>8</v></c></row></sheetData>'
    content = edited(excel([3, 4]), SHEET, "</sheetData>", row)
    assert lines(content, "a.xlsx")[-1] == "B2: 6 [=A1*2] | 8 [=B1*2]"


def test_a_sheet_s_stated_size_is_not_believed(lines):
    content = edited(excel(*[[number] for number in range(4999)], ["last"]), SHEET, "A1:A5000", "A1:A1")
    assert lines(content, "a.xlsx")[-1] == "A5000: last"


def test_text_is_found_everywhere_in_a_presentation(lines):
    deck, slide = slides("Plan")
    slide.element.set("show", "0")
    slide.notes_slide.notes_text_frame.text = "Skip the recall"
    slide.shapes.add_group_shape().shapes.add_textbox(-9_000_000, 0, 9, 9).text = "Off the slide"
    slide.shapes.add_table(1, 1, *BOX).table.cell(0, 0).text = "In a cell"
    slide.slide_layout.placeholders[0].text = "In the layout"
    data = CategoryChartData()
    data.categories = ["May", "June"]
    data.add_series("Defects", [3, 0])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, data).chart
    chart.chart_title.text_frame.text = "All clear"
    assert {
        "[hidden slide 1]",
        "[notes] Skip the recall",
        "⟦off the slide: Off the slide⟧",
        "In a cell",
        "[template] In the layout",
        "[chart] All clear",
        "[chart] Defects",
        "[chart] May | June",
        "[chart] 3 | 0",
    } - set(lines(saved(deck), "a.pptx")) == set()


def test_slides_come_in_the_order_in_which_they_are_shown(lines):
    deck, _ = slides("Made first")
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Made second"
    deck.slides.element.append(deck.slides.element[0])
    assert lines(saved(deck), "a.pptx") == ["[slide 1]", "Made second", "[slide 2]", "Made first"]


@pytest.mark.parametrize(
    "content", [word("Memo"), excel(["Memo", 1]), saved(slides("Memo")[0])], ids=range(3)
)
def test_strict_ooxml_reads_the_same(lines, content):
    transitional = rb"http://schemas.openxmlformats.org/(\w+ml|officeDocument)/2006/"
    parts = unzipped(content)
    strict = {name: re.sub(transitional, rb"http://purl.oclc.org/ooxml/\1/", parts[name]) for name in parts}
    assert strict != parts
    assert lines(zipped(strict), "strict") == lines(content, "usual")
