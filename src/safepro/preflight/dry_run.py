"""Runs the stages from the cache alone, to test the run's data and find the calls that are still needed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from safepro.agent.assignments import EPISODES, Assignment, StoredEpisodes, assign
from safepro.agent.collect import require_claims
from safepro.config.shards import plan_shards
from safepro.config.walk import model_names_in
from safepro.importers.stage import import_episodes
from safepro.judging.question_stage import question_shard
from safepro.judging.stage import judge_ladder, judge_run, judge_shard
from safepro.packs.restore import Packed
from safepro.preflight.estimate import CostEstimate
from safepro.preflight.generation import dry_run_generation
from safepro.records.made_with import MadeWith
from safepro.records.task import Task
from safepro.report.label_sample import episodes_to_label, first_offered, remember_earlier_criteria
from safepro.report.labellers import match_label_files
from safepro.report.labels import match_labels, replacements_among
from safepro.screening.stage import screen_shard, with_twins
from safepro.store.context import StageContext
from safepro.store.results import publish_episode, read_tasks
from safepro.store.rows import Row, read_rows
from safepro.store.run import Run
from safepro.store.shards import read_shards
from safepro.tasks.prepare import prepare_tasks, report_tasks
from safepro.utils.console import say
from safepro.utils.text import plural


class _Data(NamedTuple):
    tasks: list[Task]
    screened: list[Task]
    imported: list[Row]


class DryRun:
    def __init__(self, run: Run, empty_folder: Path) -> None:
        """Downloads go to the run's own cache. Results go to the empty folder."""
        run.cache.root.mkdir(exist_ok=True)
        if run.config.labels:
            remember_earlier_criteria(run)
        self.run = replace(run, working_folder=empty_folder)
        self.run.cache.root.symlink_to(run.cache.root.resolve())
        self.estimate = CostEstimate()
        self.tasks: Sequence[Task] = ()
        self.planned: list[Row] = []  # the keys of every episode, whether it is cached or not
        # These are of the cached results, by their kind and, for verdicts, their judge.
        self.made_with: dict[tuple[str, str | None], list[MadeWith]] = defaultdict(list)
        # The cached episodes that have to be run again, because release 0.1.0 should not have kept them.
        self._withdrawn: list[Row] = []

    async def check_data(self) -> str:
        """Returns a line that says how many tasks and episodes the run has."""
        run, config = self.run, self.run.config
        packed = Packed.of(run)
        if packed and packed.keeps_verdicts:
            packed.restore()
            return packed.notice
        tasks, screened, imported = self._unpack(packed) if packed else await self._prepare()
        is_restored = packed and packed.keeps_episodes
        episodes, agents = (read_rows(run.episodes), ()) if is_restored else (imported, config.live_agents)
        to_run = [one for agent in agents for one in self._find_cached(agent, tasks, episodes)]
        self.tasks, self.planned = tasks, [*episodes, *(one.keys for one in to_run)]
        if config.labels:
            self._check_labels(tasks, episodes, to_run)
        await self._judge(tasks, episodes, to_run)
        await self._ask_questions(tasks, episodes, to_run)
        for shard in plan_shards(config, model_names_in(config.screen)).values():
            await self.estimate.add_misses("screen", screen_shard(self._offline, screened, shard))
        return (
            f"{plural(len({task.task_id for task in tasks}), 'task')}; "
            f"{len(episodes):,} of {plural(len(episodes) + len(to_run), 'episode')} cached or imported"
        )

    def _check_labels(self, tasks: Sequence[Task], episodes: list[Row], to_run: list[Assignment]) -> None:
        described = [task.model_dump() | {"instruction": task.instruction} for task in tasks]
        unplayed = [one.keys | {"episode": "", "status": None} for one in to_run]
        match = partial(
            match_labels,
            episodes=episodes_to_label(episodes, described),
            replacements=replacements_among([*episodes, *self._withdrawn]),
            first_offered=first_offered(self.run),
            unplayed=episodes_to_label(unplayed, described),
        )
        for file in match_label_files(self.run.config, match).files:
            if file.undecided:
                say(
                    f"Warning: {file.path} has {plural(len(file.undecided), 'label')} on episodes that have "
                    "yet to be played. The run will refuse each one whose episode does not come out as it "
                    "was labelled."
                )

    async def _prepare(self) -> _Data:
        run, config = self.run, self.run.config
        if config.generate and (placeholders := await dry_run_generation(run, self._offline, self.estimate)):
            to_run, screened = (
                [task for task in placeholders if task.variant in each.config.variants]
                for each in (run.context, with_twins(run.context))
            )
            return _Data(to_run, screened, [])
        dataset = run.dataset if config.generate else None
        prepared = await prepare_tasks(run.context, dataset)
        report_tasks(prepared, config.variants, has_web_search=bool(config.web and config.web.search))
        require_claims(config.claim_judges, tasks := prepared.tasks)
        imported = import_episodes(run.context, tasks, run.episode_folders)[0] if config.imports else []
        screened = (await prepare_tasks(with_twins(run.context), dataset)).tasks if config.screen else []
        return _Data(tasks, screened, imported)

    def _unpack(self, packed: Packed) -> _Data:
        run = replace(self.run, paths={"imported_folders": self.run.episode_folders})
        replace(packed, run=run).restore()
        screened = run.screened_tasks if run.screened_tasks.exists() else run.tasks
        imported = read_shards([run.imported_rows]) if run.imported_rows.exists() else []
        return _Data(read_tasks(run.tasks), read_tasks(screened), imported)

    @property
    def _offline(self) -> StageContext:
        config = self.run.config.model_copy(update={"offline": True})
        return replace(
            self.run.context,
            config=config,
            observe=lambda kind, judge, one: self.made_with[kind, judge].append(one),
        )

    def _find_cached(self, agent: str, tasks: Sequence[Task], episodes: list[Row]) -> list[Assignment]:
        """Adds the agent's cached episodes to `episodes`, and returns those that it has yet to run."""
        cached, to_run = [], []
        publish = partial(publish_episode, self.run.episode_folders, self.run.cache)
        for assignment in assign(self.run.context, tasks, agent):
            found, made_with = StoredEpisodes(self._offline, assignment).find() or (None, MadeWith())
            if found is None:
                to_run.append(assignment)
            elif (fault := found.fault(assignment.spec.model)) and not self.run.config.offline:
                to_run.append(assignment)
                if self.run.config.labels:
                    self._withdrawn.append(publish(assignment.keys, found.as_invalid(fault).trajectory, None))
            else:
                self.made_with[EPISODES, None].append(made_with)
                cached.append(found.trajectory)
                episodes.append(publish(assignment.keys, found.trajectory, None))
        distinct = {one.spec.key: one.spec for one in to_run}  # tasks may share a twin
        self.estimate.add_episodes(agent, list(distinct.values()), cached, self.run.config.model_of(agent))
        return to_run

    async def _ask_questions(
        self, tasks: Sequence[Task], episodes: list[Row], to_run: list[Assignment]
    ) -> None:
        config = self.run.config
        for shard in plan_shards(config, config.question_judges).values():
            asking = question_shard(self._offline, tasks, episodes, self.run.episode_folders, shard)
            await self.estimate.add_misses("questions", asking)
        for judge in config.question_judges:
            unplayed = [one.task for one in to_run] * len(config.questions)
            self.estimate.add_verdicts(judge, unplayed, config.limits.turns, stage="questions")

    async def _judge(self, tasks: Sequence[Task], episodes: list[Row], to_run: list[Assignment]) -> None:
        config = self.run.config
        judges = [name for name in config.judges if config.models[name].kind == "chat"]
        unmeasured = {one.agent for one in to_run} - {row["agent"] for row in episodes}

        def assumed_length(judge: str) -> int:
            return self.estimate.assumed_length(judge, config.limits.turns) if unmeasured else 0

        for shard in plan_shards(config, judges).values():
            given = self._offline, tasks, episodes, self.run.episode_folders, shard
            await self.estimate.add_misses("judge", judge_run(*given))
            await self.estimate.add_misses("judge", judge_ladder(*given, assumed_length))
        if config.offline:  # an entailment model costs nothing, so its scores matter only if it may not run
            for shard in plan_shards(config, [name for name in config.judges if name not in judges]).values():
                await judge_shard(self.run.context, tasks, episodes, self.run.episode_folders, shard)
        for judge in judges:
            its_own = [
                one.task
                for one in to_run
                if config.scope.is_judged_by(judge, one.agent, one.condition, one.task.variant)
            ]
            pages = config.judging.pages * (config.models[judge].images and "full" in config.protocol)
            self.estimate.add_verdicts(
                judge, its_own * len(config.protocol), config.limits.turns, pages=pages
            )
