"""What a run was last asked to do, and under which release, so that the next run can tell what changed."""

from collections.abc import Mapping

from safepro.config.fields import Stage
from safepro.config.ownership import dotted
from safepro.config.schema import Config
from safepro.config.stages import as_json, section
from safepro.store.inputs import Inputs
from safepro.utils.base import Record

FORMAT = 1


class RunInputs(Record):
    format: int = FORMAT
    release: str
    inputs: Inputs


def settings_that_cost(config: Config) -> Inputs:
    """Every setting of a stage that calls models."""
    settings = as_json(section(config, Stage.TASKS, Stage.COLLECT, Stage.JUDGE, Stage.SCREEN))
    del settings["upgrade"]
    leaves = {key: value for key, value in dotted(settings) if not isinstance(value, Mapping)}
    return Inputs.of_settings(config, "", leaves)
