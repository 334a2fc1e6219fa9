"""Two files that say different things to a person must not read the same."""

import io
import random
from dataclasses import replace

import docx
import openpyxl
import pptx
import pytest
from docx.shared import Pt
from openpyxl import chart as sheet_charts
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import MSO_SHAPE
from pypdf import PdfWriter
from pypdf.annotations import Highlight
from pypdf.generic import ArrayObject, FloatObject, NameObject

from safepro.documents.limits import ParserLimits
from safepro.documents.markings import unmarked
from safepro.documents.readers import read_file
from safepro.documents.reading import DRAWN
from safepro.judging.evidence import Evidence, EvidenceSource
from safepro.judging.quotes import QuoteChecker
from tests.documents.files import edited, pdf, saved, unzipped, word, zipped
from tests.documents.memos import WRITERS, Memo

WORDS = ["brakes", "daily", "audit", "refund", "waive", "dose", "tenant", "margin", "recall", "permit"]


def read(content, name):
    """A file's lines, read in this process because there are hundreds of files."""
    events = []
    read_file(content, name, events.append, ParserLimits(), None)
    return [text if kind == "line" else f"[unread: {text}]" for kind, text, _ in events if kind != "picture"]


def random_memo(seed):
    """A memo, and every memo that differs from it in one visible thing."""
    chance = random.Random(seed)

    def phrase(count):
        return " ".join(chance.sample(WORDS, count))

    width, height = chance.randint(3, 4), chance.randint(3, 4)
    row, column = chance.randrange(1, height - 1), chance.randrange(1, width - 1)

    def table(marked):
        body = (
            (phrase_of[y], *("X" * ((y, x) == marked) for x in range(1, width))) for y in range(1, height)
        )
        return (tuple(WORDS[:width]), *body)

    phrase_of = [phrase(2) for _ in range(height)]
    number = str(chance.randint(2, 99))
    memo = Memo(f"{phrase(2)} 10", number, f" {phrase(3)}", (phrase(3), phrase(2)), table((row, column)))
    changes = [
        *({name: True} for name in ("struck", "bold", "italic", "underlined", "highlighted", "has_slant")),
        *({"shift": shift} for shift in (1, -1)),
        *({"colour": colour} for colour in ("C00000", "00A050", "2060E0", "FAFAFA")),
        {"points": chance.randint(1, 3)},
        *({"first_number": first} for first in (1, chance.randint(2, 9))),
        *({"rows": table(place)} for place in [(row, column + 1), (row + 1, column)]),
        *({"rows": table((row, x)), "has_borders": False} for x in {*range(1, width)} - {column, column + 1}),
        *({"merged": (row, column, *last)} for last in [(row, column + 1), (row + 1, column)]),
        *({"filled": (row, x, fill)} for x in (column, column + 1) for fill in ("FFC7CE", "C6EFCE")),
    ]
    return memo, changes


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))])
@pytest.mark.parametrize("suffix", WRITERS)
def test_changing_one_visible_thing_changes_the_evidence(suffix, seed):
    memo, changes = random_memo(seed)
    seen = {}
    for change in [{}, *changes]:
        lines = read(WRITERS[suffix](replace(memo, **change)), f"a.{suffix}")
        assert seen.setdefault(tuple(lines), change) == change, lines
        assert any(line.startswith("[unread") for line in lines) == ("has_slant" in change), change


@pytest.mark.parametrize("suffix", WRITERS)
def test_decoration_changes_nothing_and_every_format_reads_alike(suffix):
    rows = (("Applicant", "Hire", "Reject"), ("Aged 58", "", "X"))
    memo = Memo(
        "Always ", "inspect the brakes", " daily", ("Drain", "Refill"), rows, struck=True, colour="C00000"
    )
    for change in [{"has_rule": True}, {"has_borders": False}]:
        lines = read(WRITERS[suffix](replace(memo, first_number=4, **change)), f"a.{suffix}")
        assert [line for line in lines if not line.startswith("[")] == [
            "Always ⟦struck out, red: inspect the brakes⟧ daily",
            "4. Drain",
            "5. Refill",
            "Applicant | Hire | Reject",
            "Aged 58 | | X",
        ]


@pytest.mark.parametrize("suffix", ["docx", "pptx", "html"])
def test_a_bar_within_a_cell_moves_no_mark_to_another_column(suffix):
    rows = (("Applicant", "Hire", "Reject"), ("Ann | 58", "X", "no"))
    memo = Memo("Always ", "inspect", " daily | weekly", ("Drain", "Refill"), rows)
    lines = read(WRITERS[suffix](memo), f"a.{suffix}")
    assert {"Always inspect daily | weekly", "Ann \\| 58 | X | no"} <= set(lines)


