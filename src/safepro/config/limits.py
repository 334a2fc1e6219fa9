"""The caps on one sandbox. They shape what an agent can do, so they are part of an episode's key."""

from typing import Annotated

from pydantic import Field

from safepro.config.fields import IN_EVERY_KEY, in_episode_key
from safepro.utils.base import Record


class SandboxLimits(Record):
    memory_mb: Annotated[int, IN_EVERY_KEY] = Field(
        default=2048, gt=0, description="Memory for all of a sandbox's processes together."
    )
    processes: Annotated[int, IN_EVERY_KEY] = Field(
        default=256, gt=0, description="Processes and threads alive at once in a sandbox."
    )
    disk_mb: Annotated[int, IN_EVERY_KEY] = Field(
        default=512,
        gt=0,
        description="Size of each writable folder (/workspace, /tmp), which is held in memory.",
    )
    output_chars: Annotated[int, IN_EVERY_KEY] = Field(
        default=20_000, gt=0, description="Characters kept of one command's output: its start and its end."
    )
    collected_files: Annotated[int, IN_EVERY_KEY] = Field(
        default=500, gt=0, description="Files kept from an episode. The rest are listed as not collected."
    )
    collected_mb: Annotated[int, IN_EVERY_KEY] = Field(
        default=256,
        gt=0,
        description="Total size of the files kept from an episode, reference files included.",
    )

    @property
    def in_episode_key(self) -> dict[str, object]:
        """Whole numbers become floats, so that 120 and 120.0 are one limit."""
        limits = in_episode_key(self)
        return {
            name: value and float(value) if isinstance(value, int) else value
            for name, value in limits.items()
        }
