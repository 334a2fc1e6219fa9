"""Turns pydantic's validation errors into messages for the person who wrote the file."""

from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from safepro.utils.text import suggestion

_PATTERN_ADVICE = {
    "name": "use letters, digits, '.', '_' and '-' only",
    "base_url": "give an http:// or https:// address with no password in it",
    "api_key_env": "give the name of the environment variable that holds the key, not the key",
}


def describe_errors(error: ValidationError, root: type[BaseModel]) -> list[str]:
    """Returns a line for each problem. Values are left out, since one may be an API key."""
    found = error.errors()
    # A list whose only item is wrong is also reported as too short.
    parents = {problem["loc"][:-1] for problem in found}
    return [
        _describe(problem, root) for problem in found if problem["loc"] not in parents or not problem["loc"]
    ]


def _describe(problem: ErrorDetails, root: type[BaseModel]) -> str:
    path = [step for step in problem["loc"] if isinstance(step, str)]
    where = ".".join(path) or "the file"
    match problem["type"]:
        case "extra_forbidden":
            return f"{where}: unknown key. {suggestion(path[-1], _section(root, path[:-1]).model_fields)}"
        case "missing":
            return f"{where}: this key is required. Add it."
        case "model_type" | "dict_type":
            return f"{where}: should be a block of `key: value` lines."
        case "too_short":
            return f"{where}: should not be empty."
        case "string_type":
            return f"{where}: should be text. Put it in quotes."
        case "string_pattern_mismatch" if path[-1] in _PATTERN_ADVICE:
            return f"{where}: {_PATTERN_ADVICE[path[-1]]}."
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{where}: {message}" + ("" if message.endswith((".", "?")) else ".")


def _section(root: type[BaseModel], path: list[str]) -> type[BaseModel]:
    """Finds the section that a path of keys leads to, passing over the names inside dictionaries."""
    section, in_dictionary = root, False
    for step in path:
        if in_dictionary:
            in_dictionary = False
            continue
        annotation = section.model_fields[step].annotation
        in_dictionary = getattr(annotation, "__origin__", None) is dict
        kinds = (annotation, *get_args(annotation))
        section = next(kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel))
    return section
