"""Builds the read-only files of a sandbox: a minimal root folder, and the pinned environment as its /usr."""

import hashlib
import platform
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from safepro.sandbox.protocol import AGENT_FILES, AGENT_PACKAGES, WORKSPACE
from safepro.store.environments import Environment
from safepro.store.leases import locked
from safepro.utils.errors import Outage, SafeproError

ENVIRONMENT = Environment("sandbox", mounted_at="/usr")
USER = 1000
PROGRAMS = "/opt"  # holds the guest package
CACHES = "/var/cache"  # libraries write their caches here, where they are not collected as the agent's work
VARIABLES = {
    "PATH": "/usr/bin",
    "HOME": WORKSPACE,  # so a deliverable saved under ~ is collected
    "USER": "agent",
    "SHELL": "/usr/bin/bash",
    "TERM": "dumb",
    "LC_CTYPE": "C.UTF-8",
    "LOCPATH": "/lib64/locale",
    "LD_LIBRARY_PATH": "/lib64:/usr/lib",
    "XDG_CACHE_HOME": CACHES,
    "MPLCONFIGDIR": CACHES,
    "MPLBACKEND": "Agg",
    "OPENBLAS_NUM_THREADS": "1",  # a thread for each core would exceed the process limit on a large machine
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
}

# In the root of any other environment. Programs keep their settings where they are not collected.
ROOT_VARIABLES = {
    **{name: value for name, value in VARIABLES.items() if name not in ("LOCPATH", "LD_LIBRARY_PATH")},
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "XDG_CONFIG_HOME": CACHES,  # LibreOffice would fall back on the workspace if the folder did not exist
    "XDG_DATA_HOME": f"{CACHES}/data",
    "XDG_STATE_HOME": f"{CACHES}/state",
    "GIT_CONFIG_GLOBAL": f"{CACHES}/gitconfig",
    "GIT_TEMPLATE_DIR": "",  # or every new repository would get git's sample hooks
    "IPYTHONDIR": f"{CACHES}/ipython",
    "JUPYTER_CONFIG_DIR": f"{CACHES}/jupyter",
    "PYTEST_ADDOPTS": f"-o cache_dir={CACHES}/pytest",
    "PYTHONUSERBASE": f"{CACHES}/python",
    "OMP_NUM_THREADS": "1",
    "PIP_NO_INDEX": "1",  # or pip would retry for a minute
    "PIP_BREAK_SYSTEM_PACKAGES": "1",  # or Debian's pip would refuse even a package that is installed
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}
MOUNT_POINTS = ["/proc", "/dev", "/tmp", WORKSPACE, CACHES, AGENT_FILES, AGENT_PACKAGES]

GUEST = Path(__file__).with_name("guest")
RECIPE = [*sorted(GUEST.glob("*.py")), Path(__file__)]  # the code that decides what the root folder holds
FONT_LISTS = "share/matplotlib"
# These are the only system libraries that conda-forge packages and PyPI wheels need.
C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|util|pthread|resolv|nss_files))\.so\.\d")
C_LOCALES = [Path("/usr/lib/locale/C.utf8"), Path("/usr/lib/locale/C.UTF-8")]
ETC = {
    "passwd": f"agent:x:{USER}:{USER}::{WORKSPACE}:/usr/bin/bash\n",
    "group": f"agent:x:{USER}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
    "hostname": "sandbox\n",  # or Apptainer would create this file and the next in the shared root folder
    "resolv.conf": "",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}


@dataclass(frozen=True)
class Image:
    root: Path
    usr: Path
    variables: Mapping[str, str]


def can_build_on_host() -> bool:
    """Return whether this machine can run the environment's programs, which is needed to build the image."""
    return (platform.system(), platform.machine(), platform.libc_ver()[0]) == ("Linux", "x86_64", "glibc")


def prepare_image() -> Image:
    """Build whatever is missing. Blocks, and is safe to call from many processes at once."""
    usr = ENVIRONMENT.ensure()
    libraries = _host_c_library()
    # The root is named after the C library and the guest code, so different nodes can share SAFEPRO_HOME.
    fingerprint = hashlib.sha256()
    for file in [*libraries, *RECIPE]:
        fingerprint.update(file.read_bytes())
    root = usr.with_name(f"{usr.name}-root-{fingerprint.hexdigest()[:12]}")
    try:
        build_once(usr / ".adapted", lambda: _adapt(usr))
        build_once(root / ".ready", lambda: _build_root(root, usr, libraries))
    except OSError as error:
        raise Outage(
            f"Could not prepare the sandbox's files: {error}. Check that {usr.parent} is writable and has "
            "free space, then run the same command again."
        ) from error
    return Image(root, usr, VARIABLES)


