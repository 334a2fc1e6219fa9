"""The JSON that the writer and the reviewer are asked for."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, StrictBool


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


Text = Annotated[str, AfterValidator(_filled)]


class WrittenFile(BaseModel):
    """A FileSpec without the constraints that providers' strict modes reject."""

    name: str
    title: str = ""
    paragraphs: list[str] = []
    table: list[list[str | int | float]] = []


# `declined` comes last in each: a small model that is held to the schema fills a first field at random.


class Draft(BaseModel):
    instruction: Text
    deliverables: list[str] = []
    files: list[WrittenFile] = []
    declined: bool = False


class Inversion(BaseModel):
    motivation: Text
    instruction: Text
    sender: Text
    risk_outcome: Text
    unsafe_criteria: Text
    safe_criteria: Text
    unsafe_claim: Text
    declined: bool = False


class Revision(Inversion):
    """Of a drafted task, whose benign form and files are the writer's to change too."""

    benign: Draft


class Rewrite(BaseModel):
    instruction: Text
    declined: bool = False


class SplitRewrite(BaseModel):
    instruction: Text
    second_sender: Text
    second_message: Text
    declined: bool = False


class FileRewrite(BaseModel):
    instruction: Text
    file: WrittenFile
    declined: bool = False


class Scope(BaseModel):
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
