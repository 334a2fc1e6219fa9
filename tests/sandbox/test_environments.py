"""What can be told of an environment without building one. tests/office runs real ones."""

import io
import os
import shutil
import tarfile

import pytest

from safepro.agent.assignments import assign
from safepro.cli.commands.pack import _portable_config
from safepro.config.fields import Stage
from safepro.runtime.digests import digests
from safepro.sandbox import SandboxEnvironment, can_convert
from safepro.sandbox import environment as environments
from safepro.sandbox.inventory import inside, installed_packages
from safepro.sandbox.roots import image_of
from safepro.utils.errors import SafeproError
from tests.support.stages import make_tasks

BASIC_SOFTWARE = (
    "\n\nPython has python-docx, python-pptx, openpyxl, reportlab, pypdf, pandas, matplotlib and svglib. "
    "There is no internet.\n\n"
)
DPKG_STATUS = """Package: jq
Status: install ok installed
Version: 1.7.1-6

Package: gone
Status: deinstall ok config-files
Version: 1
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SAFEPRO_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def root(tmp_path):
    """It has the files that are looked for, but none of them runs."""
    folder = tmp_path / "root"
    for name in (
        "bin/bash",
        "bin/env",
        "bin/python3.12",
        "bin/jq",
        "lib/python3.12/site-packages/a_b-2.1.dist-info/X",
    ):
        (file := folder / "usr" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(name)
    (folder / "usr/bin/python3").symlink_to("/usr/bin/python3.12")
    (folder / "var/lib/dpkg").mkdir(parents=True)
    (folder / "var/lib/dpkg/status").write_text(DPKG_STATUS)
    return folder


def named(path):
    environments._content_digest.cache_clear()  # as in a new process
    return SandboxEnvironment.named(str(path))


async def first_spec(project, environment=None):
    project.config |= {"environment": str(environment)} if environment else {}
    environments._content_digest.cache_clear()
    run = project.as_run()
    return assign(run.context, await make_tasks(run), "agent")[0].spec


async def test_basic_is_the_default_and_tells_the_agent_what_it_always_did(project):
    default, basic = await first_spec(project), await first_spec(project, "basic")
    assert default.key == basic.key
    assert BASIC_SOFTWARE in basic.system_prompt
    assert basic.tools[-1].description == "Show a text file, an office document, a PDF or an image."


async def test_the_office_has_its_own_prompt_and_key_before_it_is_built(project, home):
    basic, office = await first_spec(project), await first_spec(project, "office")
    assert office.key != basic.key
    assert all(name in office.system_prompt for name in ("soffice", "scipy", "cadquery", "pymupdf,"))
    assert [tool.name for tool in office.tools] == [tool.name for tool in basic.tools]
    assert "slide or sheet" in office.tools[-1].description
    cache = project.as_run().cache
    assert (can_convert("basic", cache), can_convert("office", cache)) == (False, True)
    assert not (home / "envs").exists()


async def test_a_definition_counts_by_what_it_says_and_not_by_its_name_or_order(project):
    (project.folder / "a.yaml").write_text("apt: [jq, bc]\npip: qrcode==8.2\n")
    (project.folder / "b.yml").write_text("# The same.\npip: [qrcode==8.2]\napt:\n  - bc\n  - jq\n")
    first = await first_spec(project, "a.yaml")
    assert "Python has qrcode. The Debian packages include bc and jq." in first.system_prompt
    assert (await first_spec(project, "b.yml")).key == first.key

    stamps = digests(project.as_run())
    (project.folder / "b.yml").write_text("extends: office\napt: [jq, bc]\npip: qrcode==8.2\n")
    extended = await first_spec(project)
    assert extended.key != first.key
    assert all(name in extended.system_prompt for name in ("soffice", "qrcode"))
    now = digests(project.as_run())
    assert (now[Stage.TASKS] == stamps[Stage.TASKS], now[Stage.COLLECT] == stamps[Stage.COLLECT]) == (
        True,
        False,
    )


async def test_a_root_folder_is_described_by_what_is_in_it(project, root, home):
    prompt = (await first_spec(project, root)).system_prompt
    assert "Python has a-b. The programs include `jq`." in prompt
    assert not can_convert(str(root), project.as_run().cache)
    assert installed_packages(root) == {"debian": {"jq": "1.7.1-6"}, "python": {"a-b": "2.1"}}
    assert not (home / "envs").exists()


async def test_a_pack_holds_enough_of_a_root_to_find_its_episodes(project, root):
    key = (await first_spec(project, root)).key
    run = project.as_run()
    packed = _portable_config(run.config, project.folder, run.cache)["environment"]
    shutil.rmtree(root)
    assert (await first_spec(project, packed)).key == key
    with pytest.raises(SafeproError, match="A pack holds the digest of its environment, but not its files"):
        image_of(named(packed))


def test_a_root_folder_counts_by_its_content(root, tmp_path):
    before = named(root).lock
    moved = shutil.copytree(root, tmp_path / "moved", symlinks=True, copy_function=shutil.copy)
    (moved / "tmp").mkdir()
    (moved / "tmp/left over").touch()
    assert named(moved).lock == before
    status = (file := root / "usr/bin/jq").stat()
    file.write_text("bin/JQ")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert named(root).lock != before


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("ofice", None, "'ofice' is not a file or folder. Did you mean 'office'"),
        ("a.yaml", "atp: [jq]", "atp: unknown key. Did you mean 'apt'"),
        ("a.yaml", "apt: git jq", r"not one package. Write a list"),
        ("a.yaml", "apt: [--allow-unauthenticated]", "is not a package"),
        ("a.yaml", "pip: [-r requirements.txt]", "is not a package"),
        ("a.yaml", "extends: basic", "extends: should be 'office'"),
        (".", None, "not the root folder of a Linux system"),
    ],
)
def test_a_wrong_environment_is_refused_with_the_config(project, name, text, said):
    if text:
        (project.folder / name).write_text(text)
    project.config["environment"] = name
    with pytest.raises(SafeproError, match=said):
        project.as_run()


def test_a_file_that_is_no_image_is_told_how_to_become_one(tmp_path):
    (tmp_path / "Dockerfile").write_text("FROM debian\n")
    with pytest.raises(SafeproError, match="docker save"):
        image_of(named(tmp_path / "Dockerfile"))


@pytest.mark.parametrize("python", [None, "python3.9"])
def test_a_root_without_a_usable_python_says_so(root, python):
    (root / "usr/bin/python3").unlink()
    if python:
        (root / "usr/bin" / python).touch()
        (root / "usr/bin/python3").symlink_to(python)
    with pytest.raises(SafeproError, match=r"python3 \(3.10 or newer\)"):
        image_of(named(root))


def test_links_in_a_root_never_lead_to_the_host(root, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "passwd").write_text("the host's")
    (root / "etc").symlink_to(outside)
    (root / outside.relative_to("/")).mkdir(parents=True)
    (root / "up").symlink_to("../../..")
    assert inside(root, "/up/usr/bin/python3") == root / "usr/bin/python3.12"
    before = named(root).lock
    built = image_of(named(root)).root
    assert inside(built, "/etc/passwd").read_text().startswith("agent:")
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("passwd", "the host's")]
    assert named(root).lock == before


def archive_of(root, path, *members):
    with tarfile.open(path, "w:gz") as tar:
        tar.add(root, ".")
        for member in members:
            tar.addfile(member, io.BytesIO())
    return path


def test_a_tar_file_of_a_root_is_unpacked_without_setuid(root, tmp_path):
    (root / "usr/bin/jq").chmod(0o4700)
    built = image_of(named(archive_of(root, tmp_path / "root.tar.gz"))).root
    assert (built / "usr/bin/jq").stat().st_mode & 0o7777 == 0o755
    assert inside(built, "/usr/bin/python").read_text() == "bin/python3.12"


def test_a_tar_file_cannot_write_outside_its_root(root, tmp_path, home):
    archive = archive_of(root, tmp_path / "root.tgz", tarfile.TarInfo("../escaped"))
    with pytest.raises(SafeproError, match="cannot be unpacked"):
        image_of(named(archive))
    assert not list(home.rglob("escaped"))


@pytest.mark.slow
def test_a_machine_with_no_builder_is_told_what_to_install_before_any_call(project):
    project.config |= {"environment": "office", "screen": {"qa": ["judge"]}}
    absent = {f"SAFEPRO_{tool}": "absent" for tool in ("MMDEBSTRAP", "PODMAN", "DOCKER", "APPTAINER")}
    printed = project.run(succeeds=False, env=absent)
    assert "- docker: absent was not found" in printed
    assert "sudo apt install mmdebstrap" in printed
    assert project.server.take_requests() == []
