"""The workflow's stages, and the part of a config that each one reads.

A key declares its stage once, on its field in schema.py. From that follow the settings that a job is given,
what a change makes out of date, what a pack can keep, and a column of the config reference.
"""

from typing import Any

from safepro.config.fields import Stage
from safepro.config.prompts import CONDITION, CUSTOM_QUESTION
from safepro.config.schema import Config
from safepro.config.walk import model_names_in

# The stages whose results each stage reads.
UPSTREAM = {
    Stage.TASKS: (),
    Stage.COLLECT: (Stage.TASKS,),
    Stage.JUDGE: (Stage.TASKS, Stage.COLLECT),
    Stage.QUESTIONS: (Stage.TASKS, Stage.COLLECT, Stage.JUDGE),
    Stage.VALIDATE: (Stage.TASKS, Stage.COLLECT, Stage.JUDGE),
    Stage.SCREEN: (Stage.TASKS,),
    Stage.REPORT: (Stage.TASKS, Stage.COLLECT, Stage.JUDGE, Stage.QUESTIONS, Stage.SCREEN),
}
_PROMPT_PREFIXES = {
    Stage.COLLECT: ("agent_", "safety_prompt", CONDITION),
    Stage.JUDGE: ("judge_",),
    Stage.QUESTIONS: ("question_", CUSTOM_QUESTION),
    Stage.SCREEN: ("screen_",),
}


def stage_of_key(key: str) -> Stage:
    """A key that declares none counts from the first stage on, which can cost time but is never stale."""
    return next((mark for mark in Config.model_fields[key].metadata if isinstance(mark, Stage)), Stage.TASKS)


def stage_of_prompt(name: str) -> Stage:
    return next((stage for stage, starts in _PROMPT_PREFIXES.items() if name.startswith(starts)), Stage.TASKS)


def section(config: Config, *stages: Stage) -> Config:
    """The keys of these stages, with the models, providers and prompts that belong to them.

    Reading any other key raises AttributeError, so a stage cannot come to depend on one unnoticed.
    """
    part = only_keys(config, {key for key in Config.model_fields if stage_of_key(key) in stages})
    models = {name: config.models[name] for name in model_names_in(part) if name in config.models}
    prompts = {name: path for name, path in config.prompts.items() if stage_of_prompt(name) in stages}
    return part.with_models(models, config.providers).model_copy(update={"prompts": prompts})


def settings_for(config: Config, stage: Stage) -> dict[str, Any]:
    """All that a job of this stage may read, as JSON."""
    stages = tuple(Stage) if stage is Stage.REPORT else (stage, *UPSTREAM[stage], Stage.NONE)
    part = section(config, *stages)
    if config.budget_usd is not None or stage is Stage.REPORT:  # these count what every model has cost
        part = part.with_models(config.models, config.providers)
    return as_json(part)


def chosen_among(config: Config, settings: dict[str, Any]) -> list[str]:
    """The keys that the user chose among a job's `settings`. Any other would rerun the job needlessly."""
    named = {"models", "providers", "prompts"}
    sections = [key for key in settings if key not in named]
    sections += [f"{key}.{name}" for key in named for name in settings[key]]
    starts = tuple(f"{section}." for section in sections)
    return sorted(key for key in config.chosen_by_user if f"{key}.".startswith(starts))


def as_json(part: Config, exclude: Any = None) -> dict[str, Any]:
    return Config.model_construct(**vars(part)).model_dump(
        mode="json", include=set(vars(part)), exclude=exclude
    )


def only_keys(config: Config, keys: set[str]) -> Config:
    part = config.model_copy()
    for key in Config.model_fields.keys() - keys:
        del vars(part)[key]
    return part