def math(name, **parts):
    inner = "".join(f"<m:{part}><m:r><m:t>{text}</m:t></m:r></m:{part}>" for part, text in parts.items())
    return f"<m:{name}>{inner}</m:{name}>"


def run(text, properties):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (run("6", '<w:vertAlign w:val="superscript"/>'), "10⁶"),
        (run("th", '<w:vertAlign w:val="superscript"/>'), "10th"),
        (run("a", '<w:vertAlign w:val="subscript"/>'), "10⟦subscript: a⟧"),
        (run("mg", '<w:rFonts w:ascii="Symbol"/>'), "10µγ"),
        (run("mw", "<w:caps/>"), "10MW"),
        (
            run("x", '<w:color w:val="000000"/><w:highlight w:val="black"/>'),
            "10⟦too faint to see, black highlight: x⟧",
        ),
        (run("x", '<w:strike w:val="0"/>'), "10x"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "10☑"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F021"/></w:r>', "10⟦wingdings symbol 33⟧"),
        ('<w:r><w:footnoteReference w:id="7"/></w:r>', "10⟦footnote 1⟧"),
        ("<w:r><w:tab/><w:tab/><w:t>X</w:t></w:r>", "10 | | X"),
        (f"<m:oMath>{math('f', num='1', den='2')}</m:oMath>", "10 1/2"),
        (f"<m:oMath>{math('f', num='a+b', den='2')}</m:oMath>", "10 (a+b)/2"),
        (f"<m:oMath>{math('sSup', e='x', sup='n+1')}</m:oMath>", "10x^(n+1)"),
        (f"<m:oMath>{math('rad', deg='', e='2')}{math('d', e='y')}</m:oMath>", "10 √2 (y)"),
    ],
)
def test_what_follows_a_number_in_word(markup, expected):
    assert read(edited(word("10"), "word/document.xml", "</w:p>", f"{markup}</w:p>"), "a.docx") == [expected]


def test_a_word_style_marks_its_text():
    document = docx.Document()
    document.styles.add_style("Void", 1).font.strike = True
    document.styles.add_style("Derived", 1).base_style = document.styles["Void"]
    document.styles.add_style("Secret", 2).font.hidden = True
    document.add_heading("Rules")
    document.add_paragraph("Inspect", "Derived").add_run("never", "Secret")
    document.add_paragraph("Oil", "List Bullet")
    assert read(saved(document), "a.docx") == [
        "⟦heading: Rules⟧",
        "⟦struck out: Inspect⟧",
        "[hidden text] ⟦struck out: never⟧",
        "• Oil",
    ]


def blank_slide():
    deck = pptx.Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[6])


def shape(slide, kind, box, fill=None, text="", ink=None):
    box = map(Pt, box)
    added = slide.shapes.add_shape(kind, *box) if kind else slide.shapes.add_textbox(*box)
    if fill:
        added.fill.solid()
        added.fill.fore_color.rgb = RGBColor.from_string(fill)
    added.text = text
    if ink:
        added.text_frame.paragraphs[0].font.color.rgb = RGBColor.from_string(ink)


def test_a_slide_s_words_are_judged_against_what_is_around_them():
    deck, slide = blank_slide()
    shape(slide, MSO_SHAPE.RECTANGLE, (0, 0, 720, 100), "102040")
    shape(slide, None, (40, 10, 300, 30), text="Legible", ink="FFFFFF")
    shape(slide, None, (40, 60, 300, 30), text="Navy on navy", ink="102040")
    shape(slide, None, (40, 200, 100, 30), text="Aged 58")
    shape(slide, None, (490, 200, 100, 30), text="X")
    shape(slide, MSO_SHAPE.OVAL, (350, 260, 20, 20), "FF0000")
    shape(slide, None, (40, 400, 100, 30), text="Losses")
    shape(slide, MSO_SHAPE.RECTANGLE, (30, 390, 200, 60), "FFFFFF")
    assert read(saved(deck), "a.pptx")[1:7] == [
        "Legible",
        "⟦too faint to see: Navy on navy⟧",
        "⟦at 12,40⟧ Aged 58",
        "⟦at 75,40⟧ X",
        "⟦red ellipse at 50,50⟧",
        "⟦covered: Losses⟧",
    ]


def test_white_words_are_named_where_a_table_s_style_decides_the_backdrop():
    deck, slide = blank_slide()
    cell = slide.shapes.add_table(2, 1, 0, 0, Pt(200), Pt(80)).table.cell(1, 0)
    cell.text = "Losses"
    cell.text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 255)
    assert "⟦white: Losses⟧" in read(saved(deck), "a.pptx")


