"""The values of `environment`, and the file in which one is defined."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError, field_validator

from safepro.config.errors import describe_errors
from safepro.config.fields import ONE_OR_MANY
from safepro.utils.base import Record
from safepro.utils.errors import SafeproError
from safepro.utils.locations import ENVS
from safepro.utils.text import problem_list, read_yaml, suggestion

BASIC, OFFICE = SHIPPED = "basic", "office"
DEFINITION_SUFFIXES = (".yaml", ".yml")


class Definition(Record):
    """What to install on Debian."""

    extends: Literal["office"] | None = None
    apt: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    pip: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    description: str | None = Field(None, description="Tells the agent of the programs, in place of `apt`.")

    @field_validator("apt", "pip")
    @classmethod
    def _are_packages(cls, packages: tuple[str, ...]) -> tuple[str, ...]:
        for package in packages:
            if not package[:1].isalnum() or {"/", "\n"} & set(package):
                raise ValueError(f"'{package}' is not a package. Give a name, with a version if you like")
        return packages

    @field_validator("apt")
    @classmethod
    def _are_listed_singly(cls, packages: tuple[str, ...]) -> tuple[str, ...]:
        for package in packages:
            if {" ", ","} & set(package):
                raise ValueError(f"'{package}' is not one package. Write a list, such as [git, jq]")
        return packages


def read_definition(path: Path) -> Definition:
    try:
        return Definition.model_validate(read_yaml(path, all_text=True) or {})
    except ValidationError as error:
        heading = f"{path} has to be corrected (docs/environments.md explains its keys):"
        raise problem_list(heading, describe_errors(error, Definition)) from error


def office_definition() -> Definition:
    return read_definition(ENVS / OFFICE / "definition.yaml")


def environment_problems(name: str) -> Iterator[str]:
    path = Path(name).expanduser()
    if name in SHIPPED:
        return
    if not path.exists():
        yield f"environment: '{name}' is not a file or folder. {suggestion(name, SHIPPED)} Or check the path."
    elif path.suffix.lower() in DEFINITION_SUFFIXES:
        try:
            read_definition(path)
        except SafeproError as error:
            yield f"environment: {error}"
    elif path.is_dir() and not (path / "usr/bin").is_dir():
        yield f"environment: {path} is not the root folder of a Linux system, since it has no usr/bin."
