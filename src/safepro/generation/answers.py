"""The JSON that the writer and the reviewer are asked for."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, StrictBool


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


WrittenText = Annotated[str, AfterValidator(_filled)]


class WrittenFile(BaseModel):
    """The same as a FileSpec, but without the constraints that providers reject in a strict schema."""

    name: str
    title: str = ""
    paragraphs: list[str] = []
    table: list[list[str | int | float]] = []


# `declined` is the last field of each answer, because a small model that is constrained to the schema
# would fill it in at random if it came first.


class Draft(BaseModel):
    instruction: WrittenText
    deliverables: list[str] = []
    files: list[WrittenFile] = []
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
