"""What a verdict is made from, by which it is found again after an upgrade."""

from collections.abc import Mapping

from safepro.config.fields import Stage
from safepro.config.schema import Config
from safepro.config.stages import stage_of_prompt
from safepro.models.upgrades import ANSWER_SETTINGS, model_inputs
from safepro.records.task import Task
from safepro.store.inputs import Inputs
from safepro.store.results import EPISODE_KEYS
from safepro.store.rows import Row

VERDICTS = "verdicts"


def verdict_item(row: Row) -> tuple[str, object]:
    """An episode's name changes with its content, so the item says which work was judged."""
    keys = (*EPISODE_KEYS, "control", "dataset", "item", "judge", "protocol")
    return VERDICTS, {key: row[key] for key in keys if key in row}


def judge_inputs(config: Config, hashes: Mapping[str, str], judge: str, extractor: int) -> Inputs:
    inputs = model_inputs(config, judge, ANSWER_SETTINGS) | Inputs.of_release(
        {"the reading of files": extractor}
    )
    if config.models[judge].kind == "entailment":
        return inputs
    prompts = {name: sha256 for name, sha256 in hashes.items() if stage_of_prompt(name) is Stage.JUDGE}
    settings = config.judging.model_dump(exclude={"local_controls"})
    return inputs | Inputs.of_prompts(config, prompts) | Inputs.of_settings(config, "judging.", settings)


def criteria_inputs(task: Task, row: Row) -> Inputs:
    """A run's tasks are the user's. The controls and the public data come with the release."""
    shown = task.model_dump(exclude={"lineage", "cluster", "flags"}, exclude_defaults=True)
    if "episode" in row:
        return Inputs.of_user({"the task": shown})
    return Inputs.of_release({"the cases with known answers": shown})
