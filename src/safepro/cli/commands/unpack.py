"""safepro unpack FILE"""

from pathlib import Path

from safepro.records.text import plural
from safepro.store.pack_archive import CONFIG_NAME, extract_archive


def main(file: Path) -> None:
    count = extract_archive(file, Path())
    print(
        f"Unpacked {plural(count, 'file')}. To rebuild the tables and the report: safepro run {CONFIG_NAME}"
    )
