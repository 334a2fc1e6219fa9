"""safepro unpack FILE"""

from pathlib import Path

from safepro.packs.archive import CONFIG_NAME, extract_archive
from safepro.utils.text import plural


def main(file: Path) -> None:
    count = extract_archive(file, Path())
    print(
        f"Unpacked {plural(count, 'file')}. To rebuild the tables and the report: safepro run {CONFIG_NAME}"
    )
