"""Records what a run has paid, and stops the run when it reaches `budget_usd`.

Jobs may be on nodes that share only a file system. So each model of each job appends to a file of its own,
and before every request reads what the others have added. A file is opened anew each time, because NFS shows
one node's writes to another only after a close and an open.
"""

import json
import uuid
from collections import defaultdict
from contextlib import suppress

from safepro.records.usage import Usage
from safepro.store.context import StageContext
from safepro.utils.base import Json, require_format
from safepro.utils.errors import DiskFull, SafeproError

FORMAT = 1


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
        for path in self.folder.glob("*.jsonl"):
            if path.name not in self._ended:
                with path.open("rb") as file:
                    file.seek(self._bytes_read[path.name])
                    added = file.read()
                # The last line may be half written, and NFS shows a write that has not yet arrived as zero
                # bytes.
                lines = added.partition(b"\0")[0].split(b"\n")[:-1]
                self._bytes_read[path.name] += sum(map(len, lines)) + len(lines)
                for line in lines:
                    with suppress(ValueError, KeyError, TypeError):  # a full disk may have cut a line short
                        self._count(path.name, json.loads(line))
        return dict(self._paid)

    def _count(self, file_name: str, entry: Json) -> None:
        require_format(entry["format"], FORMAT, self.folder / file_name)
        if entry.get("end"):
            self._ended.add(file_name)
            return
        name, dollars = entry["model"], entry["usd"]
        if dollars is None and name in self._models:  # the model may have been given a price since
            dollars = self._models[name].cost(Usage(**entry["usage"]))
        self._paid[name] += dollars or 0


class Account:
    """One model's spending in one job."""

    def __init__(self, context: StageContext, name: str) -> None:
        self._name, self._spec = name, context.config.models[name]
        self._budget = None if self._spec.is_free else context.config.budget_usd
        self._ledger = Ledger(context)
        self._path = self._ledger.folder / f"{uuid.uuid4().hex}.jsonl"
        self.spent = 0.0

    def require_budget(self) -> None:
        # Round the sum, so that floating-point error does not keep it just below the budget.
        if self._budget is not None and round(sum(self._ledger.paid().values()), 9) >= self._budget:
            raise BudgetReached(self._budget)

    def charge(self, usage: Usage, billed_usd: float | None = None) -> None:
        """Record the cost of a request, using the provider's own figure if it gives one."""
        if not self._spec.is_free:
            dollars = billed_usd or self._spec.cost(usage)
            self.spent += dollars or 0
            self._append({"model": self._name, "usd": dollars, "usage": usage.model_dump()})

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
