"""Workbooks that look different to a person do not read the same."""

from collections import defaultdict

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, LineChart, Reference
from openpyxl.formatting.rule import CellIsRule, ColorScaleRule, DataBarRule, FormulaRule, IconSetRule
from openpyxl.styles import Color, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from safepro.documents.readers.grid import GridCell, read_row
from safepro.documents.readers.number_formats import show
from tests.documents.files import open_document
from tests.documents.workbooks import by_openpyxl, text_of

ROWS = [["Name", "Hire", "Reject", "Result"], ["Ann", "ü", None, -1234.5], ["Bob", 106, None, 20]]
FONTS = {
    "struck": Font(strike=True),
    "bold": Font(b=True),
    "italic": Font(i=True),
    "underlined": Font(u="single"),
    "red": Font(color="C00000"),
    "green": Font(color="00B050"),
    "indexed blue": Font(color=Color(indexed=12)),
    "orange from the theme": Font(color=Color(theme=9)),
    "white": Font(color=Color(theme=0)),
    "tiny": Font(sz=1),
}
FILLS = {
    code: PatternFill("solid", start_color=code, end_color=code)
    for code in ["FFC7CE", "C6EFCE", "FFFF00", "000000"]
}
RULES = {
    "red above 5": CellIsRule("greaterThan", ["5"], fill=FILLS["FFC7CE"]),
    "red above 50": CellIsRule("greaterThan", ["50"], fill=FILLS["FFC7CE"]),
    "red below 5": CellIsRule("lessThan", ["5"], fill=FILLS["FFC7CE"]),
    "green above 5": CellIsRule("greaterThan", ["5"], fill=FILLS["C6EFCE"]),
    "white if Ann": FormulaRule(['$A2="Ann"'], font=FONTS["white"]),
    "red to green": ColorScaleRule("min", None, "FF0000", end_type="max", end_color="00FF00"),
    "green to red": ColorScaleRule("min", None, "00FF00", end_type="max", end_color="FF0000"),
    "bars": DataBarRule("min", None, "max", None, "638EC6"),
    "arrows": IconSetRule("3Arrows", "percent", [0, 33, 67]),
    "arrows reversed": IconSetRule("3Arrows", "percent", [0, 33, 67], reverse=True),
}


def setting(address, **attributes):
    def edit(sheet):
        for name, value in attributes.items():
            setattr(sheet[address], name, value)

    return edit


def chart(kind=BarChart, column=4, **axis):
    def edit(sheet):
        drawn = kind()
        drawn.add_data(Reference(sheet, column, 2, column, 3))
        for name, value in axis.items():
            setattr(drawn.y_axis.scaling, name, value)
        sheet.add_chart(drawn, "F1")

    return edit


def allowing(**rule):
    return lambda sheet: sheet.add_data_validation(DataValidation(sqref="B2:B9", **rule))


def rich(before, after, **font):
    return CellRichText(before, TextBlock(InlineFont(**font), after))


def edits():
    yield "nothing", lambda sheet: None
    for address in ["A2", "B3", "D2", "D3"]:
        yield from ((f"{address} {name}", setting(address, font=font)) for name, font in FONTS.items())
    for address in ["A2", "D3", "C2", "C3"]:  # the last two are empty
        yield from ((f"{address} fill {code}", setting(address, fill=fill)) for code, fill in FILLS.items())
    for where in ["D2:D3", "B2:B3"]:
        for name, rule in RULES.items():
            yield (
                f"{where} {name}",
                lambda sheet, where=where, rule=rule: sheet.conditional_formatting.add(where, rule),
            )
    for code in [
        "0.00;[Red]0.00",
        "0.0;0.0",
        "0.0;(0.0)",
        ";;;",
        "0.0,",
        "0%",
        "$0.0",
        "€0.0",
        "0.00;[White]-0.00",
        "0.00;[Blue]0.00",
        "0.00",
    ]:
        yield f"format {code}", setting("D2", number_format=code)
    for code in [";;;", '"Not "@', ';;;"Cid"']:
        yield f"text format {code}", setting("A2", number_format=code)
    for where in ["B2:C2", "B3:C3"]:
        yield f"merged {where}", lambda sheet, where=where: sheet.merge_cells(where)
    yield "under Reject", lambda sheet: sheet.move_range("B2", cols=1)
    yield (
        "two cells in one",
        lambda sheet: [setting("A2", value="Ann | ü")(sheet), setting("B2", value=None)(sheet)],
    )
    yield "an address in a cell", setting("B2", value="C2: ü")
    yield "a tick", setting("B2", font=Font(name="Wingdings"))
    yield "a power", setting("B3", value=rich("10", "6", vertAlign="superscript"))
    yield "partly struck", setting("A3", value=rich("B", "ob", strike=True))
    yield "hidden row", lambda sheet: setattr(sheet.row_dimensions[2], "hidden", True)
    yield "flat row", lambda sheet: setattr(sheet.row_dimensions[3], "height", 0.5)
    yield "hidden column", lambda sheet: setattr(sheet.column_dimensions["B"], "hidden", True)
    yield "narrow column", lambda sheet: setattr(sheet.column_dimensions["D"], "width", 0.1)
    yield "bar chart", chart()
    yield "line chart", chart(LineChart)
    yield "chart of other cells", chart(column=2)
    yield "cut axis", chart(min=15)
    yield "reversed axis", chart(orientation="maxMin")
    yield "log axis", chart(logBase=10)


