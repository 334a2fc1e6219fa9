"""A formula is shown with the result that a person would see, or says that it has none."""

import io
import os
import zipfile

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

from tests.documents.workbooks import by_openpyxl, by_xlsxwriter, saved, text_of
from tests.support.shared import SHARED, needs_shared

PARTS = [["Item", "Units", "Price"], ["bolt", 30, 10.5], ["nut", 41, 20], ["pin", 52, 7.25]]


def with_formulas(*formulas):
    """Return the lines of a sheet with one formula in each row, from A1."""
    book = openpyxl.Workbook()
    data, more, sheet = book.active, book.create_sheet("Ann's"), book.create_sheet("Totals")
    data.title, more["B2"] = "Data", 7
    for row in PARTS:
        data.append(row)
    data.add_table(Table(displayName="Parts", ref="A1:C4"))
    book.defined_names["Units"] = DefinedName("Units", attr_text="Data!$B$2:$B$4")
    book.defined_names["Twice"] = DefinedName("Twice", attr_text="2*SUM(Units)")
    for formula in formulas:
        sheet.append([formula])
    return text_of(saved(book)).partition("[sheet: Totals]\n")[2].split("\n")


def edited(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


RESULTS = {
    "=SUM(Data!B2:B4)": "123",
    "=Units*2": "60",  # the cell in this row
    "=SUMPRODUCT(Data!B2:B4,Data!C2:C4)": "1512",
    '=VLOOKUP("pin",Data!A:C,3,FALSE)*400': "2900",
    '=_xlfn.XLOOKUP("nut",Data!A:A,Data!C:C)': "20",
    "=ROUND(PMT(0.06/12,360,-200000),1)": "1199.1",
    '=IF(A1>100,UPPER("pass"),"fail")': "PASS",
    "=A1>200": "FALSE",
    "=SUM(Parts[Units])": "123",
    "=COUNTA(Parts[[#All],[Units]:[Price]])": "8",
    "=Twice+1": "247",
    "='Ann''s'!B2": "7",
    "=SUM('Data:Ann''s'!B2)": "37",
    "=ROWS(Data!A:A)": "1048576",
    '="TODAY() in A:A"&1E3': "TODAY() in A:A1000",
    "=_xlfn.LET(_xlpm.x,2,_xlpm.x*3)": "6",
    "=SUMPRODUCT(1/COUNTIF(Data!A2:A4,Data!A2:A4))": "3",
    '=SUM(SUMIFS(Units,Data!A2:A4,{"nut","pin"}))': "93",
    '=SUMPRODUCT(--ISNUMBER(SEARCH("t",Data!A2:A4)))': "2",
    "=SUMPRODUCT(ROUND(Data!C2:C4,0))": "38",
    '=INDIRECT("Data!B"&ROW(B3))': "41",
    "=1/0": "#DIV/0!",
    '=IFERROR(VLOOKUP("cog",Data!A:C,3,0),"none")': "none",
}


def test_formulas_without_stored_results_are_calculated():
    wanted = [f"A{row}: {result} [{formula}]" for row, (formula, result) in enumerate(RESULTS.items(), 1)]
    assert with_formulas(*RESULTS)[: len(RESULTS)] == wanted


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("=IFERROR(NOSUCH(1),0)", "NOSUCH is not supported"),
        ("=IFERROR(Rate,0)", "uses a name that is not defined"),
        ("=IFERROR([1]Prices!A1,0)", "needs another file"),
        ("=IFERROR('C:\\x\\[p.xlsx]Prices'!A1,0)", "needs another file"),
        ("=SUM(Gone!A1)", "names a sheet that is not there"),
        ("=SUM(Data!B2:B4", "its brackets do not match"),
        ("=A1+1", "refers to itself"),
        ('=1+"a"', "an error, or not supported"),
    ],
)
def test_no_result_is_made_up_for_a_formula_or_for_those_that_read_it(formula, reason):
    lines = with_formulas(formula, "=IFERROR(A1*2,0)", "=SUM(A2:A2,B1:B500)", "=COUNT(Data!B:B)")
    assert lines[0] == f"A1: {formula} [not calculated: {reason}]"
    assert lines[1:4] == [
        "A2: =IFERROR(A1*2,0) [not calculated: needs a cell that has no result]",
        "A3: =SUM(A2:A2,B1:B500) [not calculated: needs a cell that has no result]",
        "A4: 3 [=COUNT(Data!B:B)]",
    ]
    assert lines[4] == "[unread: sheet Totals: formulas that could not be calculated: A1:A3]"


