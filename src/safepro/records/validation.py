"""The `validation:` key of a run's config."""

from safepro.records.base import Record


class Validation(Record):
    pass
