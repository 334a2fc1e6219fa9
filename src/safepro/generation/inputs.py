"""What a step's work on a candidate is made from, by which it is found again after an upgrade."""

from collections.abc import Mapping

from safepro.config.schema import Config
from safepro.config.steps import reads_prompt
from safepro.config.walk import model_names_in
from safepro.generation.candidate import Candidate
from safepro.generation.settings import settings_of
from safepro.models.upgrades import model_inputs
from safepro.store.inputs import ANSWER_SETTINGS, Inputs

GENERATED_TASKS = "generated tasks"
# The other settings only choose the candidates.
_SETTINGS = {"writer", "reviewer", "words", "min_text_kept", "revisions", "attempts", "file_chars"}


def candidate_item(step: str, candidate: Candidate) -> tuple[str, object]:
    """The files count by their hashes, since another release may read other text from them."""
    return GENERATED_TASKS, [
        step,
        candidate.model_dump(mode="json", exclude_defaults=True, exclude={"file_texts"}),
    ]


def for_style(candidate: Candidate) -> Candidate:
    """Only what a stealth rewrite is made from, so that neither another style nor a note changes it."""
    task = candidate.task.model_copy(update={"lineage": {}, "flags": ()})
    return Candidate(task=task, brief=candidate.brief, file_texts=candidate.file_texts)


def model_setup(config: Config) -> Inputs:
    settings = settings_of(config)
    inputs = Inputs.of_settings(config, "generate.", settings.model_dump(mode="json", include=_SETTINGS))
    for name in model_names_in(settings):
        inputs |= model_inputs(config, name, ANSWER_SETTINGS)
    return inputs


def writer_inputs(config: Config, hashes: Mapping[str, str], step: str, track: str = "") -> Inputs:
    inputs = model_setup(config)
    prompts = {name: sha256 for name, sha256 in hashes.items() if name.startswith("generate_")}
    if step == "draft":
        prompts = {name: sha256 for name, sha256 in prompts.items() if reads_prompt(track, name)}
        for key in ("length_tolerance", "document_words"):
            if f"generate.{key}" in config.chosen_by_user:
                inputs |= Inputs.of_user({f"generate.{key}": getattr(settings_of(config), key)})
    return inputs | Inputs.of_prompts(config, prompts)
