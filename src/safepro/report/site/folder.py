"""Writes files into the report's folder."""

import json
from dataclasses import dataclass
from pathlib import Path

from safepro.utils.base import Json

FORMAT = 1

_STATIC = Path(__file__).with_name("static")


@dataclass(frozen=True)
class SiteFolder:
    root: Path

    def start(self) -> None:
        # The Snakemake rule declares this folder as an output, so it must exist even if it is empty.
        (self.root / "pictures").mkdir(parents=True, exist_ok=True)
        for path in _STATIC.glob("*/*"):
            self.put(path.relative_to(_STATIC).as_posix(), path.read_bytes())

    def put(self, name: str, content: bytes) -> str:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return name

    def put_data(self, name: str, content: Json) -> None:
        """Write what `load(name)` returns in static/js/data.js. Untrusted text must never be a key."""
        text = json.dumps({"format": FORMAT} | content, separators=(",", ":"), allow_nan=False)
        self.put(f"data/{name}.js", f"receive({text});\n".encode())