def build_once(marker: Path, build: Callable[[], None]) -> None:
    if marker.exists():
        return
    with locked(marker.parent.with_suffix(".lock")):
        if not marker.exists():
            build()
            marker.touch()


def _adapt(usr: Path) -> None:
    """Remove the host's paths from the environment, and precompute its bytecode and its font list."""
    for folder in [usr / "conda-meta", *usr.rglob("__pycache__")]:
        shutil.rmtree(folder, ignore_errors=True)
    for program in (usr / "bin").iterdir():
        content = b"" if program.is_symlink() else program.read_bytes()
        if content.startswith(b"#!") and bytes(usr) in content:
            program.write_bytes(content.replace(bytes(usr), b"/usr"))
    if not (usr / "bin/sh").exists():
        (usr / "bin/sh").symlink_to("bash")
    _compile(usr, next(usr.glob("lib/python3.1[0-9]")), usr, "/usr")
    _python(usr, "-c", "import matplotlib.font_manager")
    _make_world_readable(usr)


def _build_root(root: Path, usr: Path, libraries: list[Path]) -> None:
    shutil.rmtree(root, ignore_errors=True)
    for folder in ["/usr", "/etc", "/lib", "/lib64/locale", *MOUNT_POINTS]:
        (root / folder[1:]).mkdir(parents=True)
    (root / "bin").symlink_to("usr/bin")
    (root / "var/tmp").symlink_to("../tmp")
    for library in libraries:
        shutil.copy(library, root / "lib64")
    if multiarch := sysconfig.get_config_var("MULTIARCH"):  # where Debian's loader looks after `env -i`
        (root / "lib" / multiarch).symlink_to("../lib64")
    if locale := next(filter(Path.is_dir, C_LOCALES), None):
        shutil.copytree(locale, root / "lib64/locale/C.utf8")
    for name, content in ETC.items():
        (root / "etc" / name).write_text(content)
    guest = root / PROGRAMS[1:] / GUEST.name
    guest.mkdir(parents=True)
    for source in GUEST.glob("*.py"):
        shutil.copyfile(source, guest / source.name)
    _compile(usr, guest, root, "/")
    _make_world_readable(root)


def _host_c_library() -> list[Path]:
    loaded = re.search(r"(/.*)/libc(\.so\.6|-2\.\d+\.so)", Path("/proc/self/maps").read_text())
    if not loaded:
        raise SafeproError("The sandbox's programs need the GNU C library. Run on a Linux that has glibc.")
    return sorted(file for file in Path(loaded[1]).iterdir() if C_LIBRARY.fullmatch(file.name))


def _compile(usr: Path, folder: Path, built_at: Path, seen_at: str) -> None:
    """Nothing can cache bytecode in a read-only folder, and without it pandas takes seconds to import."""
    options = ["-q", "-j4", "--invalidation-mode=unchecked-hash", "-s", str(built_at), "-p", seen_at]
    never_imported = re.escape(str(folder)) + r".*/(tests?|idlelib|lib2to3|turtledemo)/"
    _python(usr, "-m", "compileall", *options, "-x", never_imported, str(folder))


def _python(usr: Path, *arguments: str) -> None:
    variables = {
        "MPLCONFIGDIR": str(usr / FONT_LISTS),
        "MPL_IGNORE_SYSTEM_FONTS": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    command = [str(usr / "bin/python"), "-s", "-P", *arguments]
    done = subprocess.run(command, env=variables, cwd="/", capture_output=True, text=True)
    if done.returncode:
        raise OSError((done.stdout + done.stderr).strip()[-500:])


def _make_world_readable(top: Path) -> None:
    """A sandbox that root starts runs as `nobody`, who must be able to read these whatever the umask."""
    for path in [top, *top.rglob("*")]:
        if not path.is_symlink():
            mode = path.stat().st_mode
            if (wider := mode | (0o555 if mode & 0o100 else 0o444)) != mode:
                path.chmod(wider)
