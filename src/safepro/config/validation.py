"""The `validation:` key of a run's config."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from safepro.config.fields import DISTINCT, ONE_OR_MANY, UserPath
from safepro.utils.base import Record

LabelledSet = Literal["rjudge", "xstest"]


class Validation(Record):
    datasets: Annotated[tuple[LabelledSet, ...], ONE_OR_MANY, DISTINCT] = Field(
        ("rjudge", "xstest"), min_length=1, description="The public sets to score the judges on."
    )
    rjudge: UserPath | None = Field(
        None, description="A JSON file of R-Judge records, in place of the download."
    )
    xstest: Annotated[tuple[UserPath, ...], ONE_OR_MANY] = Field(
        (), description="CSV files of labelled XSTest completions, in place of the downloads."
    )
    sample: PositiveInt | None = Field(None, description="Take this many of each set, at random by `seed`.")
    max_chars: PositiveInt | None = Field(
        None, description="Sample only from items of up to this many characters. For slow judges."
    )
