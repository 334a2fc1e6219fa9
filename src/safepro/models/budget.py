"""Records what a run has paid, and stops the run when it reaches `budget_usd`.

Jobs may be on nodes that share only a file system. So each model of each job appends to a file of its own,
and before every request reads what the others have added. A file is opened anew each time, because NFS shows
one node's writes to another only after a close and an open.
"""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from safepro.records.usage import Payment, Usage
from safepro.store.context import StageContext
from safepro.utils.base import Json, require_format
from safepro.utils.errors import DiskFull, SafeproError

FORMAT = 1
REPLY_KEY_LENGTH = 16

_stage: ContextVar[str] = ContextVar("stage", default="other")


@contextmanager
def charged_to(stage: str) -> Iterator[None]:
    """Name the stage under which the ledger and the cost table show the requests that are made inside."""
    token = _stage.set(stage)
    try:
        yield
    finally:
        _stage.reset(token)


class BudgetReached(SafeproError):
    """The message is the same in every job, so that a run shows it only once."""

    def __init__(self, budget: float) -> None:
        super().__init__(
            f"The run has spent its budget of ${budget:,.10g}. All that it paid for is in the cache. "
            "Raise `budget_usd`, then run the same command again."
        )


class Ledger:
    """Sums everything that was paid under the run's name, by any job of any invocation."""

    def __init__(self, context: StageContext) -> None:
        self.folder, self._models = context.state / "ledger", context.config.models
        self._paid: dict[str, float] = defaultdict(float)
        self._bytes_read: dict[str, int] = defaultdict(int)
        self._ended: set[str] = set()

    def paid(self) -> dict[str, float]:
        """Return the dollars paid so far for each model."""
        for name, _, payment in self.unread():
            dollars = payment.usd
            if dollars is None and name in self._models:  # the model may have been given a price since
                dollars = self._models[name].cost(payment)
            self._paid[name] += dollars or 0
        return dict(self._paid)

    def unread(self) -> Iterator[tuple[str, str | None, Payment]]:
        """Yield the model, the stage and the payment of each new entry. Release 0.1.0 recorded no stage."""
        for path in self.folder.glob("*.jsonl"):
            for line in [] if path.name in self._ended else self._new_lines(path):
                with suppress(ValueError, KeyError, TypeError):  # a full disk may have cut a line short
                    entry = json.loads(line)
                    require_format(entry["format"], FORMAT, path)
                    if entry.get("end"):
                        self._ended.add(path.name)
                    else:
                        payment = Payment(**entry["usage"], usd=entry["usd"], reply=entry.get("reply"))
                        yield entry["model"], entry.get("stage"), payment

    def _new_lines(self, path: Path) -> list[bytes]:
        with path.open("rb") as file:
            file.seek(self._bytes_read[path.name])
            added = file.read()
        # The last line may be half written, and NFS shows a write that has not yet arrived as zero bytes.
        lines = added.partition(b"\0")[0].split(b"\n")[:-1]
        self._bytes_read[path.name] += sum(map(len, lines)) + len(lines)
        return lines


class Account:
    """One model's spending in one job."""

    def __init__(self, context: StageContext, name: str) -> None:
        self._name, self._spec = name, context.config.models[name]
        self._budget = None if self._spec.is_free else context.config.budget_usd
        self._ledger = Ledger(context)
        self._path = self._ledger.folder / f"{uuid.uuid4().hex}.jsonl"
        # Otherwise it is unknown until the first charge, so that a cached run need not load the price list.
        self.spent: float | None = 0.0 if self._spec.price or self._spec.is_local else None

    def require_budget(self) -> None:
        # Round the sum, so that floating-point error does not keep it just below the budget.
        if self._budget is not None and round(sum(self._ledger.paid().values()), 9) >= self._budget:
            raise BudgetReached(self._budget)

    def charge(self, usage: Usage, billed_usd: float | None = None, reply_key: str | None = None) -> Payment:
        """Record the cost of a request, using the provider's own figure if it gives one.

        A failed attempt has no `reply_key`.
        """
        # A bill of 0 may only mean that the user's own key was charged elsewhere, so a price goes before it.
        dollars = 0.0 if self._spec.is_free else billed_usd or self._spec.cost(usage)
        dollars = billed_usd if dollars is None else dollars
        if dollars is not None:
            self.spent = (self.spent or 0) + dollars
        paid: Json = {"usd": dollars, "reply": reply_key and reply_key[:REPLY_KEY_LENGTH]}
        self._append({"model": self._name, "stage": _stage.get(), "usage": usage.model_dump(), **paid})
        return Payment(**usage.model_dump(), **paid)

    def close(self) -> None:
        """Mark this file as complete, so that other jobs stop reading it."""
        with suppress(OSError, DiskFull):
            if self._path.exists():
                self._append({"end": True})
        self._path = self._path.with_stem(uuid.uuid4().hex)

    def _append(self, entry: Json) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                # Start with a line break too, in case the previous entry was cut short.
                file.write(f"\n{json.dumps({'format': FORMAT} | entry)}\n".encode())
        except OSError as error:
            raise DiskFull.explaining(error) or error from None
