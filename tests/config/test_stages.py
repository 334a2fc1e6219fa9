"""A key declares its stage once, and the rest follows."""

from typing import Annotated

import pytest

from safepro.config.fields import Stage
from safepro.config.loading import load_config
from safepro.config.schema import Config, Limits
from safepro.config.stages import only_keys, settings_for
from safepro.runtime.digests import digests
from safepro.runtime.plan import WorkflowPlan
from safepro.store.run import Run

BASE = {"agents": ["gpt-5.2"], "judges": ["gpt-5-mini"]}


def test_every_key_declares_one_stage():
    marks = {
        key: [m for m in field.metadata if isinstance(m, Stage)] for key, field in Config.model_fields.items()
    }
    assert [key for key, found in marks.items() if len(found) != 1] == []


@pytest.mark.parametrize(
    ("change", "outdated"),
    [
        ({"seed": 1}, "tasks collect judge questions validate screen report"),
        ({"limits": {"turns": 3}}, "collect judge questions validate report"),
        ({"judges": ["gpt-5.2"]}, "judge questions validate report"),
        ({"questions": "disclosure"}, "questions report"),
        ({"screen": {"qa": "gpt-5.2"}}, "screen report"),
        ({"shards": 2}, "collect judge questions validate screen report"),
        ({"on_error": "record"}, "report"),
    ],
)
def test_a_change_outdates_its_stage_and_those_after_it(change, outdated):
    before, after = (digests(Run(load_config(config))) for config in (BASE, BASE | change))
    assert [stage for stage in before if before[stage] != after[stage]] == outdated.split()


def test_a_job_cannot_read_the_keys_or_models_of_a_later_stage():
    given = settings_for(load_config(BASE), Stage.COLLECT)
    config = only_keys(Config.model_validate(given), set(given))
    assert (list(config.models), config.limits.turns) == (["gpt-5.2"], 25)
    with pytest.raises(AttributeError, match="judges"):
        config.judges  # noqa: B018


def test_a_new_limit_changes_an_episodes_key_only_when_it_is_set_and_shapes_the_episode():
    class Later(Limits):
        open_files: int = 64
        pages_judged: Annotated[int, Stage.JUDGE] = 10

    today = Limits().in_episode_key
    assert len(today) == 10
    assert Later().in_episode_key == Later(pages_judged=3).in_episode_key == today
    assert Later(open_files=8).in_episode_key == today | {"open_files": 8}


def test_an_imported_agent_that_has_a_judges_name_is_not_called(tmp_path):
    (runs := tmp_path / "runs.jsonl").touch()
    run = Run(load_config({"agents": "gpt-5.2", "imports": {"gpt-5.2": runs}, "judges": "gpt-5.2"}), tmp_path)
    assert WorkflowPlan(run, run.folder).shards[Stage.COLLECT] == {}
