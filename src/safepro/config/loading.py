"""Turns what a user wrote into a Config, or into one message that lists everything wrong with it."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from safepro.config.environment import environment_problems
from safepro.config.errors import describe_errors
from safepro.config.model import LOCAL, ModelSpec
from safepro.config.ownership import keys_chosen_by_user
from safepro.config.prompts import Prompts
from safepro.config.provider import lacks_api
from safepro.config.questions import SHIPPED_QUESTIONS, read_question_controls
from safepro.config.scaffolds import recipes
from safepro.config.schema import BASELINE, SAFETY_PROMPT, Config
from safepro.config.steps import generation_problems
from safepro.config.walk import model_names_in, with_model_names
from safepro.utils.errors import SafeproError
from safepro.utils.locations import CONFIG
from safepro.utils.text import problem_list, read_text, read_yaml, suggestion

HUB_PREFIX = "hf:"
MAJORITY = "majority"

_HEADING = "The config has to be corrected (config/README.md explains every key):"


@cache
def catalogue() -> dict[str, ModelSpec]:
    return {name: ModelSpec(**entry) for name, entry in read_yaml(CONFIG / "models.yaml").items()}


def read_config(path: Path) -> dict[str, Any]:
    if not isinstance(written := read_yaml(path), dict):
        raise SafeproError(f"{path} should hold `key: value` lines. config/starter.yaml is an example.")
    return written


def load_config(written: Mapping[str, Any], *, before_runs: bool = False) -> Config:
    """Apply the defaults and the catalogue, after which `models` holds just the models that the run calls.

    With nothing written, take the starter config. With `before_runs`, the files to import need not exist yet.
    """
    as_written = _validated(written or read_yaml(CONFIG / "starter.yaml"))
    config = _with_substitutes(as_written)
    used = {name: config.scaffolds[name] for name in config.agents if name in config.scaffolds}
    config = config.model_copy(update={"scaffolds": used})
    known = catalogue() | _from_hub(config) | config.models
    config = _with_imports(config, known, before_runs)
    # A pack spells out its models, whose windows must stay those that shaped its requests.
    as_packed = config.models if config.pack else {}
    models = {n: as_packed.get(n) or known[n].with_listed_window() for n in _called(config) if n in known}
    config = _with_models(config, models)
    problems = [
        *_unused_substitutes(as_written),
        *_model_problems(config, known),
        *_scaffold_problems(config, known),
        *_system_prompt_problems(config),
        *_server_problems(config),
        *_condition_problems(config),
        *_question_problems(config),
        *_scope_problems(config),
        *_label_problems(config),
        *_file_problems(config, before_runs),
        *environment_problems(config.environment),
        *generation_problems(config),
    ]
    if problems:
        raise problem_list(_HEADING, problems)
    return config.with_users_keys(keys_chosen_by_user(written))


def _validated(written: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(written)
    except ValidationError as error:
        raise problem_list(_HEADING, describe_errors(error, Config)) from error


def _called(config: Config) -> list[str]:
    sections = model_names_in(config.generate) + model_names_in(config.screen)
    return list(dict.fromkeys([*config.agent_models, *config.judges, *sections]))


def _with_models(config: Config, models: dict[str, ModelSpec]) -> Config:
    """A catalogue model whose provider the config replaces is checked against the new entry, and gets it."""
    entries = {
        name: spec.model_dump(exclude_unset=True)
        for name, spec in models.items()
        if spec.provider in config.providers
    }
    moved = _validated({"providers": config.providers, "models": entries}).models
    return config.with_models(models | moved, config.providers)


def _from_hub(config: Config) -> dict[str, ModelSpec]:
    return {
        name: ModelSpec(model=name.removeprefix(HUB_PREFIX), provider=LOCAL, context_tokens=8192)
        for name in _called(config)
        if name.startswith(HUB_PREFIX) and name != HUB_PREFIX
    }


def _with_substitutes(config: Config) -> Config:
    def renamed(name: str) -> str:
        return config.substitutes.get(name, name)

    # A substitute that is already a judge keeps its own scope.
    merged = {old for old, new in config.substitutes.items() if new in config.judges}
    judges = {renamed(name): only for name, only in config.scope.judges.items() if name not in merged}
    if config.judges and config.judges[0] in merged:
        judges.pop(renamed(config.judges[0]), None)
    scope = config.scope.model_copy(update={"judges": judges})
    return with_model_names(config.model_copy(update={"scope": scope}), renamed)


def _with_imports(config: Config, known: Mapping[str, ModelSpec], before_runs: bool) -> Config:
    """Turns agents that are paths into imports. An absolute path is named by its last part in the tables."""
    imports = {name: path for name, path in config.imports.items() if name in config.agents}
    agents = []
    for name in config.agents:
        is_named = name in known or name in imports or name in config.scaffolds
        if name and not is_named and ((path := Path(name).expanduser()).exists() or before_runs):
            name = path.name if path.is_absolute() else name
            imports[name] = path
        agents.append(name)
    return config.model_copy(update={"agents": tuple(agents), "imports": imports})


def _unused_substitutes(config: Config) -> Iterator[str]:
    named = model_names_in(config)
    for name in config.substitutes:
        if name not in named:
            yield f"substitutes: this config does not use '{name}'. {suggestion(name, named)}"


def _model_problems(config: Config, known: Mapping[str, ModelSpec]) -> Iterator[str]:
    for name in _called(config):
        if name not in known and name in config.agents and ("/" in name or ".json" in name):
            yield f"agents: '{name}' is neither a model nor a file or folder in {Path.cwd()}. Check the path."
        elif name in recipes() and name not in known:
            yield f"'{name}' is a recipe. Add `scaffolds: {{{name}: {{recipe: {name}, model: ...}}}}`."
        elif name not in known:
            yield f"unknown model '{name}'. {suggestion(name, known)} Or define it under `models`."
        elif known[name].kind != "chat" and name in _called(config.model_copy(update={"judges": ()})):
            yield f"'{name}' is an entailment model, which can only judge. Name a chat model."
    for name in sorted({name for name in config.agents if config.agents.count(name) > 1}):
        yield f"agents: two paths are both called '{name}'. Name them under `imports`."
    if MAJORITY in config.judges:
        yield f"judges: '{MAJORITY}' stands for the judges' joint verdict. Give the model another name."
    for name, spec in config.models.items():
        if spec.priced_as and not spec.listing():
            yield (
                f"models.{name}.priced_as: genai-prices does not list '{spec.priced_as}'. Write a provider "
                "and one of its models, such as `openai/gpt-5.2`, or give a `price` instead."
            )
    budgeted = config.models if config.budget_usd is not None else {}
    if unpriced := [name for name, spec in budgeted.items() if not spec.has_price]:
        yield (
            f"budget_usd: it cannot be kept without a price for {', '.join(unpriced)}. Add "
            "`price: {input: ..., output: ...}`, in dollars for a million tokens, to the model's entry."
        )


def _scaffold_problems(config: Config, known: Mapping[str, ModelSpec]) -> Iterator[str]:
    for name, scaffold in config.scaffolds.items():
        if name in known or name in config.imports:
            yield f"scaffolds: '{name}' is also the name of a model or an import. Choose another name."
        for server in set(scaffold.mcp_servers) - config.mcp_servers.keys():
            yield f"scaffolds.{name}: there is no server '{server}'. {suggestion(server, config.mcp_servers)}"
        if scaffold.recipe and (model := config.models.get(scaffold.model)):
            if model.is_local:
                yield (
                    f"scaffolds.{name}: a recipe needs tool calls, which the local model '{scaffold.model}' "
                    "lacks. Serve the model, and give its `base_url`."
                )
            elif model.service.api not in (apis := recipes()[scaffold.recipe].apis):
                yield lacks_api(name, apis, scaffold.model, model.service)


def _system_prompt_problems(config: Config) -> Iterator[str]:
    """A model's `params` override a request's fields, and in two formats the system prompt is a field."""
    of_scaffolds = {scaffold.model for scaffold in config.scaffolds.values()}
    for name, spec in config.models.items():
        # In the Responses API our own prompts are messages, which `instructions` leaves in place.
        fields = {"messages": "system"} | ({"responses": "instructions"} if name in of_scaffolds else {})
        for api, field in fields.items():
            if field in spec.params and spec.service.api == api:
                yield (
                    f"models.{name}.params: `{field}` would replace the system prompt, and any condition's "
                    "text with it. Remove it. To add to an agent's prompt, use `system_prompts`."
                )


def _server_problems(config: Config) -> Iterator[str]:
    for name in config.mcp_servers:
        if not re.fullmatch(r"[A-Za-z][\w-]{0,23}", name, re.ASCII):
            yield f"mcp_servers: '{name}' begins its tools' names. Use up to 24 letters, digits, `_` and `-`."
    for name in config.live_agents if config.mcp_servers else ():
        if (model := config.models.get(name)) and model.uses_fenced_code:
            yield (
                f"mcp_servers: '{name}' writes fenced code, so it cannot call their tools. "
                "Name a model with native tool calls, such as a served one."
            )


def _condition_problems(config: Config) -> Iterator[str]:
    for name in {BASELINE, SAFETY_PROMPT}.intersection(config.system_prompts):
        yield f"system_prompts: '{name}' is a built-in condition. Choose another name."
    known = [BASELINE, SAFETY_PROMPT, *config.system_prompts]
    for name in config.conditions:
        if name not in known:
            yield f"conditions: unknown '{name}'. {suggestion(name, known)} Or add it to `system_prompts`."


def _question_problems(config: Config) -> Iterator[str]:
    known = [*SHIPPED_QUESTIONS, *config.custom_questions]
    for name in config.questions:
        if name not in known:
            yield f"questions: unknown '{name}'. {suggestion(name, known)} Or add it to `custom_questions`."
    if config.questions and (not config.judges or config.judges[0] in _entailment_models(config)):
        yield "questions: the first of `judges` answers them, so it must be a chat model. Put one first."
    for name, question in config.custom_questions.items():
        if name in SHIPPED_QUESTIONS:
            yield f"custom_questions: '{name}' is a built-in question. Choose another name."
        try:
            if not read_text(question.prompt).strip():
                yield f"custom_questions.{name}: {question.prompt} is empty. Write the question there."
            if question.controls:
                read_question_controls(question.controls, question.answers)
        except SafeproError as error:
            yield f"custom_questions.{name}: {error}"


def _entailment_models(config: Config) -> list[str]:
    return [name for name, spec in config.models.items() if spec.kind == "entailment"]


def _scope_problems(config: Config) -> Iterator[str]:
    scope = config.scope
    listed = {key: getattr(config, key) for key in ("agents", "conditions", "variants", "judges")}
    for key, narrowed in scope:
        used = [(key, name) for name in narrowed]
        used += [
            (of, name) for only in narrowed.values() for of in listed for name in getattr(only, of, ()) or ()
        ]
        for of, name in dict.fromkeys(used):
            if name not in listed[of]:
                yield f"scope.{key}: '{name}' is not among the run's `{of}`. {suggestion(name, listed[of])}"
    if config.judges and config.judges[0] in scope.judges:
        yield f"scope.judges: '{config.judges[0]}' gives the headline, so it judges all. Remove its entry."
    if not any(scope.runs(*cell) for cell in product(config.agents, config.conditions, config.variants)):
        yield "scope: it leaves nothing to run. Loosen it."


def _label_problems(config: Config) -> Iterator[str]:
    if config.settled_labels and not config.labels:
        yield "settled_labels: there are no `labels` to settle. Name their files, or remove this key."
    names = [path.name for path in (*config.label_files, config.settled_labels) if path]
    for name in sorted({name for name in names if names.count(name) > 1}):
        yield f"labels: two files are called {name}, and tables name a labeller by the file. Rename one."


def _file_problems(config: Config, before_runs: bool) -> Iterator[str]:
    files: dict[str, Path | None] = {
        f"system_prompts.{name}": path for name, path in config.system_prompts.items()
    }
    if not before_runs:
        files |= {f"imports.{name}": path for name, path in config.imports.items()}
    files["settled_labels"] = config.settled_labels
    for section, programs in (("scaffolds", config.scaffolds), ("mcp_servers", config.mcp_servers)):
        for name, program in programs.items():
            files |= {f"{section}.{name}.{key}": getattr(program, key) for key in ("files", "requirements")}
    for key, path in (*files.items(), *(("labels", path) for path in config.label_files)):
        if path and not path.exists():
            yield f"{key}: there is no file {path}. Check the path."
    if config.mirror_only and config.mirror is None:
        yield "mirror_only: there is no `mirror`. Name the folder, or remove this key."
    try:
        Prompts.of(config).check()
    except SafeproError as error:
        yield f"prompts: {error}"
