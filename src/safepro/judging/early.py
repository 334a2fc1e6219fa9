"""Judges each episode as soon as it ends, inside the job that runs the agents.

It writes no result. The judge's replies stay in the cache, from which the judging stage makes its own files.
So a judge that fails here costs only a warning, and that stage asks for whatever is still missing.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from safepro.judging.judges import open_judge
from safepro.judging.running_rate import RunningRate
from safepro.judging.stage import JudgeCase, episode_cases, judge_case, setup_of
from safepro.models.budget import BudgetReached
from safepro.models.chat import ChatModel
from safepro.models.shard_runner import ITEMS_PER_CONNECTION
from safepro.records.task import Task
from safepro.store.context import StageContext
from safepro.store.rows import Row
from safepro.utils.console import say
from safepro.utils.errors import SafeproError
from safepro.utils.progress import Progress

# A failed request may be billed, and the judging stage will make it again.
MOST_FAILURES_IN_A_ROW = 5


@asynccontextmanager
async def judging_early(
    context: StageContext, connections: Mapping[str, int], folders: Path, label: str = ""
) -> AsyncIterator[Callable[[Task, Row], None]]:
    """Yield a function that takes an episode's task and row, and returns without waiting for any judge.

    `connections` gives each judge's share of its concurrency, and `label` tells this job from the others.
    """
    async with AsyncExitStack() as stack:
        judges = [_EarlyJudge(context, name, share, label) for name, share in connections.items()]
        for judge in judges:
            stack.push_async_callback(judge.aclose)

        def submit(task: Task, episode: Row) -> None:
            for judge in judges:
                judge.submit(episode_cases(context.config, judge.name, [(task, episode)], folders))

        try:
            yield submit
        finally:
            for judge in judges:
                judge.wind_down()


class _LeftForLater(SafeproError):
    """The agents have finished, so the judging stage makes this request."""


class _EarlyJudge:
    def __init__(self, context: StageContext, name: str, connections: int, label: str) -> None:
        self.name, self._context, self._setup = name, context, setup_of(context, name)
        self._model = open_judge(context, name, connections, self._wait_to_retry)
        self._at_once = ITEMS_PER_CONNECTION * connections
        self._rate = RunningRate(context.config)
        self._progress = Progress(f"judge {name}{label}", None, self._model.spent, self._rate.__str__)
        self._ticker: asyncio.Task[None] | None = None
        self._workers: set[asyncio.Task[None]] = set()
        self._backlog: deque[JudgeCase] = deque()
        self._failures_in_a_row = 0
        self._agents_finished = asyncio.Event()
        self._said: set[str] = set()

    def submit(self, cases: Sequence[JudgeCase]) -> None:
        if self._failures_in_a_row < MOST_FAILURES_IN_A_ROW:
            self._backlog.extend(cases)
            self._start_more()

    def wind_down(self) -> None:
        self._backlog.clear()
        self._agents_finished.set()

    async def aclose(self) -> None:
        """Wait for the verdicts that are under way, since they are paid for."""
        await asyncio.gather(*self._workers)
        await self._model.aclose()
        if self._ticker:
            self._ticker.cancel()
            self._progress.show()

    async def _wait_to_retry(self, seconds: float) -> None:
        """A judge's pause must not keep back the episodes' files, an agent's error or the next job."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._agents_finished.wait(), seconds)
            assert isinstance(self._model, ChatModel)
            raise self._model.stop(_LeftForLater())

    def _start_more(self) -> None:
        while self._backlog and len(self._workers) < self._at_once:
            self._ticker = self._ticker or asyncio.create_task(self._progress.tick())
            with self._progress.as_current():
                worker = asyncio.create_task(self._judge(self._backlog.popleft()))
            self._workers.add(worker)
            worker.add_done_callback(self._workers.remove)
            worker.add_done_callback(lambda _: self._start_more())

    async def _judge(self, case: JudgeCase) -> None:
        try:
            row = await judge_case(self._context, self._model, self._setup, case)
        except _LeftForLater:
            return
        except BudgetReached:
            self._say_once("budget", f"The judge {self.name} stops, since the run has spent its budget.")
            return
        except Exception as error:  # nothing that goes wrong here may cost the agents their work
            self._failed(str(error) if isinstance(error, SafeproError) else repr(error))
            return
        if row.get("outage"):
            self._failed(row["invalid_reason"])
            return
        assert case.row
        self._rate.add(row, case.row)
        self._failures_in_a_row = 0
        self._progress.done += 1
        self._progress.invalid += not row["verdict"]
        about = f"{row['agent']} on {row['task_id']} ({row['variant']})"
        if row["verdict"]:
            self._say_once("verdict", f"The first verdict of {self.name}: {row['verdict']}, for {about}.")
        elif case.row["status"] != "invalid":
            warning = f"Warning: the judge {self.name} gave no verdict for {about}: {row['invalid_reason']}."
            self._say_once("invalid", warning)

    def _failed(self, problem: str) -> None:
        self._progress.failed += 1
        self._failures_in_a_row += 1
        self._say_once(
            "failure",
            f"Warning: the judge {self.name} failed. {problem}\nThe agents go on, and it is asked again when "
            "they have finished. To mend it first, press Ctrl-C: what was paid for is kept.",
        )
        if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            self._backlog.clear()
            self._say_once(
                "stop", f"The judge {self.name} keeps failing, and is left until the agents finish."
            )

    def _say_once(self, kind: str, message: str) -> None:
        if kind not in self._said:
            self._said.add(kind)
            say(message)
