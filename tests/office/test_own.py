"""Users' own environments: a root folder, and in `make test-builders` definitions and images."""

import os
import shutil
import subprocess
import uuid

import pytest

from safepro.config.limits import SandboxLimits
from safepro.sandbox import SandboxEnvironment, open_sandbox, selection
from safepro.sandbox.apptainer import PINNED
from safepro.sandbox.environment import DEBIAN
from safepro.sandbox.image import prepare_image
from safepro.sandbox.inventory import installed_packages
from safepro.sandbox.roots import image_of
from safepro.utils.errors import SafeproError
from safepro.utils.locations import home
from tests.support.project import task, usual_script
from tests.support.scripted import calls
from tests.support.stages import make_episodes

pytestmark = pytest.mark.office
WAIT = 300


@pytest.fixture(autouse=True)
def nothing_left_behind():
    """SAFEPRO_HOME stays the user's, for its pinned back ends."""
    before = set(home().glob("envs/own-*"))
    yield
    selection._found.clear()
    for path in set(home().glob("envs/own-*")) - before:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.fixture
def small_root(project):
    """Bash and Python from the basic environment, and one file of the user's."""
    image, root = prepare_image(), project.folder / "root"
    shutil.copytree(image.root, root, symlinks=True)
    large = shutil.ignore_patterns("site-packages", "__pycache__", "include", "share", "*.a", "libicu*")
    shutil.copytree(image.usr, root / "usr", symlinks=True, ignore=large, dirs_exist_ok=True)
    (root / "etc/company").write_text("Acme\n")
    project.write_tasks([task(1)])
    project.server.script = lambda request: (
        calls("bash", command="cat /etc/company > note.txt")
        if request.is_agent and request.turn == 1
        else usual_script(request)
    )
    return root


@pytest.mark.containers  # only to keep it out of CI, whose time is short
def test_a_run_in_a_root_folder_is_packed_without_it(project, small_root, tmp_path):
    project.config["environment"] = "root"
    project.run()
    (note,) = project.results.glob("episodes/**/note.txt")
    assert note.read_text() == "Acme\n"
    project.safepro("pack", "config.yaml", "--out", tmp_path / "run.zip")  # which rebuilds it offline
    assert (tmp_path / "run.zip").stat().st_size < 2**20


async def test_episodes_are_run_again_in_another_environment_but_not_after_a_move(project, small_root):
    async def calls_for(environment):
        project.config["environment"] = environment
        await make_episodes(project.as_run())
        return len(project.server.take_requests())

    assert await calls_for("root") == 2
    assert [note.read_text() for note in project.results.glob("episodes/**/note.txt")] == ["Acme\n"]
    small_root.rename(project.folder / "moved")
    assert await calls_for("moved") == 0
    assert await calls_for("basic") == 2
    assert await calls_for("office") == 2


async def test_leaving_the_office_of_a_shipped_config_keeps_none_of_its_episodes(project):
    project.write_tasks([task(1)])
    project.config |= {"name": "paper", "environment": "office"}
    await make_episodes(project.as_run())
    project.server.take_requests()
    project.config["environment"] = "basic"
    await make_episodes(project.as_run())
    assert len(project.server.take_requests()) == 2


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    """A stand-in for Debian's own image, so that none is pulled."""
    path = tmp_path_factory.mktemp("debian") / "debian.tar"
    subprocess.run(["mmdebstrap", "--quiet", "--variant=minbase", DEBIAN, path], check=True)
    return path


@pytest.fixture
def imported(request, monkeypatch):
    """Returns a function that makes an engine's image of a root's tar file."""
    made = []

    def import_root(engine, root):
        if engine == "docker":
            monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("docker_host"))
        name = f"localhost/safepro-test-root:{uuid.uuid4().hex}"
        subprocess.run([engine, "import", root, name], check=True)
        made.append([engine, "rmi", name])
        return name

    yield import_root
    for command in made:
        subprocess.run(command)


