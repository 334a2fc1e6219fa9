"""A Docker engine of the tests' own, which shares no socket, folder or network with any other."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

WAIT = 120


@contextmanager
def private_docker():
    """Yields the value for DOCKER_HOST."""
    with tempfile.TemporaryDirectory() as name:  # a Unix socket's path must be short
        folder = Path(name)
        host, log, config = f"unix://{folder}/docker.sock", folder / "log", folder / "daemon.json"
        config.write_text("{}")
        command = ["dockerd", f"--host={host}", f"--config-file={config}", f"--pidfile={folder}/pid"]
        command += [f"--data-root={folder}/data", f"--exec-root={folder}/run"]
        command += ["--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"]
        with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as engine:
            try:
                deadline = time.monotonic() + WAIT
                while subprocess.run(["docker", "--host", host, "version"], capture_output=True).returncode:
                    assert engine.poll() is None, log.read_text()
                    assert time.monotonic() < deadline, log.read_text()
                    time.sleep(0.5)
                yield host
            finally:
                engine.terminate()
