"""Which back end is taken, and what is said when none starts."""

import pytest

from safepro.config.limits import SandboxLimits
from safepro.sandbox import open_sandbox, prepare_sandbox
from safepro.sandbox.selection import BACK_ENDS
from safepro.utils.errors import Outage, SafeproError


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """Replaces every back end by a script that refuses, and notes that it was called."""

    def replace(name, script):
        program = tmp_path / name
        program.write_text(f"#!/bin/sh\necho {name} >> {tmp_path}/calls\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv(BACK_ENDS[name].variable, str(program))

    for name in BACK_ENDS:
        replace(name, f"echo '{name} says no' >&2; exit 1")
    return replace


async def refusal(kind):
    with pytest.raises(SafeproError, match=r"^No sandbox can start") as caught:
        async with open_sandbox(SandboxLimits(), kind):
            pass
    assert not isinstance(caught.value, Outage)
    return str(caught.value)


async def test_auto_tries_each_in_turn_and_gives_every_cause_and_remedy(stand_in, tmp_path):
    message = await refusal("auto")
    assert (tmp_path / "calls").read_text().split() == ["bubblewrap", "apptainer", "podman", "docker"]
    for name, back_end in BACK_ENDS.items():
        assert f"{name} says no" in message
        assert back_end.remedy in message


@pytest.mark.parametrize("name", BACK_ENDS)
async def test_a_named_back_end_is_the_only_one_tried(stand_in, tmp_path, name):
    assert f"{name} says no" in await refusal(name)
    assert (tmp_path / "calls").read_text().split() == [name]


@pytest.mark.parametrize(("name", "cause"), [("bubblewrap", "No such file"), ("docker", "was not found")])
async def test_a_missing_program_is_named(stand_in, tmp_path, name, cause):
    (tmp_path / name).unlink()
    assert cause in await refusal(name)


async def test_a_program_that_is_not_a_sandbox_is_refused(stand_in):
    stand_in("bubblewrap", "echo not a sandbox")
    assert "ended without a message" in await refusal("bubblewrap")


async def test_auto_takes_the_first_that_starts_and_touches_no_later_one(
    kind, stand_in, monkeypatch, tmp_path
):
    monkeypatch.delenv(BACK_ENDS[kind].variable)
    (tmp_path / "calls").touch()
    async with open_sandbox(SandboxLimits()) as sandbox:
        assert (await sandbox.bash("whoami", 60)).output == "agent\n"
    assert (tmp_path / "calls").read_text().split() == list(BACK_ENDS)[: list(BACK_ENDS).index(kind)]


async def test_a_host_that_is_not_linux_tries_only_the_engines(stand_in, monkeypatch, tmp_path):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    assert "it needs x86-64 Linux" in await refusal("auto")
    assert (tmp_path / "calls").read_text().split() == ["podman", "docker"]


def test_preparing_starts_no_sandbox(stand_in, tmp_path):
    for name in ("auto", "bubblewrap", "apptainer"):
        prepare_sandbox(name)
    assert not (tmp_path / "calls").exists()
    with pytest.raises(SafeproError, match="Cannot prepare podman: podman says no"):
        prepare_sandbox("podman")
