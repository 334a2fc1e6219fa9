"""The `generate:` key of a run's config."""

from safepro.records.base import Record


class Generation(Record):
    pass
