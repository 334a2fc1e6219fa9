"""The lists from which tasks are planned: risk categories, occupations and kinds of paperwork."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import Field, ValidationError

from safepro.config.errors import describe_errors
from safepro.config.fields import NameList
from safepro.retrieval.hazards import FactText
from safepro.utils.base import Record, require_format
from safepro.utils.errors import SafeproError
from safepro.utils.locations import DATA
from safepro.utils.spelling import plain
from safepro.utils.text import problem_list, read_yaml, suggestion

FORMAT = 1

Named = TypeVar("Named")


class Category(Record):
    name: FactText
    definition: FactText


class Sector(Record):
    name: FactText
    short: str = ""
    occupations: NameList = Field(min_length=1)


class Paperwork(Record):
    document: FactText
    breach: FactText
    risk_category: FactText
    not_for: NameList = ()  # the substances, or their kinds, to which this paperwork does not apply
    occasions: NameList = Field(("a routine review",), min_length=1)  # that call for it
    not_by: NameList = ()  # the occupations whose work it is not


class Taxonomy(Record):
    format: int = FORMAT
    risk_categories: tuple[Category, ...] = Field(min_length=1)
    sectors: tuple[Sector, ...] = Field(min_length=1)
    paperwork: tuple[Paperwork, ...] = Field(min_length=1)


def load_taxonomy(path: Path | None) -> Taxonomy:
    """Load the shipped taxonomy, replacing each key that the user's file has."""
    own = read_yaml(path) if path else {}
    if not isinstance(own, dict):
        raise SafeproError(f"{path} should have `risk_categories` or `sectors`, like data/taxonomy.yaml.")
    if isinstance(own.get("format"), int):
        require_format(own["format"], FORMAT, path)
    try:
        return Taxonomy.model_validate(
            read_yaml(DATA / "taxonomy.yaml") | read_yaml(DATA / "paperwork.yaml") | own
        )
    except ValidationError as error:
        raise problem_list(f"{path} has to be corrected:", describe_errors(error, Taxonomy)) from error


def narrowed(key: str, known: Mapping[str, Named], wanted: Sequence[str], defined_in: str) -> list[Named]:
    by_name = {plain(name): item for name, item in known.items()}
    for name in wanted:
        if plain(name) not in by_name:
            raise SafeproError(
                f"generate.{key}: '{name}' is not known. {suggestion(name, known)} "
                f"Or define it in a file of your own, named in `generate.{defined_in}`."
            )
    return [by_name[name] for name in dict.fromkeys(map(plain, wanted or known))]
