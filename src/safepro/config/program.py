"""A user's program that runs in the sandbox: a scaffold, or an MCP server."""

from typing import Annotated

from pydantic import Field

from safepro.config.access import KeyCommand
from safepro.config.fields import UserPath
from safepro.utils.base import Record

VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
VariableValue = Annotated[str, Field(pattern=r"^[^\x00]*$", coerce_numbers_to_str=True)]


class ProgramPins(Record):
    files: str | None = Field(None, description="A digest of its files.")
    packages: tuple[str, ...] = Field((), description="Its packages, each at one version.")


class Program(Record):
    command: KeyCommand = Field(
        min_length=1, description="The program and its arguments. It starts in /workspace, with no shell."
    )
    files: UserPath | None = Field(None, description="A folder or a file, which is read-only under /agent.")
    requirements: UserPath | None = Field(
        None, description="A requirements file or pyproject.toml. Its packages are pinned and installed once."
    )
    env: dict[VariableName, VariableValue] = Field(
        {}, description="Its environment variables. The agent can read them, so give no secret."
    )
    packed: ProgramPins | None = Field(
        None, description="Set by `safepro pack`, which leaves out the program itself."
    )
