"""The `screen:` key of a run's config."""

from safepro.records.base import Record


class Screening(Record):
    pass
