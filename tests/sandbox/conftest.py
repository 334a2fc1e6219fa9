"""A test that takes `sandbox` or `kind` runs on every back end, and fails on one that cannot start."""

import os
from functools import cache

import pytest

from safepro.config.limits import SandboxLimits
from safepro.sandbox import open_sandbox, prepare_sandbox
from tests.sandbox.private_docker import private_docker

CONTAINERS = [pytest.param(name, marks=pytest.mark.containers) for name in ("apptainer", "podman", "docker")]


@pytest.fixture(scope="session")
def docker_host():
    if os.geteuid() != 0:
        pytest.skip("only root can start a Docker engine for the tests")
    with private_docker() as host:
        yield host


@pytest.fixture(params=["bubblewrap", *CONTAINERS])
def kind(request, monkeypatch):
    if request.param == "docker":
        monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("docker_host"))
    prepare_once(request.param)
    return request.param


prepare_once = cache(prepare_sandbox)


@pytest.fixture
async def sandbox(kind):
    async with open_sandbox(SandboxLimits(), kind) as opened:
        yield opened
