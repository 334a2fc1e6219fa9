"""A program that is run as an agent: the user's own, or one of the recipes in data/recipes/."""

from functools import cache
from typing import Literal, Self

import yaml
from pydantic import Field, model_validator

from safepro.config.access import KeyCommand
from safepro.config.fields import ModelName, NameList
from safepro.config.program import Program
from safepro.config.provider import Api
from safepro.utils.base import Record
from safepro.utils.locations import DATA
from safepro.utils.text import suggestion

RECIPES = DATA / "recipes"


class Recipe(Record):
    """A recipe.yaml. Beside it are requirements.txt, which pins the packages, and the folder agent/."""

    format: Literal[1]
    apis: tuple[Api, ...]  # the wire formats that the program can be set to use
    command: tuple[str, ...]
    mcp: bool = False  # whether it starts the servers in SAFEPRO_MCP_CONFIG
    env: dict[str, str] = Field(default_factory=dict)


@cache
def recipes() -> dict[str, Recipe]:
    """Every job calls this as it starts, so it avoids `read_yaml`, whose encoding detector loads slowly."""
    files = sorted(RECIPES.glob("*/recipe.yaml"))
    return {path.parent.name: Recipe(**yaml.load(path.read_bytes(), yaml.CSafeLoader)) for path in files}


class Scaffold(Program):
    command: KeyCommand = Field((), description=Program.model_fields["command"].description)
    recipe: str | None = Field(
        None,
        description=f"A shipped program, in place of `command`: {', '.join(f'`{n}`' for n in recipes())}.",
    )
    model: ModelName = Field(description="The model that answers all its requests, whichever they name.")
    allow: NameList = Field(
        (), description="What the gateway would withhold, such as `web_search` or `urls`, and is to pass on."
    )

    mcp_servers: NameList = Field(
        (), description="Those of `mcp_servers` that it is to start. SAFEPRO_MCP_CONFIG tells it how."
    )

    @model_validator(mode="after")
    def _has_one_program(self) -> Self:
        if self.recipe is None and not self.command:
            raise ValueError(f"give a `command`, or a `recipe`: {', '.join(recipes())}")
        if self.recipe is not None and self.recipe not in recipes():
            raise ValueError(f"unknown recipe '{self.recipe}'. {suggestion(self.recipe, recipes())}")
        if self.recipe and (self.command or self.files or self.requirements):
            raise ValueError(
                "a `recipe` has its own `command`, `files` and `requirements`. Remove them, or remove "
                f"`recipe` and start from a copy of {RECIPES / self.recipe}"
            )
        if self.recipe and self.mcp_servers and not recipes()[self.recipe].mcp:
            raise ValueError(f"the recipe '{self.recipe}' cannot use MCP servers. Remove `mcp_servers`")
        return self

    @property
    def program(self) -> Program:
        """A recipe is looked up only now, so that no stored config holds the path of this installation."""
        if self.recipe is None:
            return self
        recipe, folder = recipes()[self.recipe], RECIPES / self.recipe
        return Program(
            command=recipe.command,
            files=folder / "agent",
            requirements=folder / "requirements.txt",
            env=recipe.env | self.env,
        )