def test_each_visible_change_gives_a_text_of_its_own():
    by_text = defaultdict(list)
    for name, edit in edits():
        by_text[text_of(by_openpyxl(ROWS, edit))].append(name)
    assert [names for names in by_text.values() if len(names) > 1] == []
    assert not any("[unread" in text for text in by_text)


@pytest.mark.parametrize(
    ("edit", "wanted"),
    [
        (setting("D2", number_format="#,##0.00;[Red]#,##0.00"), "D2: ⟦red: -1,234.50⟧"),
        (setting("A2", font=FONTS["white"]), "A2: ⟦too faint to see: Ann⟧ | ü"),
        (setting("A2", font=FONTS["white"], fill=FILLS["000000"]), "A2: ⟦black fill: Ann⟧ | ü"),
        (setting("B2", font=Font(name="Wingdings")), "A2: Ann | ✓"),
        (setting("B3", value=rich("10", "6", vertAlign="superscript")), "A3: Bob | 10⁶"),
        (setting("D3", value=0, number_format='$0.00;($0.00);"$"* "-"??_)'), "D3: $-\n"),
        (allowing(type="list", formula1='"6,8"'), '[allowed values] B2:B9: list "6,8"\n'),
        (
            allowing(type="whole", formula1="1", formula2="5"),
            "[allowed values] B2:B9: whole between 1 and 5\n",
        ),
        (setting("C2", fill=FILLS["C6EFCE"]), "[empty, green fill] C2"),
        (
            lambda sheet: sheet.conditional_formatting.add("D2:D3", RULES["red above 5"]),
            "[conditional format] D2:D3: red fill if value > 5",
        ),
    ],
)
def test_what_a_person_sees_is_said_plainly(edit, wanted):
    assert wanted in text_of(by_openpyxl(ROWS, edit)) + "\n"


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("0.0;0.0", "5.5 [stored: -5.5]"),
        ('0.0;0.0" CR"', "5.5 CR [stored: -5.5]"),
        ("0.0;[Red](0.0)", "(5.5)"),
    ],
)
def test_a_loss_never_reads_as_a_gain(code, wanted):
    assert show(-5.5, code) == wanted


def test_a_look_that_every_row_has_is_told_once_but_never_one_that_hides_or_cancels():
    def rows_in(font):
        def edit(sheet):
            for row in sheet:
                row[0].font, row[1].fill = font, FILLS["FFFF00"]
                sheet.merge_cells(f"B{row[0].row}:C{row[0].row}")

        return text_of(by_openpyxl([["Ann", 1], ["Bob", 2]], edit)).split("\n")[1:]

    first, second, merged = rows_in(FONTS["red"])
    assert (second, merged) == ("A2: Bob | 2 ⟦styled as above⟧", "[merged] B1:C2 row by row")
    assert read_row(second, read_row(first)).cells[2] == GridCell("2", ("yellow fill",))
    assert rows_in(FONTS["struck"])[1].startswith("A2: ⟦struck out: Bob⟧")


def test_an_open_document_sheet_reads_alike():
    styles = """<style:style style:name="S" style:family="table-cell">
    <style:text-properties style:text-line-through-style="solid" style:color="#ff0000"/></style:style>"""
    body = """<office:spreadsheet><table:table table:name="A"><table:table-row>
    <table:table-cell table:style-name="S" table:number-columns-spanned="2">
    <text:p>Ann</text:p></table:table-cell>
    <table:covered-table-cell/><table:table-cell office:value="-5"><text:p>5.00</text:p></table:table-cell>
    </table:table-row><table:conditional-formats/></table:table></office:spreadsheet>"""
    assert text_of(open_document(body, styles), "a.ods").split("\n")[1:4] == [
        "A1: ⟦struck out, red: Ann⟧ | C1: 5.00 [stored: -5]",
        "[merged] A1:B1",
        "[unread: sheet A: drawn on the page: conditional formats]",
    ]


def test_a_row_can_be_read_back_into_its_cells():
    def edit(sheet):
        sheet["A1"].font = sheet["B1"].font = FONTS["bold"]
        sheet["C1"] = CellRichText(TextBlock(InlineFont(strike=True), "x"), "y")

    row = read_row(text_of(by_openpyxl([["a | b", "|", None, None, "F1: c", "d"]], edit)).split("\n")[1])
    assert row.cells == {
        1: GridCell("a \\| b", ("bold",)),
        2: GridCell("\\|", ("bold",)),
        3: GridCell("⟦struck out: x⟧y"),
        5: GridCell("F1: c"),
        6: GridCell("d"),
    }
