"""Reads off a root folder what is installed in it. Nothing in the root is run, and no link leaves it."""

import re
from pathlib import Path, PurePosixPath

PROGRAM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
MAX_LINKS = 40  # as in the kernel


def inside(root: Path, path: str) -> Path:
    """Resolve a path's links as a process would whose root this is."""
    resolved, parts, links = root, list(PurePosixPath(path).parts), 0
    while parts:
        part = parts.pop(0)
        if part.startswith("/"):
            resolved = root
        elif part == "..":
            resolved = root if resolved == root else resolved.parent
        elif (resolved / part).is_symlink():
            if (links := links + 1) > MAX_LINKS:
                raise OSError(f"the links at {path} form a loop")
            parts[:0] = (resolved / part).readlink().parts
        else:
            resolved /= part
    return resolved


def find_program(root: Path, name: str) -> str | None:
    """The path at which a sandbox's shell would find the program, with its folder's links resolved."""
    for folder in PROGRAM_FOLDERS:
        if inside(root, f"{folder}/{name}").is_file():
            return f"/{inside(root, folder).relative_to(root)}/{name}"
    return None


def python_version(root: Path) -> tuple[int, int] | None:
    program = find_program(root, "python3")
    named = program and re.fullmatch(r"python3\.(\d+)", inside(root, program).name)
    return (3, int(named[1])) if named else None


def installed_packages(root: Path) -> dict[str, dict[str, str]]:
    """The version of each of Debian's packages, if the root has any, and of each of Python's."""
    status = inside(root, "/var/lib/dpkg/status")
    stanzas = status.read_text(errors="replace").split("\n\n") if status.is_file() else []
    fields = [dict(re.findall(r"^(Package|Status|Version): (.*)", stanza, re.M)) for stanza in stanzas]
    debian = {
        one["Package"]: one["Version"] for one in fields if one.get("Status", "").endswith(" installed")
    }
    python = {}
    interpreter = inside(root, find_program(root, "python3") or "/usr/bin/python3")
    for prefix in (interpreter.parents[1], inside(root, "/usr/local")):  # the later one shadows the earlier
        for folder in sorted(prefix.glob("lib/python3*/*-packages/*-*.*-info")):
            name, version, *_ = folder.stem.split("-")
            python[name.lower().replace("_", "-")] = version
    return {"debian": dict(sorted(debian.items())), "python": dict(sorted(python.items()))}
