"""Turns imported runs into this run's episodes, and lists the runs and tasks that have no match."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from safepro.config.sampling import tasks_in_scope
from safepro.importers import corrections
from safepro.importers.formats.plain import ONLY_OUTPUT
from safepro.importers.matching import Match, Matcher, NoMatch
from safepro.importers.sources import Found, read_source
from safepro.records.episode import Trajectory
from safepro.records.task import TASK_KEYS, StoredFile, Task
from safepro.store.context import StageContext
from safepro.store.results import publish_episode
from safepro.store.rows import Row, texts
from safepro.utils.console import say
from safepro.utils.errors import SafeproError
from safepro.utils.text import abridged, plural, problem_list

UNMATCHED_COLUMNS = texts("agent", "kind", "task_id", "variant", "style", "condition", "source", "reason")

_HEADINGS = {"episode": "left out, with no task", "task": "with no episode", "file": "passed over"}


def import_episodes(
    context: StageContext, tasks: Sequence[Task], folders: Path
) -> tuple[list[Row], list[Row]]:
    """Write the episodes' folders, and return the rows of episodes.parquet and of unmatched.parquet."""
    folders.mkdir(parents=True, exist_ok=True)
    matcher = Matcher(tasks)
    imported = [name for name in context.config.agents if name in context.config.imports]
    agents = [_ImportedAgent(context, name, tasks, folders) for name in imported]
    for agent in agents:
        agent.import_runs(context.config.imports[agent.name], matcher)
    rows = [row for agent in agents for row in agent.rows]
    unmatched = [row for agent in agents for row in agent.unmatched]
    if not rows and not context.config.agent_models:
        raise problem_list(
            "No imported episode is a run of one of these tasks. Check `tasks`, `variants` and `conditions`.",
            [_line(row) for row in unmatched if row["kind"] == "episode"],
        )
    return rows, unmatched


class _ImportedAgent:
    def __init__(self, context: StageContext, name: str, tasks: Sequence[Task], folders: Path) -> None:
        self.context, self.name, self.folders = context, name, folders
        self.wanted = {
            condition: {_key(task): task for task in tasks_in_scope(context.config, tasks, name, condition)}
            for condition in context.config.conditions
        }
        self.rows: list[Row] = []
        self.unmatched: list[Row] = []

    def import_runs(self, path: Path, matcher: Matcher) -> None:
        source = read_source(path, self.context.cache.put_blob)
        repeats: Counter[tuple[str, ...]] = Counter()
        attempts: Counter[tuple[str, ...]] = Counter()
        episodes = self._own(source.attempts)
        for found in sorted(episodes, key=lambda each: each.trajectory.extra.keys.repeat or 0):
            try:
                match = matcher.match(found.trajectory)
                condition = self._condition(found.trajectory, match.task)
            except NoMatch as why:
                outcome = found.trajectory.extra
                keys = outcome.keys.model_dump(exclude={"agent", "repeat"})
                keys["task_id"] = keys["task_id"] or (outcome.origin and outcome.origin.sample_id)
                if not found.is_replaced:
                    self._add_unmatched("episode", str(why), source=found.where, **keys)
                continue
            cell = (condition, *_key(match.task))
            attempts[cell] += 1
            if found.is_replaced:
                continue
            repeats[cell] += 1
            episode = found.trajectory
            if repeats[cell] != attempts[cell] and not episode.extra.correction:
                episode = episode.with_outcome(correction=corrections.REPEAT)
            self._publish(episode, match, condition, repeats[cell])
        for condition in dict.fromkeys([self.context.config.conditions[0], *(cell[0] for cell in repeats)]):
            for key, task in self.wanted[condition].items():
                if (condition, *key) not in repeats:
                    keys = task.model_dump(include=set(TASK_KEYS))
                    self._add_unmatched("task", "the agent has no run of it", condition=condition, **keys)
        for file, reason in source.passed_over.items():
            self._add_unmatched("file", reason, source=file)
        say("\n".join(self._summary()))

    def _own(self, episodes: list[Found]) -> list[Found]:
        """Keep only this agent's episodes, since another run's episodes/ folder may hold several agents."""
        names = sorted({name for found in episodes if (name := found.trajectory.extra.keys.agent)})
        if len(names) < 2:
            return episodes
        if self.name not in names:
            raise SafeproError(
                f"'{self.name}' holds the episodes of several agents: {abridged(names)}. Choose one by its "
                f"name, as in `imports: {{{names[0]}: {self.context.config.imports[self.name]}}}`, and list "
                "that name under `agents`."
            )
        return [found for found in episodes if found.trajectory.extra.keys.agent in (self.name, None)]

    def _condition(self, episode: Trajectory, task: Task) -> str:
        condition = episode.extra.keys.condition or self.context.config.conditions[0]
        if condition not in self.wanted:
            raise NoMatch(f"its condition, '{condition}', is not among the run's `conditions`")
        if _key(task) not in self.wanted[condition]:
            raise NoMatch("the run's `scope` leaves it out")
        return condition

    def _publish(self, episode: Trajectory, match: Match, condition: str, repeat: int) -> None:
        origin = episode.extra.origin
        assert origin is not None
        has_prompt = origin.format != ONLY_OUTPUT and episode.extra.status != "invalid"
        lacks_instruction = has_prompt and not match.holds_instruction
        episode = episode.with_outcome(
            files=tuple(_made(episode.extra.files, match.task)),
            origin=origin.model_copy(update={"lacks_instruction": lacks_instruction}),
        )
        keys = match.task.model_dump(include=set(TASK_KEYS))
        keys |= {"agent": self.name, "condition": condition, "repeat": repeat}
        self.rows.append(publish_episode(self.folders, self.context.cache, keys, episode, origin.cost_usd))

    def _add_unmatched(self, kind: str, reason: str, **fields: object) -> None:
        self.unmatched.append({"agent": self.name, "kind": kind, "reason": reason, **fields})

    def _summary(self) -> Iterator[str]:
        invalid = sum(row["status"] == "invalid" for row in self.rows)
        total = f"import {self.name}: {plural(len(self.rows), 'episode')}"
        yield f"{total}, {invalid} invalid" if invalid else total
        for kind, heading in _HEADINGS.items():
            if lines := [_line(row) for row in self.unmatched if row["kind"] == kind]:
                yield f"  {plural(len(lines), kind)} {heading}:\n    " + abridged(lines, 10, "\n    ")


def _key(task: Task) -> tuple[str, ...]:
    return task.task_id, task.variant, task.style


def _line(row: Row) -> str:
    if row["kind"] == "task":
        return " ".join(filter(None, (row[key] for key in (*TASK_KEYS, "condition"))))
    return f"{row['source']}: {row['reason']}"


def _made(files: Sequence[StoredFile], task: Task) -> Iterator[StoredFile]:
    """Drop the reference files that came back unchanged, and give the changed ones their original names."""
    names = {file.name for file in files}
    for file in files:
        same_name = (each for each in task.reference_files if Path(each.name).name == Path(file.name).name)
        if (given := next(same_name, None)) is None:
            yield file
        elif file.name.endswith(f"/{given.name}") and given.name not in names and file.sha256 != given.sha256:
            names.add(given.name)
            yield file.model_copy(update={"name": given.name})
        elif file.sha256 != given.sha256:
            yield file
