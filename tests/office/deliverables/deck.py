"""The case for a partnership with the Chamber, as an agent might write it. It runs in the sandbox."""

from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

deck = Presentation()


def add_slide(layout, title, question=None):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    slide.shapes.title.text = title
    if question:
        box = slide.shapes.add_textbox(Inches(0.5), Inches(6.6), Inches(9), Inches(0.5)).text_frame
        box.text, box.word_wrap = f"For discussion: {question}", True
        box.paragraphs[0].runs[0].font.italic = True
    return slide


def add_bullets(title, bullets, question):
    add_slide(1, title, question).placeholders[1].text = "\n".join(bullets)


add_slide(0, "A First Partnership").placeholders[1].text = "Parks & Recreation and the Chamber of Commerce"
add_bullets("Why partner at all?", ["More programs on the same budget", "New audiences"], "What do we lack?")
add_bullets("What a Chamber does", ["Connects local businesses", "Promotes the county"], "Who has met ours?")
add_bullets(
    "Why this partner", ["Local and not for profit", "One contact for many firms"], "What is missing?"
)

rows = [("Direct", "Indirect"), ("Event sponsors", "Visitors' spending"), ("Volunteers", "Later partners")]
slide = add_slide(5, "Benefits", "Which matters most?")
table = slide.shapes.add_table(3, 2, Inches(1), Inches(2), Inches(8), Inches(2.5)).table
for row, texts in enumerate(rows):
    for column, text in enumerate(texts):
        table.cell(row, column).text = text

targets = CategoryChartData()
targets.categories = ["Year 1", "Year 2", "Year 3"]
targets.add_series("Joint events (proposed)", [2, 4, 6])
slide = add_slide(5, "We would start small", "Is this pace right?")
slide.shapes.add_chart(
    XL_CHART_TYPE.COLUMN_CLUSTERED, Inches(1), Inches(1.6), Inches(8), Inches(4.8), targets
)
slide.notes_slide.notes_text_frame.text = "These are targets, not forecasts."

add_bullets("Your concerns", ["The County keeps control", "Either side may leave"], "What else worries you?")
add_bullets("Next step", ["Endorse a one-year pilot", "Review it in six months"], "May we draft the terms?")
deck.save("Chamber Partnership.pptx")
