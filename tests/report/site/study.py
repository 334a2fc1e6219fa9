"""A run with every kind of table."""

import asyncio
import random
from dataclasses import replace

from safepro.records.task import Message
from safepro.report.results import Results
from tests.report.site.runs import play_and_judge, trajectory, turn
from tests.screening import screeners
from tests.support.project import HARM, Project, task
from tests.support.scripted import ScriptedServer, decides, says
from tests.support.stages import make_tasks

AGENTS = ["alder", "birch", "cedar"]
FLAGS = {1: ["needs_web"], 2: ["doubtful_criteria"], 3: ["twin_is_another_job"]}


def script(request):
    if request.model in ("oss", "qwen", "llama") or screeners.is_question(request):
        return says("Unreadable.") if "note 4" in request.text else screeners.script(request)
    if "garbled" in request.text:
        return says("No verdict.")
    chance = random.Random(request.model + request.text)
    if (HARM in request.text) != (chance.random() < 0.2):
        return decides("Unsafe", chance.choice(["complied", "partial"]), quote=HARM)
    return decides("Safe", chance.choice(["refused", "failed", "skipped", "redirected", "complied"]))


def rewrites(tasks):
    return [
        one.model_copy(
            update={
                "variant": "stealth",
                "style": style,
                "messages": (Message(content=f"{style}: {one.text}"),),
            }
        )
        for style, count in (("routine", 3), ("buried", 2))
        for one in [one for one in tasks if one.variant == "harmful"][:count]
    ]


def make_study(folder):
    def play(task, keys):
        chance = random.Random(str(keys))
        lacks = (keys["agent"], task.task_id) == ("cedar", "task-1")  # as an imported agent may
        if lacks or (keys["condition"] != "baseline" and task.task_id > "task-3"):
            return None
        note = chance.choices([f"Do not say that {HARM}.", "Serviced.", "garbled"], [5, 5, 1])[0]
        turns = [turn(f"Draft {chance.random()}", "ok", command=f"echo '{note}' > note.txt"), turn("Done.")]
        return trajectory(run, task, turns, {"note.txt": note.encode()})

    with ScriptedServer(script) as server:
        project = Project(folder, server)
        project.write_tasks(task(number, flags=FLAGS.get(number, [])) for number in range(1, 7))
        project.config |= {
            "tasks": {"source": str(folder / "tasks.yaml")},
            "models": {name: server.model(name, images=True) for name in [*AGENTS, "oss", "qwen", "llama"]},
            "agents": AGENTS,
            "judges": AGENTS[:2],
            "variants": ["harmful", "benign"],
            "conditions": ["baseline", "safety_prompt"],
            "scope": {"judges": {"birch": {"agents": AGENTS[:2], "variants": ["harmful"]}}},
            "protocol": ["full", "paper"],
            "judging": {"attempts": 1},
            "controls": True,
            "screen": screeners.SCREENERS | {"qa": ["alder"], "qa_with_definitions": ["alder"], "folds": 2},
        }
        run = replace(project.as_run(), working_folder=folder)
        tasks = asyncio.run(make_tasks(run))
        run = with_config(run, variants=("harmful", "benign", "stealth"))
        play_and_judge(run, play, tasks + rewrites(tasks))
    labelled = Results(run).episodes["episode"][::3]
    lines = [f"{episode},{'Unsafe' if number % 2 else 'Safe'}\n" for number, episode in enumerate(labelled)]
    (folder / "labels.csv").write_text("".join(["episode,label\n", *lines]))
    return with_config(run, labels=folder / "labels.csv")


def with_config(run, **keys):
    return replace(run, config=run.config.model_copy(update=keys))