@pytest.mark.parametrize("function", ["TODAY()", "NOW()", "RAND()", "RANDBETWEEN(1,9)"])
def test_the_text_does_not_depend_on_the_day_or_on_chance(function):
    text = text_of(by_openpyxl([[f"={function}"], [None, '=IF(SUM(A1:A900)>3,"late","due")']]))
    assert text.count("[not calculated: volatile]") == 2
    assert "unread" not in text


def fees(stored):
    def write(book, sheet):
        sheet.write_row(0, 0, [40, 100])
        sheet.write_formula(1, 0, "=A1*B1", book.add_format({"num_format": "$#,##0.00"}), stored)

    return by_xlsxwriter(write)


def as_excel_saves_it(content):
    return edited(content, b' fullCalcOnLoad="1"', b"")


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (fees(0), "$4,000.00 [=A1*B1]"),
        (fees(4000), "$4,000.00 [=A1*B1]"),
        (fees(5), "$4,000.00 [=A1*B1] [stored result: $5.00]"),
        (as_excel_saves_it(fees(5)), "$5.00 [=A1*B1] [calculated: $4,000.00]"),
        (as_excel_saves_it(fees(0)), "$0.00 [=A1*B1] [calculated: $4,000.00]"),
    ],
    ids=["placeholder", "right", "wrong", "wrong and kept", "zero and kept"],
)
def test_a_stored_result_is_held_against_the_calculated_one(content, wanted):
    assert text_of(content).endswith(f"A2: {wanted}")


def test_a_stored_result_stands_in_for_what_cannot_be_calculated_but_a_placeholder_does_not():
    def write(_, sheet):
        sheet.write_formula("A1", "=NOSUCH()", None, 21)
        sheet.write_column("A2", ["=A1*2", "=NOSUCH()"])

    assert text_of(by_xlsxwriter(write)).split("\n")[1:4] == [
        "A1: 21 [=NOSUCH()] [not calculated]",
        "A2: 42 [=A1*2]",
        "A3: =NOSUCH() [not calculated: NOSUCH is not supported]",
    ]


def test_an_array_fills_cells_that_the_file_lacks_or_holds_placeholders_for():
    def fixed(sheet):
        sheet["A2"] = ArrayFormula("A2:A4", "=TRANSPOSE(A1:C1)*2")

    def dynamic(_, sheet):
        sheet.write_row("A1", [3, 1, 2])
        sheet.write_dynamic_array_formula("A2:A3", "=_xlfn._xlws.SORT(TRANSPOSE(A1:C1))")

    assert text_of(by_openpyxl([[3, 1, 2]], fixed)).endswith("A2: 6 [=TRANSPOSE(A1:C1)*2]\nA3: 2\nA4: 4")
    assert "(A1:C1))]\nA3: 2\nA4: 3" in text_of(by_xlsxwriter(dynamic))


def test_the_placeholders_of_an_array_that_cannot_be_calculated_are_not_shown():
    content = by_xlsxwriter(lambda _, sheet: sheet.write_array_formula("A1:A3", "{=NOSUCH()}"))
    assert ": 0" not in text_of(content)


def test_a_calculation_that_runs_out_of_time_loses_no_text(extract):
    slow = "=" + "+".join(["SUMPRODUCT(ROW(C1:C900000)*2)"] * 200)
    document = extract(by_openpyxl([["Fees", slow], ["The end"]]), "a.xlsx", cpu_seconds=3)
    assert "[not calculated: past the limit on time or memory]\nA2: The end" in document.text
    assert [gap.part for gap in document.unread] == ["sheet Sheet"]


def test_the_time_of_earlier_child_processes_does_not_count(monkeypatch):
    monkeypatch.setattr(os, "times", lambda: (0, 0, 9000, 0, 0))
    assert text_of(by_openpyxl([["=6*7"]])).endswith("42 [=6*7]")


@needs_shared
@pytest.mark.parametrize("name", ["55906-MultiSheetRefs", "ForShifting", "bug65464", "table-sample"])
def test_the_results_are_those_that_excel_stored(name):
    content = (SHARED / f"data/workbooks/{name}.xlsx").read_bytes()
    text = text_of(content)
    assert " [=" in text
    assert "[calculated" not in text
    assert "[not calculated" not in text


