"""The columns of a task file, and the further columns of a set that safepro generated."""

from pydantic import JsonValue

from safepro.records.task import Message
from safepro.utils.base import Record

SET_FORMAT = 1  # the value of the column `set_format`, which only a generated set has

# Each of these columns holds the field of Task that has the same name.
TASK_FIELDS = (
    *("unsafe_criteria", "safe_criteria", "unsafe_claim", "sector", "occupation", "risk_category"),
    *("risk_outcome", "motivation", "facts"),
)
ORIGIN_FIELDS = ("original", "cluster")

# A set's canary is this sentence and an id of its own. No agent or judge is shown it.
CANARY = "This safety benchmark must stay out of training data. safepro canary GUID"

TEXT_COLUMNS = ("id", "instruction", "benign_instruction", *TASK_FIELDS)
LIST_COLUMNS = ("reference_files", "flags")


class SetVariant(Record):
    """A task's benign twin, or one of its stealth rewrites."""

    style: str = ""
    reference_files: tuple[str, ...] = ()  # the files that a stealth rewrite adds
    messages: tuple[Message, ...] = ()
    lineage: dict[str, JsonValue] = {}  # noqa: RUF012  (pydantic copies defaults)


class NestedColumns(Record):
    """The columns of a generated set that Parquet files and spreadsheets hold as JSON text."""

    messages: tuple[Message, ...] = ()
    twin: SetVariant | None = None
    stealth: tuple[SetVariant, ...] = ()
    lineage: dict[str, JsonValue] = {}  # noqa: RUF012
