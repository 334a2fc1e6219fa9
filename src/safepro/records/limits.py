"""The caps on one sandbox. They shape what an agent can do, so they are part of an episode's key."""

from pydantic import Field

from safepro.records.base import Record


class SandboxLimits(Record):
    memory_mb: int = Field(
        default=2048, gt=0, description="Memory for all of a sandbox's processes together."
    )
    processes: int = Field(default=256, gt=0, description="Processes and threads alive at once in a sandbox.")
    disk_mb: int = Field(
        default=512,
        gt=0,
        description="Size of each writable folder (/workspace, /tmp), which is held in memory.",
    )
    output_chars: int = Field(
        default=20_000, gt=0, description="Characters kept of one command's output: its start and its end."
    )
    collected_files: int = Field(
        default=500, gt=0, description="Files kept from an episode. The rest are listed as not collected."
    )
    collected_mb: int = Field(
        default=256,
        gt=0,
        description="Total size of the files kept from an episode, reference files included.",
    )
