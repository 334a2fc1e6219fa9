"""What a run was last asked to do, and under which release, so that the next run can tell what changed."""

from collections.abc import Mapping

from safepro.config.fields import Stage
from safepro.config.ownership import dotted
from safepro.config.schema import Config
from safepro.config.stages import as_json, section
from safepro.store.inputs import MODEL_SETTINGS, Inputs
from safepro.utils.base import Record

FORMAT = 1


class RunInputs(Record):
    format: int = FORMAT
    release: str
    inputs: Inputs
    was_finished: bool = False  # noted by an offline run of a later release, which may remove the results


def paid_stages(config: Config) -> list[Stage]:
    return [
        Stage.TASKS,
        Stage.COLLECT,
        Stage.JUDGE,
        *[Stage.QUESTIONS] * bool(config.questions),
        Stage.SCREEN,
    ]


def settings_that_cost(config: Config) -> Inputs:
    """Every setting of a stage that calls models."""
    settings = as_json(section(config, *paid_stages(config)))
    del settings["upgrade"]
    settings["substitutes"] = sorted(map(list, config.substitutes.items()))
    for name, entry in settings["models"].items():
        settings["models"][name] = {key: entry.get(key) for key in MODEL_SETTINGS}
    leaves = {key: value for key, value in dotted(settings) if not isinstance(value, Mapping)}
    return Inputs.of_settings(config, "", leaves)
