"""The only stored values that may differ from a release's. Each entry says why."""

from fnmatch import fnmatchcase

# An entry is a file in the results folder and a column or dotted JSON key in it, and `*` stands for any text.
# The column or key itself still has to be there.
ALLOWED = (
    # These record what made the results, and are no result themselves.
    ("manifest.json", "versions.*"),
    ("manifest.json", "data.prompts.*"),
    # This is a digest of whole rows of tasks.parquet, which may gain columns and is compared on its own.
    ("manifest.json", "data.tasks"),
)


def may_change(file, key, also=()):
    return any(fnmatchcase(file, name) and fnmatchcase(key, keys) for name, keys in (*ALLOWED, *also))
