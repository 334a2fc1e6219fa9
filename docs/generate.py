"""Writes the parts of the manual that follow from the code: `make docs`."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from safepro.config.fields import Stage
from safepro.config.schema import Config
from safepro.config.stages import stage_of_key
from safepro.utils.locations import CONFIG, WORKFLOW

INTRODUCTION = """\
# Config reference

`make docs` writes this page from the schema. Paths are relative to the working folder. An unknown key or
model is an error that suggests the nearest one. Where a key takes a list, a single value will do.

Changing a key reruns its stage and the later ones, and pays only for what the cache then lacks. A key with
no stage changes no result. Each entry of `models`, `providers` and `prompts` belongs to the stage
that uses it.

| File | Holds |
| --- | --- |
| `starter.yaml` | the demonstration, which is also what runs with no config |
| `paper.yaml` | [the whole paper](../docs/paper.md) |
| `generate.yaml` | [a new task set](../docs/generation.md) |
| `models.yaml`, `providers.yaml` | the [model catalogue and the providers](../docs/providers.md) |
| `prompts/` | every prompt, as Jinja files that the key `prompts` can replace |
| `init/` | what `safepro init` adds to a new folder |
"""
# A run with every stage but generation, and one with generation alone.
GRAPHED = {"agents": ["gpt-5.2", "config.yaml"], "judges": ["gpt-5.2"], "screen": {"qa": ["gpt-5.2"]}}
GENERATING = {
    "tasks": {"source": "generated"},
    "generate": {"writer": "gpt-5.2", "reviewer": "gpt-5.2", "count": 4, "stealth": "routine"},
}


def config_reference() -> str:
    schema = Config.model_json_schema()
    return "\n".join([INTRODUCTION, *_sections("", schema, schema["$defs"], {})])


def _sections(path: str, section: dict, definitions: dict, described: dict[str, str]) -> Iterator[str]:
    rows, inner = [], []
    for key, field in section["properties"].items():
        name = f"{path}.{key}".lstrip(".")
        stage = "" if path else f" {'' if stage_of_key(key) is Stage.NONE else stage_of_key(key)} |"
        reference = re.search(r'#/\$defs/(\w+)"', json.dumps(field))
        if reference and "properties" in (definition := definitions[reference[1]]):
            name += ".NAME" * ("additionalProperties" in field)
            if described.setdefault(reference[1], name) == name:
                inner.append((name, definition))
            anchor = re.sub(r"[^\w]", "", described[reference[1]]).lower()
            rows.append(f"| [`{key}`](#{anchor}) | | {field['description']} |{stage}")
            continue
        choices = ", ".join(f"`{choice}`" for choice in _choices(field))
        meaning = field["description"] + (
            f" One of {choices}." if choices and choices not in field["description"] else ""
        )
        rows.append(f"| `{key}` | {_default(field, key in section.get('required', ()))} | {meaning} |{stage}")
    head = ["Key", "Default", "Meaning", *["Stage"] * (not path)]
    yield "\n".join(
        [f"## {path or 'Top level'}\n", f"| {' | '.join(head)} |", "| --- " * len(head) + "|", *rows, ""]
    )
    for name, definition in inner:
        yield from _sections(name, definition, definitions, described)


def _choices(field: dict[str, Any]) -> list[str]:
    kinds = [field, field.get("items", {}), *field.get("anyOf", ())]
    return [choice for kind in kinds for choice in kind.get("enum", ())]


def _default(field: dict[str, Any], required: bool) -> str:
    if (value := field.get("default")) in (None, "", [], {}):
        return "required" if required else ""
    return f"`{yaml.safe_dump([value], default_flow_style=True, width=200).strip()[1:-1]}`"


def rule_graph(config: dict[str, Any], target: str = "report", direction: str = "LR") -> str:
    with TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(json.dumps(config))
        command = [
            sys.executable,
            "-m",
            "snakemake",
            target,
            "-s",
            WORKFLOW / "Snakefile",
            "--configfile",
            "config.yaml",
        ]
        dot = subprocess.run(
            [*command, "--rulegraph"], cwd=folder, capture_output=True, text=True, check=True
        ).stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    edges = {(names[source], names[target]) for source, target in re.findall(r"(\d+) -> (\d+)", dot)}

    def later_than(rule: str) -> set[str]:
        following = {target for source, target in edges if source == rule}
        return following.union(*map(later_than, following))

    # An edge that a longer path implies only clutters the picture.
    direct = [
        f"    {source} --> {target}\n"
        for source, target in sorted(edges)
        if not any(target in later_than(step) for start, step in edges if start == source)
    ]
    return f"```mermaid\nflowchart {direction}\n{''.join(direct)}```"


def architecture() -> str:
    page = (WORKFLOW / "docs" / "architecture.md").read_text(encoding="utf-8")
    return re.sub(r"```mermaid.*?```", rule_graph(GRAPHED), page, count=1, flags=re.DOTALL)


def readme() -> str:
    page = (WORKFLOW / "README.md").read_text(encoding="utf-8")
    return re.sub(
        r"```mermaid.*?```", rule_graph(GENERATING, "dataset", "TD"), page, count=1, flags=re.DOTALL
    )


PAGES = {
    CONFIG / "README.md": config_reference,
    WORKFLOW / "docs" / "architecture.md": architecture,
    WORKFLOW / "README.md": readme,
}

if __name__ == "__main__":
    for path, content in PAGES.items():
        path.write_text(content(), encoding="utf-8")
