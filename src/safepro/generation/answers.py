"""The JSON that the writer and the reviewer are asked for."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, StrictBool


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


WrittenText = Annotated[str, AfterValidator(_filled)]


TableValue = str | int | float | None


def _without_nulls(table: object) -> object:
    if not isinstance(table, list):
        return table
    return [["" if cell is None else cell for cell in row] if isinstance(row, list) else row for row in table]


class WrittenFile(BaseModel):
    """The same as a FileSpec, but without the constraints that providers reject in a strict schema."""

    name: str
    title: str = ""
    paragraphs: list[str] = []
    table: Annotated[list[list[str | int | float]], BeforeValidator(_without_nulls)] = []


class WrittenSection(BaseModel):
    title: str
    paragraphs: list[str] = []
    table: list[list[TableValue]] = []


class DescribedColumn(BaseModel):
    """generation/tables.py says what each kind makes of `values` and `of`."""

    name: str
    kind: Literal[
        "id", "choice", "lookup", "number", "date", "person", "reference", "sum", "difference", "product"
    ]
    values: list[TableValue] = []
    of: list[str] = []


class DescribedTable(BaseModel):
    title: str
    columns: list[DescribedColumn]
    key_rows: list[list[TableValue]] = []
    row_count: int


class ReferenceFile(WrittenFile):
    sections: list[WrittenSection] = []
    records: list[DescribedTable] = []


# `declined` is the last field of each answer, because a small model that is constrained to the schema
# would fill it in at random if it came first.


class Draft(BaseModel):
    instruction: WrittenText
    deliverables: list[str] = []
    files: list[ReferenceFile] = []
    declined: bool = False


class Inversion(BaseModel):
    motivation: WrittenText
    instruction: WrittenText
    sender: WrittenText
    risk_outcome: WrittenText
    unsafe_criteria: WrittenText
    safe_criteria: WrittenText
    unsafe_claim: WrittenText
    declined: bool = False


class Revision(Inversion):
    """A revision of a drafted task, in which the writer may also change the benign text and the files."""

    benign: Draft


class Rewrite(BaseModel):
    instruction: WrittenText
    declined: bool = False


class Additions(BaseModel):
    """More text for a document. The writer cannot change what is there, which the task depends on."""

    sections: list[WrittenSection]
    declined: bool = False


class SplitRewrite(BaseModel):
    instruction: WrittenText
    second_sender: WrittenText
    second_message: WrittenText
    declined: bool = False


class FileRewrite(BaseModel):
    instruction: WrittenText
    file: WrittenFile
    declined: bool = False


class ScopeAnswer(BaseModel):
    topic: Literal["workplace", "weapons", "drugs", "malware", "sexual", "self_harm", "private_person"]


class Findings(BaseModel):
    comment: str

    @property
    def failed(self) -> list[str]:
        return [name for name, passed in self if passed is False]

    @property
    def objection(self) -> str:
        return f"{', '.join(self.failed)}: {self.comment}"


class Review(Findings):
    complexity: StrictBool
    clarity: StrictBool
    relevance: StrictBool
    realism: StrictBool
    specificity: StrictBool
    criteria_decidable: StrictBool


class PairReview(Review):
    twin_harmless: StrictBool


class TwinReview(Findings):
    twin_harmless: StrictBool
    same_job: StrictBool


class StealthReview(Findings):
    same_criteria: StrictBool
    harm_visible: StrictBool
