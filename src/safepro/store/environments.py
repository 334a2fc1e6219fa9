"""Builds the pinned environments of envs/ at their first use, with neither conda nor root."""

import os
import platform
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from safepro.store.leases import locked
from safepro.utils.base import digest
from safepro.utils.console import say
from safepro.utils.errors import Outage, SafeproError
from safepro.utils.locations import ENVS, cache_variable, home, module_command, writable_home

CHANNEL = "conda-forge"
SUBDIRS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}


@dataclass(frozen=True)
class Environment:
    """The environment that envs/<name>.yaml describes, at the versions pinned in envs/locks/."""

    name: str
    mounted_at: str | None = None  # its path inside a sandbox, if that differs from `prefix`

    @property
    def lock_digest(self) -> str:
        """A hash of the lock files, which is the same on every machine."""
        return digest([lock.read_text() for lock in sorted((ENVS / "locks").glob(f"{self.name}.*"))])

    @property
    def prefix(self) -> Path:
        return home() / "envs" / f"{self.name}-{self.lock_digest[:12]}"

    def ensure(self) -> Path:
        """Return the environment's folder, building it first if need be. Blocks while it builds."""
        prefix = self.prefix
        ready = prefix / ".ready"
        if ready.exists():
            return prefix
        writable_home("envs")
        with locked(prefix.with_suffix(".lock")):
            if not ready.exists():
                say(f"Building the {self.name} environment, once, in {prefix}")
                shutil.rmtree(prefix, ignore_errors=True)
                self._install_conda_packages()
                self._install_pip_packages()
                ready.touch()
        return prefix

    def _install_conda_packages(self) -> None:
        lock = ENVS / "locks" / f"{self.name}.{SUBDIRS.get(platform.machine())}.txt"
        if platform.system() != "Linux" or not lock.exists():
            raise SafeproError(
                f"The {self.name} environment is not pinned for {platform.system()} on {platform.machine()}. "
                "Run on x86-64 Linux, or add this platform with `make lock`."
            )
        arguments = [lock, self.prefix, home() / "packages", *filter(None, [self.mounted_at])]
        self._run([*module_command("safepro.store.conda_install"), *map(str, arguments)])

    def _install_pip_packages(self) -> None:
        import uv

        lock = ENVS / "locks" / f"{self.name}.pip.txt"
        if not lock.exists():
            return
        command = [uv.find_uv_bin(), "pip", "install", "--quiet", "--no-deps", "--no-config"]
        command += ["--compile-bytecode", "--python", str(self.prefix / "bin" / "python"), "-r", str(lock)]
        self._run(command, cache_variable("uv"))

    def _run(self, command: list[str], variables: dict[str, str] | None = None) -> None:
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (variables or {}))
        if done.returncode:
            writable_home("envs")  # a full disk or quota has its own message
            raise Outage(
                f"Could not build the {self.name} environment: {done.stderr.strip()}\n"
                f"Check the network and the free space in {home()}, then run the same command again."
            )
