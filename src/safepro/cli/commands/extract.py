"""safepro extract FILE"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from safepro.documents import Extractor
from safepro.store.cache import Cache
from safepro.utils.text import read_bytes


def main(file: Path) -> None:
    with TemporaryDirectory() as scratch:  # looking at a file should leave no cache/ behind
        document = asyncio.run(Extractor(Cache(Path(scratch))).extract(read_bytes(file), file.name, ocr=True))
    sys.stdout.buffer.write(f"{document.text}\n".encode())  # UTF-8 in any locale, so no character is lost
    sys.stdout.flush()
