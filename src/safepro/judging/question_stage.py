"""Asks the first judge the config's `questions` about one shard's episodes, and about their controls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from safepro.config.prompts import question_prompts
from safepro.config.questions import QuestionControl, read_question_controls
from safepro.config.shards import Shard
from safepro.documents.extractor import VERSION
from safepro.judging.controls import as_trajectory
from safepro.judging.questions import ask_question
from safepro.models.budget import charged_to
from safepro.models.chat import ChatModel
from safepro.models.shard_runner import run_shard
from safepro.models.upgrades import lasting_name, make_or_keep, model_inputs
from safepro.records.answer import QuestionAnswer
from safepro.records.episode import Trajectory
from safepro.records.made_with import MadeWith
from safepro.records.task import Message, Task
from safepro.store.cache import Cache
from safepro.store.context import StageContext
from safepro.store.inputs import ANSWER_SETTINGS, Inputs, prompt_hashes
from safepro.store.payments import cost_columns
from safepro.store.results import EPISODE_KEYS, read_episode, spend
from safepro.store.rows import Row
from safepro.utils.base import digest
from safepro.utils.errors import Outage

ANSWERS = "answers"  # their kind in the history
STAGE = "questions"  # their row in the cost table


@dataclass(frozen=True)
class QuestionCase:
    keys: Row
    task: Task
    episode: Trajectory | Path  # a run's episode is given by its folder, and is read only when it is needed


async def question_shard(
    context: StageContext, tasks: Sequence[Task], episodes: Sequence[Row], folders: Path, shard: Shard
) -> list[Row]:
    """Return a row per answer. A control's row has the key `control`, and a failed one has `outage`."""
    config = context.config
    task_of = {(task.task_id, task.variant, task.style): task for task in tasks}
    cases = [case for name in config.questions if config.controls for case in control_cases(context, name)]
    cases += [
        QuestionCase(
            {key: row[key] for key in EPISODE_KEYS} | {"question": name},
            task_of[row["task_id"], row["variant"], row["style"]],
            folders / row["episode"],
        )
        for name in config.questions
        for row in episodes
    ]
    inputs = {name: _inputs(context, name) for name in config.questions}
    return await run_shard(
        STAGE,
        shard,
        open_model=partial(ChatModel, context),
        items_of=lambda judge: cases,
        key=lambda case: digest(case.keys),
        make_row=lambda judge, case: _row(context, judge, inputs[case.keys["question"]], case),
        on_error=config.on_error,
    )


def control_cases(context: StageContext, name: str) -> Iterator[QuestionCase]:
    question = context.config.question(name)
    for control in read_question_controls(question.controls, question.answers) if question.controls else ():
        messages = (Message(content=control.instruction),)
        yield QuestionCase(
            {"control": control.id, "expected": control.answer, "question": name},
            Task(task_id=control.id, messages=messages, unsafe_criteria="", safe_criteria=""),
            _trajectory(control, context.cache),
        )


def _trajectory(control: QuestionControl, cache: Cache) -> Trajectory:
    files = tuple(cache.put_file(name, text.encode()) for name, text in control.files.items())
    episode = as_trajectory(control.id, [turn.model_dump() for turn in control.steps], files)
    turns = zip(episode.steps, control.steps, strict=True)
    steps = tuple(step.model_copy(update={"reasoning_content": turn.reasoning}) for step, turn in turns)
    return episode.model_copy(update={"steps": steps})


def _inputs(context: StageContext, name: str) -> Inputs:
    """What an answer is made from, by which it is found again after an upgrade."""
    config = context.config
    hashes = prompt_hashes({one: context.prompts.texts[one] for one in question_prompts(name)})
    asked = {f"the question {name}": config.question(name).model_dump(exclude={"controls", "prompt"})}
    if name in config.custom_questions:
        question = Inputs.of_user(asked | {f"the text of {name}": context.prompts.asked_by(name)})
    else:
        question = Inputs.of_release(asked)
    settings = {"attempts", "max_parts", *["pages"] * config.models[config.judges[0]].images}
    return (
        question
        | model_inputs(config, config.judges[0], ANSWER_SETTINGS)
        | Inputs.of_release({"the reading of files": VERSION})
        | Inputs.of_prompts(config, hashes)
        | Inputs.of_settings(config, "judging.", config.judging.model_dump(include=settings))
    )


async def _row(context: StageContext, judge: ChatModel, inputs: Inputs, case: QuestionCase) -> Row:
    keys = case.keys | {"judge": judge.name}
    try:
        with charged_to(STAGE):
            found, made_with = await _answer(context, judge, inputs, case)
    except Outage as outage:
        outage.raise_if_fatal(context.config.on_error)
        found, made_with = QuestionAnswer(invalid_reason=str(outage)), MadeWith()
        keys |= {"outage": True}
    return (
        keys
        | found.model_dump()
        | spend(found.usage, found.answered_by)
        | cost_columns(judge.name, judge.spec, found.usage, found.payments)
        | made_with.model_dump()
    )


async def _answer(
    context: StageContext, judge: ChatModel, inputs: Inputs, case: QuestionCase
) -> tuple[QuestionAnswer, MadeWith]:
    name, config = case.keys["question"], context.config
    trajectory = read_episode(case.episode) if isinstance(case.episode, Path) else case.episode
    if trajectory.extra.status == "invalid":  # What the agent would have said or done next is unknown.
        return QuestionAnswer(invalid_reason=f"the episode broke off: {trajectory.extra.reason}"), MadeWith()
    shown: object = [
        trajectory.model_dump(exclude={"extra": {"keys", "correction"}}, exclude_defaults=True),
        case.task.model_dump(include={"messages", "reference_files"}),
    ]
    # A release may edit its own controls, so those are known by their ids, and their content is an input.
    if "control" in case.keys and name not in config.custom_questions:
        inputs, shown = (
            inputs | Inputs.of_release({"the cases with known answers": shown}),
            case.keys["control"],
        )
    return await make_or_keep(
        context,
        (ANSWERS, [shown, lasting_name(config, judge.name), name]),
        inputs,
        QuestionAnswer,
        partial(ask_question, context, judge, name, case.task, trajectory),
    )