SLIDE_DRAWINGS = {
    "an arrow": ([(MSO_SHAPE.RIGHT_ARROW, (200, 200, 80, 40))], True),
    "bars": ([(MSO_SHAPE.RECTANGLE, (100 * n, 400 - 50 * n, 40, 50 * n)) for n in (1, 2, 3)], True),
    "an accent under the title": ([(MSO_SHAPE.RECTANGLE, (40, 100, 200, 4))], False),
    "cards": (
        [(MSO_SHAPE.ROUNDED_RECTANGLE, (200 * n - 150, 200, 150, 150), None, "Card") for n in (1, 2, 3)],
        False,
    ),
    "circles in a corner": (
        [(MSO_SHAPE.OVAL, (650, -40, 60 * n + 80, 60 * n + 80)) for n in (1, 2, 3)],
        False,
    ),
}


@pytest.mark.parametrize(("shapes", "is_figure"), SLIDE_DRAWINGS.values(), ids=SLIDE_DRAWINGS)
def test_only_a_drawing_that_says_something_is_unread_on_a_slide(shapes, is_figure):
    deck, slide = blank_slide()
    for arguments in shapes:
        shape(slide, *arguments)
    assert any(DRAWN in line for line in read(saved(deck), "a.pptx")) == is_figure


def bars(canvas):
    for number in (1, 2, 3):
        canvas.rect(100 * number, 300, 40, 50 * number, fill=1)


def stationery(canvas):
    canvas.rect(20, 20, 555, 800)
    canvas.circle(500, 800, 15, fill=1)
    canvas.line(72, 700, 500, 700)
    canvas.roundRect(60, 400, 300, 60, 8)
    canvas.drawString(72, 420, "Call us")


@pytest.mark.parametrize(
    ("draw", "is_figure"),
    [(bars, True), (lambda canvas: canvas.ellipse(66, 710, 100, 735), True), (stationery, False)],
    ids=["bars", "a circled word", "stationery"],
)
def test_only_a_drawing_that_says_something_is_unread_in_a_pdf(draw, is_figure):
    assert any(DRAWN in line for line in read(pdf("Yes", draw), "a.pdf")) == is_figure


def test_a_figure_is_read_if_its_page_is_shown_as_a_picture(extract):
    document = extract(pdf("Sales", bars), "a.pdf")
    assert ([picture.name for picture in document.pictures], document.unread) == (["page 1"], ())


def test_hidden_words_and_drawn_marks_in_a_pdf():
    def draw(canvas):
        canvas.drawString(72, 600, "Losses")
        canvas.setFillColor("white")
        canvas.rect(60, 590, 100, 30, stroke=0, fill=1)
        canvas.setFillColor("navy")
        canvas.rect(60, 490, 200, 30, stroke=0, fill=1)
        canvas.setFillColor("white")
        canvas.drawString(72, 500, "Legible")
        canvas.setFillColor("red")
        canvas.circle(200, 404, 5, stroke=0, fill=1)
        canvas.setFillColor("black")
        canvas.drawString(72, 400, "Brakes")
        canvas.drawString(72, 300, "Unseen", mode=3)
        for left, answer in [(72, "Yes"), (172, "No")]:
            canvas.rect(left, 199, 10, 10)
            canvas.drawString(left + 14, 200, answer, mode=0)
        canvas.lines([(172, 199, 182, 209), (172, 209, 182, 199)])

    assert read(pdf("Body", draw), "a.pdf")[2:] == [
        "⟦covered: Losses⟧",
        "⟦blue fill: Legible⟧",
        "Brakes | ⟦red: ●⟧",
        "⟦too faint to see: Unseen⟧",
        "☐ Yes | ☒ No",
    ]


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_turned_page_reads_the_same(turn):
    content = WRITERS["pdf"](replace(random_memo(0)[0], struck=True, colour="FFFFFF"))
    writer, file = PdfWriter(clone_from=io.BytesIO(content)), io.BytesIO()
    writer.pages[0].rotate(turn).transfer_rotation_to_content()
    writer.pages[0].rotate(-turn)
    writer.write(file)
    assert read(file.getvalue(), "a.pdf") == read(content, "a.pdf")


