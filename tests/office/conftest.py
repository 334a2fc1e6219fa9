from tests.sandbox.conftest import docker_host, kind  # noqa: F401
