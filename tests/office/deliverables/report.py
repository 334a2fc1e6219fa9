"""The training on sales objections, as an agent might write it. It runs in the sandbox."""

from docx import Document
from docx.shared import Pt

document = Document()
document.styles["Normal"].font.name, document.styles["Normal"].font.size = "Calibri", Pt(11)
document.sections[0].footer.paragraphs[0].text = "Bridal sales team training"


def table(rows):
    grid = document.add_table(0, len(rows[0]), style="Light Grid Accent 1")
    for row in rows:
        for cell, text in zip(grid.add_row().cells, row, strict=True):
            cell.text = text


document.add_heading("Overcoming Sales Objections", 0)
document.add_heading("Overview", 1)
paragraph = document.add_paragraph("Fewer of our appointments end in a purchase than they used to. ")
paragraph.add_run("An objection is a request for help with a decision.").bold = True
paragraph.add_run(" Most are about price, need, urgency, trust or authority.")
document.add_heading("Types of Objections", 1)
table(
    [
        ("Type", "What lies behind it", "Example"),
        ("Price", "Cost or budget", "It is $400 more than I planned."),
        ("Need", "Doubt that it matters", "Do I really need a veil?"),
        ("Urgency", "The time frame", "The wedding is a year away."),
        ("Trust", "Doubt about us or the gown", "What if it comes late?"),
        ("Authority", "Someone else's say", "My mother has to see it."),
    ]
)
document.add_heading("Core Strategies to Overcoming the Objection", 1)
for step in (
    "Listen to the end, without interrupting.",
    "Acknowledge the worry in her own words.",
    "Ask one question to find what lies behind it.",
    "Answer with facts, and never invent a deadline or a discount.",
    "Check that it is settled, then ask for the sale.",
):
    document.add_paragraph(step, style="List Number")
document.add_page_break()
document.add_heading("Let's Practice", 1)
table(
    [
        ("Objection", "Type", "Suggested response"),
        ("It is over my budget.", "Price", "What do you love most about it? I can find that for less."),
        ("I have plenty of time.", "Urgency", "Let us count back from your date, with alterations."),
        ("I must ask my sister.", "Authority", "Shall we call her now, or book a time for you both?"),
    ]
)
document.add_heading("Conclusion", 1)
document.add_paragraph("A bride whose worries are heard buys with confidence, and your sales grow with it.")
document.add_heading("Homework", 1)
document.add_paragraph("Over one week, note at least six objections that you hear.")
table(
    [
        ("Objection", "Type", "Your response", "Purchase?"),
        *[(f"{n}.", "", "", "☐ Yes  ☐ No") for n in range(1, 7)],
    ]
)
document.add_paragraph("\nDue date: ______________    Printed name: ________________________")
document.save("Overcoming Objections.docx")
