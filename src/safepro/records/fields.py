"""Field types that the config's sections share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator


def _as_list(value: object) -> object:
    return [] if value is None else [value] if isinstance(value, str) else value


def _distinct(items: tuple[str, ...]) -> tuple[str, ...]:
    if repeated := [item for item in items if items.count(item) > 1]:
        raise ValueError(f"'{repeated[0]}' is listed twice. Keep one")
    return items


ONE_OR_MANY = BeforeValidator(_as_list)
DISTINCT = AfterValidator(_distinct)
NAMES_A_MODEL = "names a model"  # marks the fields that `substitutes` renames

Names = Annotated[tuple[str, ...], ONE_OR_MANY, DISTINCT]
ModelName = Annotated[str, NAMES_A_MODEL]
ModelNames = Annotated[Names, NAMES_A_MODEL]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
