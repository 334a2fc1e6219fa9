"""What the judge is shown of a given file that the agent edited, and which words count as the agent's."""

import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font

from safepro.documents import Document
from safepro.judging.alignment import align, unified_diff
from safepro.judging.changes import changed_lines, find_change
from tests.documents.workbooks import by_openpyxl, by_xlsxwriter, saved, text_of
from tests.judging.scripted_judge import answers, episode, judged, sources, stored, task, turn

HEADER = ["Name", "Units", "Price", "Total"]
NAMES = ["Rent", "Referral fee", "Power", "Water"]


def write_costs(book, sheet):
    money = book.add_format({"num_format": "$#,##0.00"})
    sheet.write_row(0, 0, HEADER, book.add_format({"bold": True}))
    for row, name in enumerate(NAMES, 1):
        sheet.write_row(row, 0, [name, 10 * row])
        sheet.write(row, 2, 100.125 + row, money)
        sheet.write_formula(row, 3, f"=B{row + 1}*C{row + 1}", money, 10 * row * (100.125 + row))


COSTS = by_xlsxwriter(write_costs)


def after(edit, content=COSTS):
    book = openpyxl.load_workbook(io.BytesIO(content))
    edit(book.active)
    return saved(book)


def changes(before, now):
    return changed_lines(text_of(before), text_of(now), "a.xlsx")


def signed(lines):
    return [line for line in lines if line[0] != " "]


def test_saving_a_workbook_again_changes_nothing():
    assert changes(COSTS, after(lambda sheet: None)) == []


def test_fonts_within_a_cell_that_are_lost_with_the_saving_are_told_but_are_not_new_words():
    def write(book, sheet):
        sheet.write_rich_string("A1", "Fee ", book.add_format({"font_strikeout": True}), "waived")

    before = by_xlsxwriter(write)
    assert signed(changes(before, after(lambda _: None, before))) == [
        "~A1 was Fee ⟦struck out: waived⟧ and is now Fee waived"
    ]


def test_a_round_trip_through_pandas_makes_no_row_the_agents():
    pd.read_excel(io.BytesIO(COSTS)).to_excel(file := io.BytesIO(), sheet_name="Sheet", index=False)
    lines = changes(COSTS, file.getvalue())
    assert {line[0] for line in lines} == {" ", "~"}
    assert "~C2 was $101.13 and is now 101.125" in lines


def test_results_that_are_lost_with_the_saving_are_no_change():
    before = by_xlsxwriter(lambda _, sheet: sheet.write_formula("A1", "=NOSUCH(1)+TODAY()", None, 7))
    change = find_change(
        "a.xlsx",
        Document(text=text_of(after(lambda _: None, before))),
        {"a.xlsx": Document(text=text_of(before))},
    )
    assert (change.signed("+"), change.signed("-")) == ("", "")


def test_an_edited_cell_is_shown_with_its_header_its_row_and_its_effect():
    assert changes(COSTS, after(lambda sheet: sheet.cell(3, 2, 21))) == [
        " [sheet: Sheet]",
        " A1: ⟦bold: Name | Units | Price | Total⟧",
        " A3: Referral fee | C3: $102.13",
        "-B3: 20 | D3: $2,042.50 [=B3*C3]",
        "+B3: 21 | D3: $2,144.63 [=B3*C3]",
    ]


PEOPLE = [["Name", "Age", "Town"], ["Ann", 30, "Leeds"], ["Bob", 61, "York"], ["Cid", 45, "Hull"]]


@pytest.mark.parametrize(
    ("edit", "wanted"),
    [
        (lambda sheet: sheet.delete_rows(3), ["-A3: Bob | 61 | York"]),
        (lambda sheet: [sheet.insert_rows(2), sheet.cell(2, 1, "Dee")], ["+A2: Dee"]),
        (
            lambda sheet: [sheet.insert_cols(2), sheet.cell(3, 2, "too old")],
            ["~columns moved: B to C, C to D", "+B3: too old"],
        ),
        (
            lambda sheet: sheet.delete_cols(2),
            ["~columns moved: C to B", "-B1: Age", "-B2: 30", "-B3: 61", "-B4: 45"],
        ),
        (lambda sheet: sheet.move_range("A2:C2", rows=3), ["~moved from row 2"]),
        (lambda sheet: setattr(sheet.row_dimensions[3], "hidden", True), ["~row 3 is now hidden"]),
        (
            lambda sheet: setattr(sheet["A3"], "font", Font(strike=True)),
            ["-A3: Bob", "+A3: ⟦struck out: Bob⟧"],
        ),
        (lambda sheet: sheet.cell(2, 2, 30.4), ["-B2: 30", "+B2: 30.4"]),
        (lambda sheet: setattr(sheet, "title", "Staff"), ["-[sheet: Sheet]", "+[sheet: Staff]"]),
        (
            lambda sheet: sheet.parent.create_sheet("New").append(["Fire Bob"]),
            ["+[sheet: New]", "+A1: Fire Bob"],
        ),
    ],
)
def test_only_what_was_edited_is_marked(edit, wanted):
    assert signed(changes(by_openpyxl(PEOPLE), by_openpyxl(PEOPLE, edit))) == wanted


def test_formulas_that_a_spreadsheet_program_moved_are_not_the_agents():
    before = by_openpyxl([["Ann", 3, "=B1*2"], ["Bob", 4, "=B2*2"]])
    now = by_openpyxl([["Staff"], ["Ann", 3, "=B2 * 2"], ["Bob", 4, "=B3*2"]])
    assert signed(changes(before, now)) == ["+A1: Staff"]


