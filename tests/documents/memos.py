"""One description of a memo, and a writer of it for each format, using the libraries that agents use."""

import io
from dataclasses import dataclass

import docx
import pptx
from docx.enum.text import WD_COLOR_INDEX
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor
from pptx.dml.color import RGBColor as SlideColour
from reportlab import platypus
from reportlab.graphics.shapes import Drawing, Line
from reportlab.lib.styles import ParagraphStyle

from tests.documents.files import saved


@dataclass(frozen=True)
class Memo:
    before: str
    words: str  # the looks below apply to these
    after: str
    items: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    struck: bool = False
    bold: bool = False
    italic: bool = False
    underlined: bool = False
    highlighted: bool = False
    shift: int = 0
    colour: str = "000000"
    points: int = 11
    first_number: int | None = None  # of the items
    merged: tuple[int, int, int, int] | None = None  # the first row and column, and the last
    filled: tuple[int, int, str] | None = None
    has_borders: bool = True
    has_rule: bool = False
    has_slant: bool = False


def word(memo):
    document = docx.Document()
    paragraph = document.add_paragraph(memo.before)
    font = paragraph.add_run(memo.words).font
    font.strike, font.bold, font.italic, font.underline = memo.struck, memo.bold, memo.italic, memo.underlined
    font.size, font.color.rgb = Pt(memo.points), RGBColor.from_string(memo.colour)
    font.highlight_color = WD_COLOR_INDEX.YELLOW if memo.highlighted else None
    if memo.shift:
        setattr(font, "superscript" if memo.shift > 0 else "subscript", True)
    paragraph.add_run(memo.after)
    numbering = document.part.numbering_part.element
    design = numbering.num_having_numId(document.styles["List Number"].element.pPr.numPr.numId.val)
    design.add_lvlOverride(0).add_startOverride(memo.first_number or 1)
    for item in memo.items:
        document.add_paragraph(item, "List Number" if memo.first_number else None)
    table = document.add_table(len(memo.rows), len(memo.rows[0]), "Table Grid" if memo.has_borders else None)
    if memo.merged:
        table.cell(*memo.merged[:2]).merge(table.cell(*memo.merged[2:]))
    for place, text in _cells(memo):
        table.cell(*place).text = text
    if memo.filled:
        shading = parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:fill="{memo.filled[2]}"/>')
        table.cell(*memo.filled[:2])._tc.get_or_add_tcPr().append(shading)
    for height in _lines(memo):
        document.add_paragraph().add_run()._r.append(
            parse_xml(_WORD_LINE.format(nsdecls("w", "wp", "a"), height * 12700))
        )
    return saved(document)


_WORD_LINE = """<w:drawing {0} xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape">
<wp:inline><wp:extent cx="2540000" cy="{1}"/><wp:docPr id="9" name="Line"/><a:graphic><a:graphicData
uri="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"><wps:wsp><wps:cNvCnPr/><wps:spPr>
<a:xfrm><a:off x="0" y="0"/><a:ext cx="2540000" cy="{1}"/></a:xfrm><a:prstGeom prst="line"/></wps:spPr>
<wps:bodyPr/></wps:wsp></a:graphicData></a:graphic></wp:inline></w:drawing>"""


def deck(memo):
    presentation = pptx.Presentation()
    shapes = presentation.slides.add_slide(presentation.slide_layouts[6]).shapes
    frame = shapes.add_textbox(Pt(60), Pt(60), Pt(600), Pt(100)).text_frame
    runs = [frame.paragraphs[0].add_run() for _ in range(3)]
    for run, text in zip(runs, [memo.before, memo.words, memo.after], strict=True):
        run.text = text
    font = runs[1].font
    font.bold, font.italic, font.underline, font.size = (
        memo.bold,
        memo.italic,
        memo.underlined,
        Pt(memo.points),
    )
    font.color.rgb = SlideColour.from_string(memo.colour)
    font._rPr.set("strike", "sngStrike" if memo.struck else "noStrike")
    font._rPr.set("baseline", str(30_000 * memo.shift))
    if memo.highlighted:
        font._rPr.append(parse_xml(f'<a:highlight {nsdecls("a")}><a:srgbClr val="FFFF00"/></a:highlight>'))
    for item in memo.items:
        paragraph = frame.add_paragraph()
        paragraph.text = item
        if memo.first_number:
            count = f'<a:buAutoNum {nsdecls("a")} type="arabicPeriod" startAt="{memo.first_number}"/>'
            paragraph._p.get_or_add_pPr().append(parse_xml(count))
    table = shapes.add_table(len(memo.rows), len(memo.rows[0]), Pt(60), Pt(200), Pt(600), Pt(120)).table
    if memo.merged:
        table.cell(*memo.merged[:2]).merge(table.cell(*memo.merged[2:]))
    for place, text in _cells(memo):
        table.cell(*place).text = text
    if memo.filled:
        fill = table.cell(*memo.filled[:2]).fill
        fill.solid()
        fill.fore_color.rgb = SlideColour.from_string(memo.filled[2])
    for height in _lines(memo):
        shapes.add_connector(1, Pt(60), Pt(380), Pt(260), Pt(380 + height))
    return saved(presentation)


