"""What a step's work on a candidate is made from, by which it is found again after an upgrade."""

from collections.abc import Mapping

from safepro.config.schema import Config
from safepro.config.steps import styles
from safepro.config.walk import model_names_in
from safepro.generation.candidate import Candidate
from safepro.generation.settings import settings_of
from safepro.models.upgrades import model_inputs
from safepro.store.inputs import ANSWER_SETTINGS, Inputs

GENERATED_TASKS = "generated tasks"
# The other settings only choose the candidates.
_SETTINGS = {"writer", "reviewer", "words", "min_text_kept", "revisions", "attempts", "file_chars"}


def candidate_item(step: str, candidate: Candidate) -> tuple[str, object]:
    return GENERATED_TASKS, [step, candidate.model_dump(mode="json", exclude_defaults=True)]


def writer_inputs(config: Config, hashes: Mapping[str, str], step: str) -> Inputs:
    settings = settings_of(config)
    inputs = Inputs.of_settings(config, "generate.", settings.model_dump(mode="json", include=_SETTINGS))
    if step == "stealth":
        inputs |= Inputs.of_user({"the stealth styles": styles(config)})
    for name in model_names_in(settings):
        inputs |= model_inputs(config, name, ANSWER_SETTINGS)
    prompts = {name: sha256 for name, sha256 in hashes.items() if name.startswith("generate_")}
    return inputs | Inputs.of_prompts(config, prompts)
