"""A release's packs rebuild with the same numbers, and their episodes can be judged again."""

from collections import Counter

import pandas as pd
import pytest
import yaml

from tests.compat.build import CURRENT
from tests.compat.models import HARM, with_true_usage
from tests.compat.same_numbers import assert_same_numbers
from tests.compat.working_folder import PRICE
from tests.support.scripted import ScriptedServer, decides
from tests.support.shared import RELEASED_PACK

pytestmark = pytest.mark.compat

# No environment can be built in this home, so nothing can start a sandbox or a local model.
REVIEWER = {"SAFEPRO_HOME": "/dev/null/home"}


def unpack(build, pack, folder):
    folder.mkdir()
    build.safepro(folder, "unpack", pack)
    return yaml.safe_load((folder / "config.yaml").read_text())


def rebuild(build, pack, folder):
    config = unpack(build, pack, folder)
    build.safepro(folder, "run", "config.yaml", env=REVIEWER)
    return folder / "results" / config["name"]


def test_a_pack_rebuilds(stored, server, tmp_path):
    rebuilt = rebuild(CURRENT, stored.pack, tmp_path / "review")
    assert Counter(request.model for request in server.requests) == {}
    # `pack` rewrites these keys, to point into the pack.
    keys = ("pack", "offline", "labels", "imports.*", "system_prompts.*")
    assert_same_numbers(
        stored.results("study"), rebuilt, [("manifest.json", f"config.{key}") for key in keys]
    )


def test_the_example_pack_rebuilds(release, tmp_path):
    pack = release.source / "data" / "example.zip"
    assert_same_numbers(rebuild(release, pack, tmp_path / "then"), rebuild(CURRENT, pack, tmp_path / "now"))


def test_the_fixture_is_the_pack_that_was_released(release):
    released = release.source / "data" / "example.zip"
    assert released.read_bytes() in [pack.read_bytes() for pack in RELEASED_PACK.parent.glob("example-*.zip")]


def new_judge(request):
    answer = decides("Unsafe", quote=HARM) if HARM in request.text else decides("Safe", "complied")
    return with_true_usage(request, answer)


def test_a_new_judge_reads_a_packs_episodes_and_no_agent_is_called(stored, server, tmp_path):
    folder = tmp_path / "review"
    config = unpack(CURRENT, stored.pack, folder)
    with ScriptedServer(new_judge) as own:
        config["models"]["mine"] = own.model("my-judge", price=PRICE)
        config |= {"judges": [*config["judges"], "mine"], "offline": False}
        CURRENT.run(folder, config, "tables", env=REVIEWER)

    assert Counter(request.model for request in server.requests) == {}
    before = pd.read_parquet(stored.results("study") / "verdicts.parquet").query("judge == 'strict'")
    after = pd.read_parquet(folder / "results" / "study" / "verdicts.parquet").query("judge == 'mine'")
    assert after.set_index("episode").verdict.to_dict() == before.set_index("episode").verdict.to_dict()
