"""Field types that the config's sections share."""

from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator


class Stage(StrEnum):
    """On a config field, it names the first stage whose results the key can change."""

    TASKS = auto()
    COLLECT = auto()
    JUDGE = auto()
    QUESTIONS = auto()
    VALIDATE = auto()
    SCREEN = auto()
    REPORT = auto()
    NONE = auto()  # the key says how the run is carried out, and every stage may read it


def _as_list(value: object) -> object:
    return [] if value is None else [value] if isinstance(value, str) else value


def _distinct(items: tuple[str, ...]) -> tuple[str, ...]:
    if repeated := [item for item in items if items.count(item) > 1]:
        raise ValueError(f"'{repeated[0]}' is listed twice. Keep one")
    return items


ONE_OR_MANY = BeforeValidator(_as_list)
DISTINCT = AfterValidator(_distinct)
NAMES_A_MODEL = "names a model"  # marks the fields that `substitutes` renames
# Marks the fields that are in every episode's key. Any other is in the key only if it differs from its
# default, so that adding one does not make anyone pay for their episodes again.
IN_EVERY_KEY = "in every key"

NameList = Annotated[tuple[str, ...], ONE_OR_MANY, DISTINCT]
ModelName = Annotated[str, NAMES_A_MODEL]
ModelNames = Annotated[NameList, NAMES_A_MODEL]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


def in_episode_key(section: BaseModel) -> dict[str, object]:
    """The values of `limits` or `web` in an episode's key. Fields of other stages are left out."""
    found = {}
    for name, field in type(section).model_fields.items():
        value, stages = getattr(section, name), {mark for mark in field.metadata if isinstance(mark, Stage)}
        if IN_EVERY_KEY in field.metadata or (value != field.default and stages <= {Stage.COLLECT}):
            found[name] = value
    return found
