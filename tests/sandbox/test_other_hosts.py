"""The path that macOS takes: the environment is built inside a container. It downloads every package."""

import shutil
import ssl
import subprocess
import uuid

import pytest

from safepro.config.limits import SandboxLimits
from safepro.sandbox import SandboxEnvironment, archive, engines, open_sandbox
from safepro.sandbox.image import C_LOCALES

pytestmark = pytest.mark.containers
WAIT = 60
# This replaces the Python image, so that none is pulled. It has this machine's CA certificates.
BUILDER = """
FROM {base}
COPY certificates.pem nsswitch.conf /etc/
COPY locale /usr/lib/locale/C.utf8
ENV PATH=/usr/bin SSL_CERT_FILE=/etc/certificates.pem PIP_CERT=/etc/certificates.pem
"""


@pytest.fixture
def builder(tmp_path):
    name = f"localhost/safepro-test-builder:{uuid.uuid4().hex}"
    (launcher,) = engines.launchers("podman", None, SandboxEnvironment.named("basic"))
    shutil.copy(ssl.get_default_verify_paths().cafile, tmp_path / "certificates.pem")
    shutil.copytree(next(folder for folder in C_LOCALES if folder.is_dir()), tmp_path / "locale")
    (tmp_path / "nsswitch.conf").write_text("hosts: files dns\n")
    (tmp_path / "Containerfile").write_text(BUILDER.format(base=launcher.image))
    subprocess.run(["podman", "build", "--quiet", "--pull=never", "--tag", name, tmp_path], check=True)
    yield name
    subprocess.run(["podman", "rmi", name], check=True)


async def test_a_host_that_is_not_linux_builds_the_image_in_a_container(builder, monkeypatch, tmp_path):
    version = uuid.uuid4().hex
    monkeypatch.setattr(archive, "version", lambda image: version)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setenv("SAFEPRO_BUILDER_IMAGE", builder)
    monkeypatch.setenv("SAFEPRO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SAFEPRO_PODMAN", shutil.which("podman"))
    monkeypatch.setenv("SAFEPRO_DOCKER", "/bin/false")
    try:
        async with open_sandbox(SandboxLimits()) as sandbox:
            code = "import pandas; pandas.DataFrame({'n': [1]}).to_excel('a.xlsx')"
            assert (await sandbox.python(code, WAIT)).output == ""
            assert (await sandbox.bash("word=é; echo ${#word}; whoami", WAIT)).output == "1\nagent\n"
            assert list((await sandbox.collect()).files) == ["a.xlsx"]
    finally:
        subprocess.run(["podman", "rmi", f"localhost/safepro-sandbox:{version}"])
    assert not (tmp_path / "home/envs").exists()