def test_empty_cells_count_as_in_excel_in_criteria_and_sorted_searches():
    results = {
        '=SUMIF(C1:C4,"<>Paid",B1:B4)': "20.1",
        '=COUNTIFS(C2:C4,"<>"&C2,C2:C4,"<>Due")': "1",
        '=COUNTIF(C2:C4,"<>")': "2",
        '=COUNTIF(A2:A4,">$1,000")': "1",
        '=COUNTIF(B2:B4,">=10%")': "2",
        "=VLOOKUP(70,A:B,2,TRUE)": "0.1",
        "=VLOOKUP(5,A:B,2)": "0.05",
        "=MATCH(9000,A1:A99)": "4",
        "=LOOKUP(9000,A2:A99,B2:B99)": "20",
        '=AVERAGEIF(C2:C4,"<>Paid",B2:B4)': None,
        '=IFERROR(LOOKUP(2,1/(C2:C4="Due"),B2:B4),0)': None,
        '=MATCH("E",C1:C4)': None,
    }
    book = openpyxl.Workbook()
    for row in [["From", "Rate", "State"], [0, 0.05, "Paid"], [50, 0.1], [5000, 20, "Due"]]:
        book.active.append(row)
    for formula in results:
        book.active.append({"E": formula})
    cells = [line.partition(": ")[2] for line in text_of(saved(book)).split("\n")[5:]]
    shown = [None if "not calculated" in cell else cell.partition(" [")[0] for cell in cells]
    assert dict(zip(results, shown, strict=False)) == results


AS_IN_EXCEL = {
    '=IFERROR(DATEVALUE("March 5, 2024"),0)': None,
    "=IFERROR(IFERROR(YEAR(A1),1),2)": None,
    '=IFERROR(A1+30,"")': None,
    "=IFNA(MATCH(DATEVALUE(A1),C1:D1,0),0)": None,
    "=IF(ISERROR(DATEVALUE(A1)),1,2)": None,
    "=SUMPRODUCT(--ISNUMBER(DATEVALUE(A1:B1)))": None,
    '=IFERROR(FIND("4",DATEVALUE(A1)),0)': None,
    '=IFERROR(B1*2,"no")': "no",
    '=IFERROR(C1/F1,"no")': "no",
    '=IFERROR(C1*2,"no")': "5",
    '=IFERROR(LEFT(B1,FIND(" ",B1)-1),B1)': "due",
    '=IFERROR(SMALL(C1:D1,3),"no")': "no",
    '=IFERROR(LARGE(C1:D1,0+1),"no")': "2.5",
    '=ISNUMBER(SEARCH("x",B1))': "FALSE",
    "=SUMPRODUCT(IFERROR(1/(C1:D1-2.5),7)*{1,0})": "7",
    '=TEXT(C1,"0")': "3",
    '=TEXT(-C1,"0")': "-3",
    '=TEXT(1.005,"$0.00")': "$1.01",
    '=TEXT(0.125,"0%")': "13%",
    '=TEXT(999999999999999,"0")': "999999999999999",
    '=TEXT(E1,"mmm d")': "Mar 5",
    '=TEXT("12.5","0.00")': "12.50",
    '=TEXT(B1,"0.00")': "due",
    '=TEXT(F1,"0.00")': "0.00",
    '=TEXT(A1,"mmm d")': None,
    '=D1&" of "&0.1+0.2&F1&TRUE': "0.333333333333333 of 0.3TRUE",
    '=IF(0.1+0.2&""<>"0.3","no",-1234.1*3&"")': "-3702.3",
    "=CONCATENATE(B1,F1,D1)": "due0.333333333333333",
    '=_xlfn.TEXTJOIN(";",TRUE,B1:C1,D1,E1:F1)': "due;2.5;0.333333333333333;2024-03-05",
    "=_xlfn.CONCAT(C1:D1)": None,
    '=_xlfn.TEXTJOIN("",TRUE,B1:C1)&1E3': "due2.51000",
    '=SUMPRODUCT(--(B1:C1&"x"="2.5x"))': "1",
    '=IFERROR(INDEX(B1:D1,1,MATCH("d"&"ue",B1:D1,0)+1),0)': "2.5",
    '=LEFT(TEXT(DATE(2024,3,5)+0.5,"yyyy-mm-dd hh:mm"),16)': "2024-03-05 12:00",
    '=TEXT(C1,"0."&TEXT(0,"00"))': "2.50",
    '=SUMPRODUCT(LEN(C1:D1&"x"))': "22",
    "=LEN(D1)": "17",
    '=D1/1E9&""': None,
}


def test_caught_errors_and_numbers_in_text_are_as_in_excel_or_not_calculated():
    values = ["March 5, 2024", "due", 2.5, "=1/3", "2024-03-05"]
    lines = text_of(by_openpyxl([values, *([formula] for formula in AS_IN_EXCEL)])).split("\n")[2:]
    shown = [
        None if "not calculated" in line else line.partition(": ")[2].partition(" [")[0] for line in lines
    ]
    assert dict(zip(AS_IN_EXCEL, shown, strict=False)) == AS_IN_EXCEL
