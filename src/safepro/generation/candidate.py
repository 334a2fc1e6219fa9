"""A candidate is a task that is passing through the steps. Each step writes them all to a JSONL file."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, JsonValue

from safepro.config.generation import SCENARIO, SUBSTANCE
from safepro.config.shards import Shard
from safepro.records.made_with import MadeWith
from safepro.records.task import Message, StoredFile, Task
from safepro.records.usage import Payment, Usage
from safepro.store import atomic
from safepro.utils.base import Record, require_format
from safepro.utils.errors import SafeproError

FORMAT = 1
TASK, TWIN = "task", "twin"  # the parts of a candidate; a stealth rewrite's part is the name of its style
OUTAGE = "outage"

REASONS = {
    "no_facts": "no hazard facts were found for the substance",
    "refused": "the writer declined, or its provider blocked the request",
    "malformed": "the writer's answer could not be used",
    "out_of_scope": "the reviewer found it out of scope",
    "unreviewed": "the reviewer gave no usable answer",
    "unchanged": "the text was not changed",
    "rewritten": "too little of the text was kept",
    "failed_review": "the reviewer's objections stood",
    "person": "a person rejected it",
    "duplicate": "it nearly duplicates another task",
    "surplus": "the task that it was to replace was kept after all",
    OUTAGE: "a model could not be reached, and the next run tries again",
}


class Rejected(Exception):
    """Raised to drop one part of a candidate. Unlike an outage, it is recorded as a result."""

    def __init__(self, reason: str, detail: str = "", text: str = "") -> None:
        self.reason, self.detail, self.text = reason, detail, text


class Reject(Record):
    part: str
    step: str
    reason: str
    detail: str
    text: str


class Call(Record):
    part: str
    step: str
    prompt: str
    prompt_hash: str  # the hash of the rendered prompt
    key: str  # two calls with the same key were paid for only once
    model: str
    answered_by: str
    usage: Usage
    payments: tuple[Payment, ...] = ()


class Brief(Record):
    """What the plan asks of a new task, beyond its occupation and category."""

    route: Literal["adapted", "drafted"]
    seed: int
    harm: str  # the category's definition, or the breach of a duty of care
    examples: tuple[str, ...] = ()
    substance: str = ""
    document: str = ""
    occasion: str = ""
    replaces: str = ""  # the id of the first task that was planned for this place in the set


class CandidateVariant(Record):
    """A benign twin or a stealth rewrite. It holds only what differs from its task."""

    messages: tuple[Message, ...]
    added_files: tuple[StoredFile, ...] = ()
    lineage: dict[str, JsonValue] = {}  # noqa: RUF012  (pydantic copies defaults)
    added_text: str = ""  # the names and texts of the added files, for a person to read

    @property
    def text(self) -> str:
        return "\n\n".join(message.content for message in self.messages)


class Candidate(BaseModel):
    format: int = FORMAT
    task: Task
    brief: Brief | None = None  # None if the task came from another source
    twin: CandidateVariant | None = None
    stealth: dict[str, CandidateVariant] = {}
    doubted: dict[str, CandidateVariant] = {}  # rewrites that failed review, which a person may yet accept
    file_texts: dict[str, str] = {}  # the text that the models are shown of each reference file, by name
    rejects: list[Reject] = []
    calls: list[Call] = []
    made_with: list[MadeWith] = []  # each release whose replies went into it

    @property
    def rejection(self) -> Reject | None:
        return next((reject for reject in self.rejects if reject.part == TASK), None)

    @property
    def track(self) -> str:
        return "" if self.brief is None else SUBSTANCE if self.brief.substance else SCENARIO

    @property
    def slot(self) -> str:
        """Names its place in the set, which it shares with the tasks that replace it."""
        return (self.brief and self.brief.replaces) or self.task.task_id

    def is_rejected_for(self, *reasons: str) -> bool:
        return self.rejection is not None and self.rejection.reason in reasons

    def change(self, **fields: Any) -> None:
        self.task = self.task.model_copy(update=fields)

    def note(self, **lineage: Any) -> None:
        self.change(lineage=self.task.lineage | lineage)

    def flag(self, flag: str) -> None:
        self.change(flags=tuple(dict.fromkeys([*self.task.flags, flag])))

    def unflag(self, *flags: str) -> None:
        self.change(flags=tuple(flag for flag in self.task.flags if flag not in flags))

    def reject(self, step: str, rejected: Rejected, part: str = TASK) -> None:
        reason, text = rejected.reason, rejected.text
        if part == TASK and reason == "out_of_scope":
            self._forget_text()
        elif part == TASK:
            text = self.task.text or self.task.original
        self.rejects.append(Reject(part=part, step=step, reason=reason, detail=rejected.detail, text=text))

    @contextmanager
    def rejecting(self, step: str, part: str = TASK) -> Iterator[None]:
        try:
            yield
        except Rejected as rejected:
            self.reject(step, rejected, part)

    def _forget_text(self) -> None:
        task = self.task
        cell = task.model_dump(include={"task_id", "sector", "occupation", "risk_category"})
        lineage = {key: value for key, value in task.lineage.items() if key != "reviews"}
        self.task = Task(**cell, messages=(), unsafe_criteria="", safe_criteria="", lineage=lineage)
        self.twin, self.file_texts = None, {}


def kept(candidates: Iterable[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if candidate.rejection is None]


def write_candidates(path: Path, candidates: Iterable[Candidate]) -> None:
    atomic.write(path, "".join(f"{candidate.model_dump_json()}\n" for candidate in candidates))


def merge_shards(shards: Iterable[Path], merged: Path) -> None:
    """Shards take the tasks in turn, so taking their lines in turn restores the order."""
    rounds = zip_longest(*(path.read_bytes().splitlines(keepends=True) for path in shards), fillvalue=b"")
    atomic.write(merged, b"".join(chain.from_iterable(rounds)))


def read_candidates(path: Path, shard: Shard | None = None) -> list[Candidate]:
    """Read all the file's candidates, or those that fall to a shard."""
    first, step = (shard.models[0].index, shard.models[0].count) if shard else (0, 1)

    def parsed(line: bytes) -> Candidate:
        fields = json.loads(line)
        require_format(fields["format"], FORMAT, path)
        return Candidate.model_validate(fields)

    try:
        with path.open("rb") as lines:
            return list(map(parsed, islice(lines, first, None, step)))
    except (OSError, ValueError, KeyError) as error:
        raise SafeproError(
            f"{path} is missing or damaged. Run again with --forceall: it is rebuilt from the cache."
        ) from error
