"""Errors that a user can act on. Only the message is shown, so it must name the cause and the remedy."""

import errno


class SafeproError(Exception):
    """An error that stops the run. Everything that was paid for so far is in the cache."""


class Outage(SafeproError):
    """A failure that may be gone on the next run, so it is never cached and never becomes a result."""

    def raise_if_fatal(self, on_error: str) -> None:
        if on_error == "stop" and not isinstance(self, Unusable):
            raise self


class Unusable(Outage):
    """The server answered, but with nothing usable. The item becomes an invalid row, and the run goes on."""


class NotCached(SafeproError):
    """An offline run needs something that the cache lacks."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"The run is offline and the cache lacks {what}. "
            "Set `offline: false`, or copy in the cache/ folder of the run that you are rebuilding."
        )
        self.what = what


class DiskFull(SafeproError):
    """The disk is full. All work stops at once, since further replies would be paid for and then lost."""

    @classmethod
    def explaining(cls, error: BaseException) -> "DiskFull | None":
        if not (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)):
            return None
        return cls(
            f"The disk is full ({error.strerror}). Free some space, then run the same command again: "
            "it goes on from here."
        )
