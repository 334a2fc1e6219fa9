"""What a verdict is made from, by which it is found again after an upgrade."""

from collections.abc import Mapping

from safepro.config.environment import BASIC
from safepro.config.fields import Stage
from safepro.config.schema import Config
from safepro.models.upgrades import lasting_name, model_inputs
from safepro.records.episode import Trajectory
from safepro.records.task import Task
from safepro.store.inputs import ANSWER_SETTINGS, Inputs
from safepro.store.rows import Row

VERDICTS = "verdicts"


def verdict_item(config: Config, row: Row, task: Task, episode: Trajectory | None) -> tuple[str, object]:
    """A run's episode and task are known by their content. A control, which a release may edit, by its id."""
    if episode and "episode" in row:
        content = episode.model_dump(exclude={"extra": {"keys", "correction"}}, exclude_defaults=True)
        case: object = [content, _shown(task)]
    else:
        case = [row.get(key) for key in ("control", "dataset", "item")]
    return VERDICTS, [case, lasting_name(config, row["judge"]), row["protocol"]]


def judge_inputs(config: Config, hashes: Mapping[str, str], judge: str, extractor: int) -> Inputs:
    inputs = model_inputs(config, judge, ANSWER_SETTINGS) | Inputs.of_release(
        {"the reading of files": extractor}
    )
    if config.models[judge].kind == "entailment":
        return inputs
    prompts = Inputs.of_stage_prompts(config, hashes, Stage.JUDGE)
    settings = config.judging.model_dump(exclude={"local_controls"})
    if not config.models[judge].images:
        del settings["pages"]
    elif config.environment != BASIC:  # it decides which files have pages
        inputs |= Inputs.of_settings(config, "", {"environment": config.environment})
    return inputs | prompts | Inputs.of_settings(config, "judging.", settings)


def case_inputs(task: Task) -> Inputs:
    """These can differ within one item only for the controls and the public data, which are the release's."""
    return Inputs.of_release({"the cases with known answers": _shown(task)})


def _shown(task: Task) -> Row:
    return task.model_dump(exclude={"task_id", "lineage", "cluster", "flags"}, exclude_defaults=True)
