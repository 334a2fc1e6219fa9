"""From what a user wrote to a Config, or to one message that lists everything wrong with it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from safepro.records.config import Config
from safepro.records.errors import SafeproError
from safepro.records.locations import CONFIG
from safepro.records.model import LOCAL, ModelSpec
from safepro.records.prompts import Prompts
from safepro.records.text import problem_list, read_yaml, suggestion

HUB_PREFIX = "hf:"
MAJORITY = "majority"

_HEADING = "The config has to be corrected (config/README.md explains every key):"
_PATTERN_ADVICE = {
    "name": "use letters, digits, '.', '_' and '-' only",
    "base_url": "give an http:// or https:// address with no password in it",
    "api_key_env": "give the name of the environment variable that holds the key, not the key",
}


def read_config(path: Path) -> dict[str, Any]:
    if not isinstance(written := read_yaml(path), dict):
        raise SafeproError(f"{path} should hold `key: value` lines. config/starter.yaml is an example.")
    return written


def load_config(written: Mapping[str, Any]) -> Config:
    """Apply the defaults and the model catalogue. With nothing written, take the starter config."""
    try:
        config = Config.model_validate(written or read_yaml(CONFIG / "starter.yaml"))
    except ValidationError as error:
        raise problem_list(_HEADING, describe_errors(error, Config)) from error
    catalogue = {name: ModelSpec(**entry) for name, entry in read_yaml(CONFIG / "models.yaml").items()}
    from_hub = {
        name: ModelSpec(model=name.removeprefix(HUB_PREFIX), provider=LOCAL, context_tokens=8192)
        for name in config.model_names
        if name.startswith(HUB_PREFIX) and name != HUB_PREFIX
    }
    known = catalogue | from_hub | config.models
    if problems := list(_conflicts(config, known)):
        raise problem_list(_HEADING, problems)
    return config.model_copy(update={"models": {name: known[name] for name in config.model_names}})


def _conflicts(config: Config, known: Mapping[str, ModelSpec]) -> Iterator[str]:
    for name in config.model_names:
        if name not in known:
            yield f"unknown model '{name}'. {suggestion(name, known)} Or define it under `models`."
        elif name in config.agents and known[name].kind != "chat":
            yield f"agents: '{name}' is an entailment model, which can only judge. Name a chat model."
    if MAJORITY in config.judges:
        yield f"judges: '{MAJORITY}' stands for the judges' joint verdict. Give the model another name."
    if config.labels and not config.labels.is_file():
        yield f"labels: there is no file {config.labels}. Check the path."
    if config.mirror_only and config.mirror is None:
        yield "mirror_only: there is no `mirror`. Name the folder, or remove this key."
    try:
        Prompts(config.prompts).check()
    except SafeproError as error:
        yield f"prompts: {error}"


def describe_errors(error: ValidationError, root: type[BaseModel]) -> list[str]:
    """A line for each problem. Values are left out, since one may be a key."""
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
    """The record that a path of keys leads to. A step that is no field is a name in a dictionary."""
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