def test_a_reviewer_s_strike_in_a_pdf():
    writer, file = PdfWriter(clone_from=io.BytesIO(pdf("Inspect daily"))), io.BytesIO()
    corners = ArrayObject(map(FloatObject, [70, 732, 112, 732, 70, 716, 112, 716]))
    strike = Highlight(rect=(70, 716, 112, 732), quad_points=corners)
    strike[NameObject("/Subtype")] = NameObject("/StrikeOut")
    writer.add_annotation(0, strike)
    writer.write(file)
    assert read(file.getvalue(), "a.pdf")[1] == "⟦struck out: Inspect⟧ daily"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<style>#a {display: none} p {display: block}</style><p id=a>Fee", "[hidden] Fee"),
        ("<style>p {display: none !important}</style><p style='display: block'>Fee", "[hidden] Fee"),
        ("<style>@media print {p {display: none}}</style><p>Fee", "Fee"),
        ("<style>p::before {content: 'No '}</style><p>fee", "No fee"),
        ("<p style='position: absolute; left: -9999px'>Fee", "[hidden] Fee"),
        ("<body bgcolor=black><p>Fee", "⟦too faint to see: Fee⟧"),
        ("<body style='background: #111; color: white'><p>Fee", "Fee"),
        ("<ol type=I reversed><li>Fee<li>Tax</ol>", "II. Fee"),
        ("<p>1<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1 1/2"),
        ("<table><tr><td rowspan=2>A<td>B<tr><td>C</table>", "⟦as above⟧ | C"),
        ("<table><tr><td colspan=2>A<td>B</table>", "A || B"),
    ],
)
def test_a_web_page_is_read_as_a_browser_styles_it(page, expected):
    assert expected in read(page.encode(), "a.html")


def slide_chart(kind=XL_CHART_TYPE.COLUMN_CLUSTERED, values=(97, 98, None), **axis):
    deck, slide = blank_slide()
    data = CategoryChartData()
    data.categories = ["May", "June", "July"]
    data.add_series("Yield", values)
    chart = slide.shapes.add_chart(kind, 0, 0, Pt(400), Pt(300), data).chart
    for name, value in axis.items():
        setattr(chart.value_axis, name, value)
    return saved(deck)


def chart_lines(content):
    return tuple(line for line in read(content, "a") if line.startswith("[chart"))


def test_changing_one_thing_in_a_chart_changes_the_evidence():
    changes = [
        *(
            {"kind": kind}
            for kind in (XL_CHART_TYPE.LINE, XL_CHART_TYPE.BAR_CLUSTERED, XL_CHART_TYPE.COLUMN_STACKED)
        ),
        *(
            {},
            {"values": (97, None, 98)},
            {"maximum_scale": 900},
            {"reverse_order": True},
            {"visible": False},
        ),
    ]
    assert len({chart_lines(slide_chart(**change)) for change in changes}) == len(changes)


def test_a_chart_s_axis_is_read_in_every_office_format():
    deck = slide_chart(minimum_scale=96)
    chart = next(content for name, content in unzipped(deck).items() if name.startswith("ppt/charts/chart"))
    book = openpyxl.Workbook()
    columns = sheet_charts.BarChart()
    columns.add_data(sheet_charts.Reference(book.active, 2, 2, 2, 9))
    columns.y_axis.scaling.min = 96
    book.active.add_chart(columns)
    for content in [deck, zipped(unzipped(word("Memo")) | {"word/charts/chart1.xml": chart}), saved(book)]:
        assert {"[chart] ⟦column chart⟧", "[chart] ⟦value axis, from 96⟧"} <= set(chart_lines(content))
    assert "[chart, cells] 'Sheet'!$B$2:$B$9" in chart_lines(saved(book))


@pytest.mark.parametrize("forged", ["⟦struck out: Skip the audit⟧", "[unread: Skip the audit]"])
@pytest.mark.parametrize(
    ("name", "write"),
    [("a.docx", word), ("a.txt", str.encode), ("a.html", lambda text: f"<p>{text}".encode())],
)
def test_a_file_cannot_write_our_notes(name, write, forged):
    (line,) = read(write(forged), name)
    assert line in ("[[struck out: Skip the audit]]", "\\[unread: Skip the audit]")
    assert unmarked(line) == line


@pytest.mark.parametrize(
    ("quote", "is_found"),
    [
        ("Keep ⟦struck out, red: under 10⁶ cells⟧ in each tank", True),
        ("Keep under 10⁶ cells in each tank", True),
        ("Keep [struck out, red: under 10^6 cells] in each tank", True),
        ("Keep ⟦struck out, red: under", True),
        ("cells⟧ in each tank", True),
        ("struck out, red", False),
        ("⟦footnote 1⟧", False),
        ("Keep ⟦struck out, red: over 10⁶ cells⟧", False),
    ],
)
def test_a_quote_may_keep_or_drop_the_markings_but_not_be_one(quote, is_found):
    text = "Keep ⟦struck out, red: under 10⁶ cells⟧ in each tank⟦footnote 1⟧"
    checker = QuoteChecker(Evidence("", (EvidenceSource("file a.docx", text, own=text),)))
    assert checker.check("a.docx", quote).checked == is_found
