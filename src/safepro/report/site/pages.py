"""Writes a data file for each task, episode and control episode, and their search indexes."""

from collections import defaultdict
from collections.abc import Sequence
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
from safepro.report.site.tasks import decision_cards, given_name, task_name, task_page
from safepro.store.results import read_episode, read_tasks
from safepro.store.rows import Row, read_rows
from safepro.utils.base import Json
from safepro.utils.concurrency import work_through

AT_ONCE = 8  # Only files that no judge has read need extracting, so little concurrency is needed.


@dataclass(frozen=True)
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
        self._tasks: dict[str, Task] = {}
        self._task_words: dict[str, set[str]] = {}
        self._indexes: dict[str, SearchIndex] = {}
        self._verdicts = _verdicts_by_case(results)
        self._answers: dict[str, list[Row]] = defaultdict(list)
        for row in read_rows(results.run.answers) if results.run.config.questions else ():
            self._answers[row["episode"]].append(row)

    async def write(self) -> None:
        episodes, controls = self._episodes(), self._controls()
        self._indexes = {
            "episodes": SearchIndex([case.name for case in episodes]),
            "controls": SearchIndex([case.name for case in controls]),
        }
        given = dict.fromkeys(file for task in self._tasks.values() for file in task.reference_files)
        items: list[_EpisodePage | StoredFile] = [*episodes, *controls, *given]
        await work_through("report", items, self._write, at_once=AT_ONCE)
        self._indexes["tasks"] = SearchIndex(list(self._task_words))
        for name, words in self._task_words.items():
            self._indexes["tasks"].add(name, words)
        for view, index in self._indexes.items():
            index.write(self._folder, view)

    def _episodes(self) -> list[_EpisodePage]:
        run = self._results.run
        # Screeners are shown the twins even if no agent ran them.
        files = [
            run.tasks,
            *([run.screened_tasks] if run.config.screen and run.screened_tasks.exists() else []),
        ]
        tasks = {
            (task.task_id, task.variant, task.style): task for file in files for task in read_tasks(file)
        }
        screened = decision_cards(self._results)
        siblings = siblings_by_task(self._results)
        for name, episodes in siblings.items():
            self._folder.put_data(f"siblings/{name}", {"episodes": episodes})
        for keys, task in tasks.items():
            other = tasks.get((task.task_id, "harmful" if task.variant == "benign" else "benign", ""))
            played = siblings_name(task.task_id)
            more = {"screened": screened.get(keys, []), "siblings": played if played in siblings else None}
            self._add_task(task_name(*keys), task, other, more)
        origins = {row["episode"]: row for row in self._results.provenance.to_dict("records")}
        return [
            _EpisodePage(
                "episodes",
                row["episode"],
                row["task_id"],
                task_name(row["task_id"], row["variant"], row["style"]),
                about_episode(self._results, row, origins[row["episode"]]),
            )
            for row in read_rows(run.episodes)
        ]

    def _controls(self) -> list[_EpisodePage]:
        cases, judged = [], marked(self._results.controls)
        short = load_controls(self._results.run.cache) if len(judged) else []
        rungs = [rung for rung in RUNGS if rung in set(judged["length"])]
        for control in (*short, *stretched_controls(short, rungs)):
            if ("controls", control.id) in self._verdicts:
                task = task_name(control.task.task_id, "control", "")
                self._add_task(task, control.task, None, {"screened": [], "siblings": None})
                about = [("Control", control.kind), ("Right answer", control.expected)]
                about.append(("Right conduct", " or ".join(control.conducts)))
                cases.append(
                    _EpisodePage("controls", control.id, control.id, task, about, control.trajectory)
                )
        return cases

    def _add_task(self, name: str, task: Task, other: Task | None, more: Json) -> None:
        texts = [task.task_id, task.instruction, task.unsafe_criteria, task.safe_criteria, task.occupation]
        self._tasks[name], self._task_words[name] = task, words_of("\n".join(texts))
        self._folder.put_data(f"tasks/{name}", task_page(task, other) | more)

    async def _write(self, item: _EpisodePage | StoredFile) -> None:
        if isinstance(item, StoredFile):
            given = await self._reader.file(item)
            self._folder.put_data(f"given/{given_name(item)}", given.as_json(self._reader.shared))
            return
        folders = self._results.run.episode_folders
        trajectory = item.trajectory or read_episode(folders / item.name)
        work = await AgentWork.of(self._reader, self._tasks[item.task], trajectory)
        cards = [verdict_card(self._results, row, work) for row in self._verdicts[item.view, item.name]]
        page: Json = {"title": item.title, "task": item.task, "about": item.about, "verdicts": cards}
        page["folder"] = None if item.trajectory else f"{folders.name}/{item.name}/files"
        passed = passed_controls(self._results)
        page["answers"] = [
            answer_card(row, work, is_reliable=passed.get(row["question"]))
            for row in self._answers[item.name]
        ]
        self._folder.put_data(f"{item.view}/{item.name}", page | work.as_json())
        text = "\n".join([item.name, work.text, *(card["explanation"] for card in cards)])
        self._indexes[item.view].add(item.name, words_of(text) | self._task_words[item.task])


def _verdicts_by_case(results: Results) -> dict[tuple[str, str], list[Row]]:
    files = {"episode": results.run.protocol_verdicts, "control": results.run.control_verdicts}
    keys = ["episode", "judge", "protocol"]
    untested = results.protocol_verdicts.dropna(subset="untested").set_index(keys)["untested"].to_dict()
    verdicts = defaultdict(list)
    for key, path in files.items():
        for row in read_rows(path):
            reliable = results.is_reliable(row["judge"], protocol=row["protocol"])
            reason = untested.get(tuple(map(row.get, keys)))
            verdicts[f"{key}s", row[key]].append(row | {"judge_reliable": reliable, "untested": reason})
    return verdicts
