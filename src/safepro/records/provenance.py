"""Records when a reply was received, and which run paid for it."""

from safepro.utils.base import Record


class Provenance(Record):
    """All fields are None for what release 0.1.0 stored, which recorded none of them."""

    run: str | None = None  # the run's name
    run_id: str | None = None  # tells apart two results folders that have one name
    at: str | None = None  # UTC, in ISO 8601
    release: str | None = None


UNRECORDED = Provenance()
