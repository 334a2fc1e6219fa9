"""The public name of the error that safepro raises."""

from safepro.utils.errors import DiskFull, NotCached, Outage, SafeproError

__all__ = ["DiskFull", "NotCached", "Outage", "SafeproError"]
