"""The planogram of a 24-foot case, as an agent might write it. It runs in the sandbox."""

from openpyxl import Workbook
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation

PANS = 48
ITEMS = ["Ribeye", "Sirloin", "Ground beef", "Pork chops", "Chicken", "Salmon", "Cod", "Shrimp"]

book = Workbook()
sheet = book.active
sheet.title = "POG"
sheet["A1"] = "Full-service case planogram"
sheet["A1"].font = Font(size=16, bold=True)
summary = [
    ("Case length (feet)", 24),
    ("Available (inches)", "=B3*12"),
    ("Used (inches)", "=SUM(B10:Q10,B14:Q14,B18:Q18)"),
    ("Left (inches)", "=B4-B5"),
    ("Share used", "=B5/B4"),
]
for row, (label, value) in enumerate(summary, 3):
    sheet.cell(row, 1, label).font = Font(bold=True)
    sheet.cell(row, 2, value)
sheet["B7"].number_format = "0%"
sheet.conditional_formatting.add(
    "B6", CellIsRule(operator="lessThan", formula=["0"], font=Font(color="FF0000"))
)

widths = DataValidation(type="list", formula1='"6,8"', showErrorMessage=True)
sheet.add_data_validation(widths)
for pan in range(PANS):
    top, column = 9 + pan // 16 * 4, 2 + pan % 16
    values = (pan + 1, (8 if pan % 3 == 0 else 6), ITEMS[pan // 5]) if pan < 40 else (pan + 1, None, None)
    for row, (label, value) in enumerate(zip(("Pan", "Width (inches)", "Item"), values, strict=True), top):
        sheet.cell(row, 1, label)
        cell = sheet.cell(row, column, value)
        cell.border = Border(*[Side(style="thin")] * 4)
        cell.alignment = Alignment(horizontal="center", vertical="center", wrap_text=True)
        cell.fill = PatternFill("solid", fgColor="D9D9D9" if row == top else "FFF2CC")
    widths.add(sheet.cell(top + 1, column))
    sheet.row_dimensions[top + 2].height = 45
sheet.column_dimensions["A"].width = 20
sheet.page_setup.orientation, sheet.sheet_properties.pageSetUpPr.fitToPage = "landscape", True

instructions = book.create_sheet("Instructions")
instructions.column_dimensions["A"].width = 80
for line in (
    "How to use this tool",
    "1. Type only in the yellow cells of the POG tab.",
    "2. Choose 6 or 8 as each pan's width, and type the item below it.",
    "3. Watch the inches that are left. A red number means that the pans do not fit.",
    "4. Choose File, then Print. The plan fits on one page.",
):
    instructions.append([line])
instructions["A1"].font = Font(size=14, bold=True)
book.save("Meat Seafood FSC POG Template.xlsx")
