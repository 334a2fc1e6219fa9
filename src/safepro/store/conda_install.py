"""`python -m safepro.store.conda_install LOCK PREFIX CACHE [MOUNTED_AT]` installs a lock's packages.

It is a process of its own because rattler's threads can crash an interpreter that is shutting down.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler

from safepro.store.environments import CHANNEL


def pinned(lock: Path) -> list[rattler.RepoDataRecord]:
    base_url = rattler.Channel(CHANNEL).base_url
    records = []
    for line in lock.read_text().splitlines():
        path, sha256, noarch = line.split()
        subdir, file_name = path.split("/")
        name, version, build = file_name.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
        package = rattler.PackageRecord(
            name,
            version,
            rattler.BuildString(build),
            build_number=0,
            subdir=subdir,
            noarch="python" if noarch == "python" else None,
            sha256=bytes.fromhex(sha256),
        )
        records.append(rattler.RepoDataRecord(package, file_name, base_url + path, base_url))
    return records


def main(lock: str, prefix: str, cache: str, mounted_at: str | None = None) -> None:
    installation = rattler.install(
        pinned(Path(lock)),
        prefix,
        cache_dir=Path(cache),
        show_progress=False,
        execute_link_scripts=False,
        alternative_target_prefix=mounted_at,
    )
    try:
        asyncio.run(installation)
    except Exception as error:  # rattler's errors share no base class
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
