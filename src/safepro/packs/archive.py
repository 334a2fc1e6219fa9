"""A pack as a file: a zip of config.yaml and cache/, with a hash for every member."""

import hashlib
import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from safepro.config.access import private_keys_in
from safepro.store import atomic
from safepro.store.cache_use import LOCK
from safepro.utils.base import require_format
from safepro.utils.errors import SafeproError
from safepro.utils.text import read_yaml

FORMAT = 1
CONFIG_NAME = "config.yaml"
_INDEX = "index.json"
_LARGEST_INDEX = 2**30
_TEMPLATE_SWITCHES = {"__use_yte__"}  # with this key, Snakemake runs the Python in a config file
_PLAIN_STEP = re.compile(r"(?!\.{1,2}\Z)[^\\\x00]+")


def members_of(folder: Path) -> list[Path]:
    files = {path for path in (folder / "cache").rglob("*") if path.is_file()} - {folder / "cache" / LOCK}
    return [folder / CONFIG_NAME, *sorted(files)]


def write_archive(folder: Path, path: Path) -> None:
    """Zips the folder. The same folder always gives the same bytes."""
    draft = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(draft, "w") as archive:
            hashes = {}
            for member in members_of(folder):
                name, content = member.relative_to(folder).as_posix(), member.read_bytes()
                hashes[name] = hashlib.sha256(content).hexdigest()
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
            index = json.dumps({"format": FORMAT, "files": hashes}, indent=0)
            archive.writestr(zipfile.ZipInfo(_INDEX), index, zipfile.ZIP_DEFLATED)
        draft.replace(path)
    except OSError as error:
        raise SafeproError(f"Cannot write {path}: {error.strerror}. Give --out another file.") from error
    finally:
        if draft.exists():
            draft.unlink()


def extract_archive(path: Path, folder: Path) -> int:
    """Returns the number of files. Nothing is written if the pack is damaged or would replace a file."""
    with _opened(path) as archive:
        hashes = _read_index(archive, path)
        if (size := sum(member.file_size for member in archive.infolist())) > shutil.disk_usage(folder).free:
            raise SafeproError(f"{path} unpacks to {size / 1e9:,.1f} GB, and this disk has less. Free some.")
        for name, sha256 in hashes.items():
            with archive.open(name) as member:
                if hashlib.file_digest(member, "sha256").hexdigest() != sha256:  # type: ignore[call-overload]
                    raise _refused(path, f"{name} does not match its hash")
            _require_free(folder / name, sha256)
        _require_harmless(archive.read(CONFIG_NAME), path)
        for name in hashes:
            atomic.write(folder / name, archive.read(name))
    return len(hashes)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    if not path.is_file():
        raise SafeproError(f"There is no file {path}. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise _refused(path, "it is damaged, or is not a pack") from error
    except OSError as error:
        raise SafeproError(f"Cannot unpack {path}: {error}. Check the file and this folder.") from error


def _read_index(archive: zipfile.ZipFile, path: Path) -> dict[str, str]:
    names = archive.namelist()
    for name in names:
        first, *rest = name.split("/")
        inside = first == "cache" and rest and all(map(_PLAIN_STEP.fullmatch, rest))
        if not (inside or name in (CONFIG_NAME, _INDEX)):
            raise _refused(path, f"it holds {name!r}, which lies outside config.yaml and cache/")
    if _INDEX not in names or archive.getinfo(_INDEX).file_size > _LARGEST_INDEX:
        raise _refused(path, "it is not a pack")
    match json.loads(archive.read(_INDEX)):
        case {"format": int(version), "files": dict(hashes)} if CONFIG_NAME in hashes:
            require_format(version, FORMAT, path)
            if differing := sorted(set(names) ^ {*hashes, _INDEX}):
                raise _refused(path, f"its index and its content differ on {differing[0]}")
            return hashes
        case {"format": int(version)}:
            require_format(version, FORMAT, path)
    raise _refused(path, "its index is damaged")


def _require_harmless(config: bytes, path: Path) -> None:
    """`safepro pack` writes none of these keys. They would run a stranger's code or send out variables."""
    with TemporaryDirectory() as folder:
        (copy := Path(folder, CONFIG_NAME)).write_bytes(config)
        try:
            written = read_yaml(copy)
        except SafeproError as error:
            raise _refused(path, f"its {CONFIG_NAME} is not valid YAML") from error
    if isinstance(written, dict):
        for key in (
            *private_keys_in(written),
            *_program_sources(written),
            *written.keys() & _TEMPLATE_SWITCHES,
        ):
            raise _refused(path, f"its {CONFIG_NAME} sets `{key}`, which a pack must not do on your machine")


def _program_sources(written: dict[str, object]) -> Iterator[str]:
    """`requirements` can run a package's build code, and `files` could show an agent any of your folders."""
    for section in ("scaffolds", "mcp_servers"):
        for name, entry in entries.items() if isinstance(entries := written.get(section), dict) else ():
            if isinstance(entry, dict):
                yield from (f"{section}.{name}.{key}" for key in ("files", "requirements") if key in entry)


def _require_free(target: Path, sha256: str) -> None:
    """Refuses to replace a different file, which would change the tables and lose work that was paid for."""
    if target.exists() and (target.is_dir() or hashlib.sha256(target.read_bytes()).hexdigest() != sha256):
        raise SafeproError(f"{target} is here already, with other content. Unpack in an empty folder.")


def _refused(path: Path, why: str) -> SafeproError:
    return SafeproError(f"{path} was not unpacked: {why}. Ask its maker for another copy.")
