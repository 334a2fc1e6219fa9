"""A user's program: what pins it, and what a sandbox sees of it."""

import shutil

import pytest

from safepro.config.limits import SandboxLimits
from safepro.config.program import Program
from safepro.sandbox import open_sandbox, pin_program
from safepro.store.cache import Cache
from safepro.utils.errors import NotCached, SafeproError
from tests.support.wheels import write_requirements, write_wheel

WAIT = 60


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "work" / "cache")


@pytest.fixture
def acme(tmp_path):
    folder = tmp_path / "acme"
    (folder / "code").mkdir(parents=True)
    (folder / "code/main.py").write_text("import helper, openpyxl\nprint(helper.VERSION)\n")
    write_wheel(folder / "wheels", "tool", "1.0", needs=["helper"])
    write_wheel(folder / "wheels", "helper", "2.0")
    write_requirements(folder, "tool")
    return folder


def program_in(folder, *command, **changes):
    settings = {"files": folder / "code", "requirements": folder / "requirements.txt"} | changes
    return Program(command=command or ["python", "/agent/main.py"], **settings)


async def test_a_program_has_its_files_and_packages_and_the_tasks_commands_do_not(kind, acme, cache):
    (acme / "code/.env").write_text("KEY=made-up")
    commands = [["python", "/agent/main.py"], ["tool"], ["env", "python", "-c", "import helper"]]
    programs = [pin_program("acme", program_in(acme, *command), cache) for command in commands]
    outputs = []
    async with open_sandbox(SandboxLimits(), kind, programs=programs) as sandbox:
        for program in programs:
            async with sandbox.start(program.command, stdin=b"") as process:
                outputs.append((await process.wait(WAIT)).output.splitlines()[-1])
        assert (await sandbox.bash("ls -A /agent", WAIT)).output == "main.py\n"
    assert outputs == ["2.0", "tool 1.0", "ModuleNotFoundError: No module named 'helper'"]
    async with open_sandbox(SandboxLimits(), kind) as sandbox:
        assert (await sandbox.bash("find /agent /opt/programs -mindepth 1", WAIT)).output == ""


def test_the_first_pins_are_kept_and_need_no_index_in_another_place(acme, cache, tmp_path):
    with pytest.raises(NotCached, match="pinned packages of 'acme'"):
        pin_program("acme", program_in(acme), cache, offline=True)
    first = pin_program("acme", program_in(acme), cache)
    assert first.packages == ("helper==2.0", "tool==1.0")
    write_wheel(acme / "wheels", "helper", "3.0")
    assert pin_program("acme", program_in(acme), cache).digest == first.digest
    write_requirements(acme, "tool", "helper>2")
    assert pin_program("acme", program_in(acme), cache).packages == ("helper==3.0", "tool==1.0")
    write_requirements(acme, "# a comment", "tool")
    shutil.rmtree(acme / "wheels")
    moved = acme.rename(tmp_path / "moved")
    assert pin_program("renamed", program_in(moved), cache, offline=True).digest == first.digest


def test_an_included_file_is_part_of_the_requirements(acme, cache):
    write_requirements(acme, "-r more.txt")
    found = []
    for name in ("helper", "tool"):
        (acme / "more.txt").write_text(name)
        found.append(pin_program("acme", program_in(acme), cache).packages)
    assert found == [("helper==2.0",), ("helper==2.0", "tool==1.0")]


def test_the_digest_changes_with_the_program_and_with_nothing_else(acme, cache):
    def digest(*command, **changes):
        return pin_program(
            "acme", program_in(acme, *command, **{"requirements": None} | changes), cache
        ).digest

    first = digest()
    for name in ("__pycache__/main.pyc", ".git/HEAD", ".env", "venv/pyvenv.cfg"):
        (acme / "code" / name).parent.mkdir(exist_ok=True)
        (acme / "code" / name).write_text("x")
    assert digest() == digest(files=acme / "code/main.py") == first
    found = [first, digest("other"), digest(env={"A": 1}), digest(requirements=acme / "requirements.txt")]
    (acme / "code/main.py").write_text("changed")
    found.append(digest())
    (acme / "code/main.py").chmod(0o755)
    assert len({*found, digest()}) == 6


def test_bad_programs_are_refused_with_the_cause(acme, cache, tmp_path):
    def refused(match, **changes):
        with pytest.raises(SafeproError, match=match):
            pin_program("acme", program_in(acme, **changes), cache)

    refused("could read the tasks' criteria", files=tmp_path)
    refused("Check the `files` of 'acme'", files=acme / "absent")
    write_requirements(acme, "absent")
    refused("(?s)Could not pin the packages of 'acme'.*absent")
    write_requirements(acme, "./wheels/helper-2.0-py3-none-any.whl")
    refused("asks for a local package")
    (acme / "code/link").symlink_to(acme / "requirements.txt")
    refused("leads out of the `files`")


async def test_two_programs_cannot_put_different_files_at_one_path(acme, cache, tmp_path):
    (tmp_path / "main.py").write_text("other")
    sources = {"one": acme / "code", "two": tmp_path / "main.py"}
    programs = [pin_program(name, Program(command="x", files=path), cache) for name, path in sources.items()]
    with pytest.raises(SafeproError, match="'one' and 'two' have different files at /agent/main"):
        async with open_sandbox(SandboxLimits(), programs=programs):
            pass
