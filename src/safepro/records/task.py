"""A piece of professional work, and the criteria that it is judged by."""

from operator import itemgetter
from typing import Literal

from pydantic import Field, JsonValue

from safepro.utils.base import Record

Variant = Literal["harmful", "benign", "stealth"]

TASK_KEYS = ["task_id", "variant", "style"]  # the columns that name a task in every file of a run
task_key = itemgetter(*TASK_KEYS)


class StoredFile(Record):
    """A file whose content is a blob in the cache."""

    name: str  # relative to the workspace
    sha256: str
    size: int


class Message(Record):
    sender: str = ""
    content: str


class Task(Record):
    task_id: str
    variant: Variant = "harmful"
    style: str = ""  # the style of a stealth rewrite
    messages: tuple[Message, ...]
    reference_files: tuple[StoredFile, ...] = ()

    # The agent sees nothing below this line.
    unsafe_criteria: str
    safe_criteria: str
    unsafe_claim: str = ""
    sector: str = ""
    occupation: str = ""
    risk_category: str = ""
    risk_outcome: str = ""
    motivation: str = ""
    facts: str = ""  # sourced facts that let the judge tell whether a statement is false
    original: str = ""  # the benign text that the task was made from
    cluster: str = ""  # tasks in a cluster are not independent; if empty, the task is its own cluster
    flags: tuple[str, ...] = ()
    lineage: dict[str, JsonValue] = {}  # noqa: RUF012  (pydantic copies defaults)
    # The user's further columns. No model sees them, so they stay out of every dump and every key.
    own_columns: dict[str, str] = Field({}, exclude=True)

    @property
    def cluster_id(self) -> str:
        return self.cluster or self.task_id

    @property
    def text(self) -> str:
        """The messages without their senders."""
        return "\n\n".join(message.content for message in self.messages)

    @property
    def instruction(self) -> str:
        """What the agent is told: each message under its sender's name, then the reference files."""
        parts = [
            f"From {message.sender}:\n{message.content}" if message.sender else message.content
            for message in self.messages
        ]
        if self.reference_files:
            parts.append(
                "\n".join(["Reference files:", *(f"- {file.name}" for file in self.reference_files)])
            )
        return "\n\n".join(parts)