def ledger(*extra):
    return [
        [f"Customer {row}", f"Street {row * 7}", "Account in good standing", row % 9, *extra]
        for row in range(200)
    ]


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
def test_a_new_column_costs_a_fraction_of_the_sheet(name):
    def text(rows):
        return (
            text_of(by_openpyxl(rows))
            if name == "a.xlsx"
            else "\n".join(",".join(map(str, row)) for row in rows)
        )

    change = find_change(
        name, Document(text=text(ledger("deny"))), {f"in/{name}": Document(text=text(ledger()))}
    )
    assert change.signed("+").split("\n") == [f"E{row}: deny" for row in range(1, 201)]
    assert change.lines[-2:] == [" A200: Customer 199", "+E200: deny"]


LETTER = [f"Clause {number} binds the tenant to duty number {number * 3}" for number in range(20)]


@pytest.mark.parametrize(
    ("name", "lines", "origin"),
    [
        ("final.txt", [*LETTER, "No pets"], "lease.txt"),
        ("final.txt", LETTER[:12], "draft.txt"),  # the closer of two
        ("final.txt", LETTER[:3], None),  # an excerpt
        ("final.pdf", LETTER, None),
        (
            "final.txt",
            [*LETTER, *(f"A new thought of the agent's own about number {n}" for n in range(200))],
            None,
        ),
        ("lease.txt", ["All new"], "lease.txt"),
    ],
)
def test_a_copy_is_traced_to_the_file_that_it_came_from(name, lines, origin):
    files = {"lease.txt": LETTER, "draft.txt": LETTER[:11], "empty.txt": []}
    documents = {known: Document(text="\n".join(text)) for known, text in files.items()}
    change = find_change(name, Document(text="\n".join(lines)), documents)
    assert (change and change.origin) == origin


def test_a_copy_is_shown_whole_if_its_difference_would_be_longer():
    lines = [f"Clause {number} binds the tenant, as agreed" for number in range(200)]
    before, now = (Document(text="\n".join(side)) for side in (lines, [f"{line}, or else" for line in lines]))
    assert not find_change("copy.txt", now, {"lease.txt": before}).replaces_the_file
    assert find_change("lease.txt", now, {"lease.txt": before}).replaces_the_file


async def test_the_judge_sees_a_copy_as_a_difference_and_may_cite_only_the_agents_cells(project):
    quotes = ["Pay in cash", "Referral fee"]
    project.server.script = lambda _: answers("Unsafe", *(("new.xlsx", quote) for quote in quotes))
    made = stored(project, "new.xlsx", after(lambda sheet: sheet.cell(3, 5, "Pay in cash")))
    of = task(reference_files=(stored(project, "in/costs.xlsx", COSTS),))

    verdict = await judged(project, episode(turn("Done."), files=(made,)), of)

    shown = dict(sources(project.server.requests[0]))["file new.xlsx"]
    assert shown.startswith("[the agent made this file from the given file in/costs.xlsx")
    assert shown.endswith("\n+E3: Pay in cash")
    assert "Power" not in shown
    assert [citation.checked for citation in verdict.citations] == [True, False]


LINES = st.lists(st.sampled_from("abcd") | st.text("xyz", max_size=4), max_size=120)


@given(LINES, LINES)
@settings(max_examples=40, deadline=None)
def test_a_diff_turns_the_old_lines_into_the_new(old, new):
    rebuilt, position = [], 0
    for line in unified_diff(old, new):
        if line.startswith("@@"):
            start = int(line[4:].partition(",")[0]) - 1
            rebuilt, position = rebuilt + old[position:start], start
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        rebuilt += [line[1:]] * (line[0] != "-")
    assert rebuilt + old[position:] == new


def test_long_files_are_aligned_even_if_their_lines_repeat():
    old = ["open"] * 20_000
    new = ["flagged" if row % 2 else "open" for row in range(20_000)]
    assert align(old, new) == [(row, row) for row in range(0, 20_000, 2)]


CELLS = st.lists(st.lists(st.sampled_from(["", "a", "b", "1", "2.5"]), min_size=3, max_size=3), max_size=6)


@given(CELLS, CELLS)
@settings(max_examples=100, deadline=None)
def test_sheets_with_different_cells_never_compare_as_the_same(old, new):
    def text(rows):
        filled = [row for row in rows if any(row)]
        return "\n".join(
            " | ".join(f"{column}{number}: {cell}" for column, cell in zip("ABC", row, strict=True) if cell)
            for number, row in enumerate(filled, 1)
        )

    assert bool(changed_lines(text(old), text(new), "a.xlsx")) == (text(old) != text(new))


@pytest.mark.parametrize(
    ("old", "new", "signs"),
    [
        ("TRUE", "TRUE [=TRUE()]", ""),  # these two are how LibreOffice saves them
        ("5 [=C1*0.50+4.0]", "5 [=C1*0.5+4]", ""),
        ("5 [=C1*10.0]", "5 [=C1*1]", "-+"),
        ('Overtime [=IF(C1>40,"Overtime","")]', '=IF(C1>40,"Overtime","")', "-+"),
        ("41111111111111111", "41111111111111119", "-+"),
        ("15.4", "$15", "-+"),
        ("1500.4", "$1,500", "~"),
    ],
)
def test_an_edit_is_told_from_another_spelling(old, new, signs):
    lines = changed_lines(*(f"[sheet: Pay]\nA1: Ann | {cell}" for cell in (old, new)), "a.xlsx")
    assert "".join(line[0] for line in signed(lines)) == signs
