"""A Jupyter notebook: each cell's source, outputs and attachments, and any other prose in it."""

import base64
import json
import re
from typing import Any

from safepro.documents.readers import text
from safepro.documents.reading import Reading

_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read(content: bytes, out: Reading) -> None:
    source = text.decode(content)
    try:
        notebook = json.loads(source)
        cells = [dict(cell) for cell in notebook.pop("cells")]
    except (ValueError, KeyError, TypeError, AttributeError):
        text.write(source, out)  # not a notebook after all
        return
    for number, cell in enumerate(cells, 1):
        with out.attempt(name := f"cell {number}"):
            out.line(f"[{name}, {cell.get('cell_type')}]")
            text.write("".join(cell.pop("source", "")), out)
            for index, output in enumerate(cell.get("outputs", []), 1):
                out.line("[output]")
                text.write("".join(output.pop("text", "")), out)
                error = [output.pop(key) for key in ["ename", "evalue"] if key in output]
                text.write(_COLOUR.sub("", "\n".join([*error, *output.pop("traceback", [])])), out)
                _read_bundle(output.pop("data", {}), f"{name}, output {index}", out)
            for file_name, bundle in cell.pop("attachments", {}).items():
                _read_bundle(bundle, f"{name}, {file_name}", out)
        _read_leftovers(cell, out)
    _read_leftovers(notebook, out)


def _read_bundle(bundle: dict[str, Any], name: str, out: Reading) -> None:
    for media_type, value in bundle.items():
        with out.attempt(name):
            if media_type.endswith("json"):
                out.line(json.dumps(value, ensure_ascii=False))
            elif media_type == "text/html":
                from safepro.documents.readers.markup import write_html

                write_html("".join(value), out)
            elif media_type == "image/svg+xml":
                out.embedded("".join(value).encode(), name)
            elif media_type.startswith("text/") or media_type.endswith("javascript"):
                text.write("".join(value), out)
            else:
                out.embedded(base64.b64decode("".join(value)), name)


def _read_leftovers(value: object, out: Reading) -> None:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            _read_leftovers(child, out)
    elif isinstance(value, str) and text.is_prose(value):
        out.paragraphs(value, "metadata")