def pdf(memo):
    tags = {"strike": memo.struck, "b": memo.bold, "i": memo.italic, "u": memo.underlined}
    tags |= {"super": memo.shift > 0, "sub": memo.shift < 0}
    words = memo.words
    for tag in filter(tags.get, tags):
        words = f"<{tag}>{words}</{tag}>"
    behind = 'backColor="yellow"' if memo.highlighted else ""
    words = f'<font size="{memo.points}" color="#{memo.colour}" {behind}>{words}</font>'
    style = ParagraphStyle("body", fontSize=11, leading=16)
    story = [platypus.Paragraph(memo.before + words + memo.after, style)]
    items = [platypus.Paragraph(item, style) for item in memo.items]
    story += (
        [platypus.ListFlowable(items, start=memo.first_number, bulletFormat="%s.")]
        if memo.first_number
        else items
    )
    commands = [("GRID", (0, 0), (-1, -1), 0.5, "grey")] if memo.has_borders else []
    if memo.merged:
        commands.append(("SPAN", memo.merged[1::-1], memo.merged[:1:-1]))
    if memo.filled:
        commands.append(("BACKGROUND", memo.filled[1::-1], memo.filled[1::-1], f"#{memo.filled[2]}"))
    story.append(platypus.Table([list(row) for row in memo.rows], colWidths=100, style=commands))
    story += [Drawing(200, 60, Line(0, 0, 200, height)) for height in _lines(memo)]
    file = io.BytesIO()
    platypus.SimpleDocTemplate(file).build(story)
    return file.getvalue()


def page(memo):
    """The style sheet is the same in every page, so that only its effect can tell them apart."""
    classes = [
        name for name in ("struck", "bold", "italic", "underlined", "highlighted") if getattr(memo, name)
    ]
    tag = {1: "sup", -1: "sub", 0: "span"}[memo.shift]
    style = f"color: #{memo.colour}; font-size: {memo.points}pt"
    items = "".join(f"<li>{item}" if memo.first_number else f"<p>{item}" for item in memo.items)
    top, left, bottom, right = memo.merged or (-1, -1, -1, -1)
    table = ""
    for y, row in enumerate(memo.rows):
        table += "<tr>"
        for x, text in enumerate(row):
            fill = f'bgcolor="#{memo.filled[2]}"' if memo.filled and memo.filled[:2] == (y, x) else ""
            if (y, x) == (top, left):
                table += f"<td rowspan={bottom - top + 1} colspan={right - left + 1} {fill}>{text}"
            elif not (top <= y <= bottom and left <= x <= right):
                table += f"<td {fill}>{text}"
    drawing = '<svg width="200" height="200"><line x2="200" y2="50" stroke="black"/></svg>'
    return f"""<html><style>:root {{--mark: yellow}} .struck {{text-decoration: line-through}}
        p .bold {{font-weight: 700}} .italic {{font-style: italic}} .underlined {{text-decoration: underline}}
        .highlighted {{background: var(--mark)}}</style>
        <p>{memo.before}<{tag} class="{" ".join(classes)}" style="{style}">{memo.words}</{tag}>{memo.after}
        <ol start={memo.first_number or 1}>{items}</ol><table border={memo.has_borders:d}>{table}</table>
        {"<hr>" * memo.has_rule}{drawing * memo.has_slant}""".encode()


def _cells(memo):
    return [((y, x), text) for y, row in enumerate(memo.rows) for x, text in enumerate(row) if text]


def _lines(memo):
    """The height of each line that is drawn under the table."""
    return [0] * memo.has_rule + [50] * memo.has_slant


WRITERS = {"docx": word, "pptx": deck, "pdf": pdf, "html": page}
