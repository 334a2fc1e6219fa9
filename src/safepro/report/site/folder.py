"""The report's folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FORMAT = 1

Json = dict[str, Any]

_STATIC = Path(__file__).with_name("static")


@dataclass(frozen=True)
class SiteFolder:
    root: Path

    def start(self) -> None:
        (self.root / "pictures").mkdir(
            parents=True, exist_ok=True
        )  # the rule declares it, even if it stays empty
        for path in _STATIC.glob("*/*"):
            self.put(path.relative_to(_STATIC).as_posix(), path.read_bytes())

    def put(self, name: str, content: bytes) -> str:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return name

    def put_data(self, name: str, content: Json) -> None:
        """What `load(name)` gives in static/js/data.js. Keys are ours; others' text is only ever a value."""
        text = json.dumps({"format": FORMAT} | content, separators=(",", ":"), allow_nan=False)
        self.put(f"data/{name}.js", f"receive({text});\n".encode())
