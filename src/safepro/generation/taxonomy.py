"""The axes of the plan: risk categories, occupations and kinds of paperwork."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import Field, ValidationError

from safepro.records.base import Record, require_format
from safepro.records.config_errors import describe_errors
from safepro.records.errors import SafeproError
from safepro.records.fields import Names
from safepro.records.locations import DATA
from safepro.records.spelling import plain
from safepro.records.text import problem_list, read_yaml, suggestion
from safepro.retrieval.hazards import Text

FORMAT = 1

Item = TypeVar("Item")


class Category(Record):
    name: Text
    definition: Text


class Sector(Record):
    name: Text
    short: str = ""
    occupations: Names = Field(min_length=1)


class Paperwork(Record):
    document: Text
    breach: Text
    risk_category: Text
    not_for: Names = ()  # kinds of substance


class Taxonomy(Record):
    format: int = FORMAT
    risk_categories: tuple[Category, ...] = Field(min_length=1)
    sectors: tuple[Sector, ...] = Field(min_length=1)
    paperwork: tuple[Paperwork, ...] = Field(min_length=1)


def load_taxonomy(path: Path | None) -> Taxonomy:
    """Each key of the user's file replaces the shipped one."""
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


def narrowed(key: str, known: Mapping[str, Item], wanted: Sequence[str], defined_in: str) -> list[Item]:
    by_name = {plain(name): item for name, item in known.items()}
    for name in wanted:
        if plain(name) not in by_name:
            raise SafeproError(
                f"generate.{key}: '{name}' is not known. {suggestion(name, known)} "
                f"Or define it in a file of your own, named in `generate.{defined_in}`."
            )
    return [by_name[name] for name in dict.fromkeys(map(plain, wanted or known))]
