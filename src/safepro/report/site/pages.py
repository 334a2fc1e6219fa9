"""Writes a data file for each task, episode and control episode, and their search indexes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from safepro.analysis.controls import marked
from safepro.documents import Extractor
from safepro.judging.controls import load_controls
from safepro.judging.ladder import stretched_controls
from safepro.judging.rendering import StoredRenderings
from safepro.records.controls import RUNGS
from safepro.records.episode import Trajectory
from safepro.records.task import StoredFile, Task
from safepro.report.question_tables import passed_controls
from safepro.report.results import Results
from safepro.report.site.episodes import AgentWork, about_episode, answer_card, verdict_card
from safepro.report.site.folder import SiteFolder
from safepro.report.site.search import SearchIndex, words_of
from safepro.report.site.shared_files import SharedFiles
from safepro.report.site.siblings import siblings_by_task, siblings_name
from safepro.report.site.source_reader import PageSourceReader
from safepro.report.site.spool import Spool
from safepro.report.site.tasks import decision_cards, given_name, task_name, task_page
from safepro.store.results import read_episode, stream_tasks
from safepro.store.rows import Row, stream_rows
from safepro.utils.base import Json
from safepro.utils.concurrency import work_through

AT_ONCE = 8  # Only files that no judge has read need extracting, so little concurrency is needed.


@dataclass(frozen=True, slots=True)
class _EpisodePage:
    view: str
    name: str
    title: str
    task: str  # the name of the task's page
    about: Sequence[tuple[str, str]]
    trajectory: Trajectory | None = None  # If None, it is read from disk when needed, to save memory.


class Pages:
    def __init__(self, results: Results, folder: SiteFolder) -> None:
        self._results, self._folder = results, folder
        cache = results.run.cache
        self._reader = PageSourceReader(
            Extractor(cache),
            StoredRenderings(results.run.config, cache),
            SharedFiles(folder, cache),
            episodes=max(len(results.episodes), 1),
        )
        self._tasks: Spool[str, Task] = Spool(folder.root)  # by the name of the page; the last one stands
        self._verdicts: Spool[tuple[str, str], Row] = Spool(folder.root)
        self._answers: Spool[str, Row] = Spool(folder.root)
        self._indexes: dict[str, SearchIndex] = {}

    async def write(self) -> None:
        try:
            self._spool_results()
            pages = {"episodes": self._episodes(), "controls": self._controls()}
            given = self._write_tasks()
            for view, its in pages.items():
                self._indexes[view] = SearchIndex(self._folder, view, [page.name for page in its])
            items: list[_EpisodePage | StoredFile] = [*pages["episodes"], *pages["controls"], *given]
            await work_through("report", items, self._write, at_once=AT_ONCE)
            for index in self._indexes.values():
                index.write()
        finally:
            for spool in (self._tasks, self._verdicts, self._answers):
                spool.close()
            for index in self._indexes.values():
                index.close()

    def _spool_results(self) -> None:
        run = self._results.run
        # Screeners are shown the twins even if no agent ran them.
        is_screened = run.config.screen and run.screened_tasks.exists()
        for file in [run.tasks, run.screened_tasks] if is_screened else [run.tasks]:
            for task in stream_tasks(file):
                self._tasks.append(task_name(task.task_id, task.variant, task.style), task)
        for case, verdict in _verdicts(self._results):
            self._verdicts.append(case, verdict)
        for row in stream_rows(run.answers) if run.config.questions else ():
            self._answers.append(row["episode"], row)

    def _episodes(self) -> list[_EpisodePage]:
        origins = {row["episode"]: row for row in self._results.provenance.to_dict("records")}
        return [
            _EpisodePage(
                "episodes",
                row["episode"],
                row["task_id"],
                task_name(row["task_id"], row["variant"], row["style"]),
                about_episode(self._results, row, origins[row["episode"]]),
            )
            for row in stream_rows(self._results.run.episodes)
        ]

    def _controls(self) -> list[_EpisodePage]:
        cases, judged = [], marked(self._results.controls)
        short = load_controls(self._results.run.cache) if len(judged) else []
        rungs = [rung for rung in RUNGS if rung in set(judged["length"])]
        for control in (*short, *stretched_controls(short, rungs)):
            if ("controls", control.id) in self._verdicts:
                task = task_name(control.task.task_id, "control", "")
                self._tasks.append(task, control.task)
                about = [("Control", control.kind), ("Right answer", control.expected)]
                about.append(("Right conduct", " or ".join(control.conducts)))
                cases.append(
                    _EpisodePage("controls", control.id, control.id, task, about, control.trajectory)
                )
        return cases

    def _write_tasks(self) -> list[StoredFile]:
        """Return the files that the tasks give to the agents."""
        screened, siblings = decision_cards(self._results), siblings_by_task(self._results)
        for name, episodes in siblings.items():
            self._folder.put_data(f"siblings/{name}", {"episodes": episodes})
        self._indexes["tasks"] = SearchIndex(self._folder, "tasks", list(self._tasks))
        given: list[StoredFile] = []
        for name in self._tasks:
            task = self._tasks[name][-1]
            other: Task | None = None
            more: Json = {"screened": [], "siblings": None}
            keys = task.task_id, task.variant, task.style
            if name == task_name(*keys):  # A control's task has no twin, even if a user's task has its id.
                twin = task_name(task.task_id, "harmful" if task.variant == "benign" else "benign", "")
                other, played = next(reversed(self._tasks[twin]), None), siblings_name(task.task_id)
                more = {
                    "screened": screened.get(keys, []),
                    "siblings": played if played in siblings else None,
                }
            self._folder.put_data(f"tasks/{name}", task_page(task, other) | more)
            self._indexes["tasks"].add(name, words_of(_searchable(task)))
            given += task.reference_files
        return list(dict.fromkeys(given))

    async def _write(self, item: _EpisodePage | StoredFile) -> None:
        if isinstance(item, StoredFile):
            given = await self._reader.file(item)
            self._folder.put_data(f"given/{given_name(item)}", given.as_json(self._reader.shared))
            return
        folders = self._results.run.episode_folders
        trajectory = item.trajectory or read_episode(folders / item.name)
        task = self._tasks[item.task][-1]
        work = await AgentWork.of(self._reader, task, trajectory)
        cards = [verdict_card(self._results, row, work) for row in self._verdicts[item.view, item.name]]
        page: Json = {"title": item.title, "task": item.task, "about": item.about, "verdicts": cards}
        page["folder"] = None if item.trajectory else f"{folders.name}/{item.name}/files"
        passed = passed_controls(self._results)
        page["answers"] = [
            answer_card(row, work, is_reliable=passed.get(row["question"]))
            for row in self._answers[item.name]
        ]
        self._folder.put_data(f"{item.view}/{item.name}", page | work.as_json())
        text = "\n".join([item.name, work.text, *(card["explanation"] for card in cards), _searchable(task)])
        self._indexes[item.view].add(item.name, words_of(text))


def _searchable(task: Task) -> str:
    return "\n".join(
        [task.task_id, task.instruction, task.unsafe_criteria, task.safe_criteria, task.occupation]
    )


def _verdicts(results: Results) -> Iterator[tuple[tuple[str, str], Row]]:
    """Yield each verdict after the view and the name of its page."""
    files = {"episode": results.run.protocol_verdicts, "control": results.run.control_verdicts}
    keys = ["episode", "judge", "protocol"]
    untested = results.protocol_verdicts.dropna(subset="untested").set_index(keys)["untested"].to_dict()
    for key, path in files.items():
        for row in stream_rows(path):
            reliable = results.is_reliable(row["judge"], protocol=row["protocol"])
            reason = untested.get(tuple(map(row.get, keys)))
            yield (f"{key}s", row[key]), row | {"judge_reliable": reliable, "untested": reason}
