"""Finds the model names and the paths in a config, in whichever section they are."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from safepro.config.fields import NAMES_A_MODEL

Section = TypeVar("Section", bound=BaseModel)


def with_model_names(section: Section, change: Callable[[str], str]) -> Section:
    return _changed(section, lambda value, is_model: change(value) if is_model and value else value)


def with_paths(section: Section, change: Callable[[Path], Path]) -> Section:
    return _changed(section, lambda value, _: change(value) if isinstance(value, Path) else value)


def model_names_in(section: BaseModel | None) -> list[str]:
    found: dict[str, str] = {}
    if section is not None:
        with_model_names(section, lambda name: found.setdefault(name, name))
    return list(found)


def paths_in(section: BaseModel | None) -> list[Path]:
    found: dict[Path, Path] = {}
    if section is not None:
        with_paths(section, lambda path: found.setdefault(path, path))
    return list(found)


def _changed(section: Section, change: Callable[[Any, bool], Any]) -> Section:
    def visit(value: Any, is_model: bool) -> Any:
        if isinstance(value, BaseModel):
            return _changed(value, change)
        if isinstance(value, dict):
            return {key: visit(item, is_model) for key, item in value.items()}
        if isinstance(value, tuple | list):
            items = [visit(item, is_model) for item in value]
            return type(value)(dict.fromkeys(items) if is_model else items)  # a substitute may be listed too
        return change(value, is_model)

    fields = type(section).model_fields
    visited = {name: visit(value, _names_a_model(fields[name])) for name, value in section}
    changes = {name: value for name, value in visited.items() if value != getattr(section, name)}
    return section.model_copy(update=changes)


def _names_a_model(field: FieldInfo) -> bool:
    inner = [kind for kind in get_args(field.annotation) if get_origin(kind) is Annotated]
    return NAMES_A_MODEL in field.metadata or any(NAMES_A_MODEL in get_args(kind) for kind in inner)