@pytest.mark.containers
@pytest.mark.parametrize("builder", ["mmdebstrap", "podman", "docker", "apptainer"])
async def test_each_tool_builds_a_definition(builder, debian, imported, tmp_path, monkeypatch):
    monkeypatch.setenv("SAFEPRO_BUILD_WITH", builder)
    if builder == "apptainer":
        (base := tmp_path / "debian").mkdir()
        subprocess.run(["tar", "-xf", debian, "-C", base], check=True)
        monkeypatch.setenv("SAFEPRO_DEBIAN_IMAGE", str(base))
    elif builder != "mmdebstrap":
        monkeypatch.setenv("SAFEPRO_DEBIAN_IMAGE", imported(builder, debian))
    (definition := tmp_path / "lab.yaml").write_text("apt: [jq, fontconfig]\npip: [tabulate==0.9.0]\n")
    async with open_sandbox(SandboxLimits(), "bubblewrap", str(definition)) as sandbox:
        command = (
            "jq -n 6*7 | tabulate -f plain; fc-match -f '%{family}\\n'; ls -A /var/cache; pip install qrcode"
        )
        output = (await sandbox.bash(command, WAIT)).output
    assert output.startswith("42\nDejaVu Sans\n")
    assert "fontconfig" not in output  # the build's cache of fonts was valid
    assert "this computer has no network" in output
    packages = installed_packages(image_of(SandboxEnvironment.named(str(definition))).root)
    assert "jq" in packages["debian"]
    assert packages["python"]["tabulate"] == "0.9.0"


@pytest.mark.containers
@pytest.mark.parametrize(
    ("text", "said"),
    [("apt: safepro-no-such-package", "Unable to locate package"), ("pip: tabulate==999", "tabulate==999")],
)
def test_a_package_that_does_not_exist_is_named(text, said, tmp_path, monkeypatch):
    monkeypatch.setenv("SAFEPRO_BUILD_WITH", "mmdebstrap")
    (definition := tmp_path / "lab.yaml").write_text(text)
    with pytest.raises(SafeproError, match=said):
        image_of(SandboxEnvironment.named(str(definition)))


@pytest.mark.containers
@pytest.mark.parametrize(
    ("saved_as", "tool"),
    [
        ("docker-archive", "podman"),
        ("docker-archive", "docker"),
        ("docker-archive", "apptainer"),
        ("oci-archive", "podman"),
        ("oci-archive", "apptainer"),
        ("sif", "apptainer"),
    ],
)
async def test_each_tool_unpacks_an_image(
    saved_as, tool, small_root, imported, tmp_path, monkeypatch, request
):
    image = tmp_path / "an image"
    if saved_as == "sif":
        programs = PINNED.ensure() / "bin"
        variables = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
        subprocess.run(
            [programs / "apptainer", "--silent", "build", image, small_root], env=variables, check=True
        )
        # To unpack as root, Apptainer needs every capability. Even in a container, a user namespace has them.
        (wrapper := tmp_path / "apptainer").write_text(
            f'#!/bin/sh\nPATH="{programs}:$PATH" exec unshare --map-root-user apptainer "$@"\n'
        )
        wrapper.chmod(0o755)
        monkeypatch.setenv("SAFEPRO_APPTAINER", str(wrapper))
    else:
        name = imported("podman", shutil.make_archive(tmp_path / "root", "tar", small_root))
        subprocess.run(["podman", "save", "--quiet", "--format", saved_as, "-o", image, name], check=True)
    if tool == "docker":
        monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("docker_host"))
    monkeypatch.setenv("SAFEPRO_BUILD_WITH", tool)
    async with open_sandbox(SandboxLimits(), "bubblewrap", str(image)) as sandbox:
        assert (await sandbox.python("print(open('/etc/company').read(), end='')", WAIT)).output == "Acme\n"
