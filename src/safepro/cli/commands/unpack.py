"""safepro unpack FILE"""

from pathlib import Path
from zipfile import ZipFile

from safepro.packs.archive import CONFIG_NAME, extract_archive
from safepro.store.cache_use import note_unpacked
from safepro.utils.text import plural


def main(file: Path) -> None:
    count = extract_archive(file, Path())
    with ZipFile(file) as archive:
        note_unpacked(Path("cache"), (name.removeprefix("cache/") for name in archive.namelist()))
    print(
        f"Unpacked {plural(count, 'file')}. To rebuild the tables and the report: safepro run {CONFIG_NAME}"
    )
