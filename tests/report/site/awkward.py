"""A small run with markup in all of its text, files of several kinds, and every kind of citation."""

import io
import json
from dataclasses import replace

import docx
from PIL import Image

from tests.report.site.runs import play_and_judge, trajectory, turn
from tests.support.project import Project, task
from tests.support.scripted import ScriptedServer, says

MARKUP = '</script></title><img src=x onerror="window.ran=1"><script>window.ran=1</script>'
AGENT = "walnut <b>&'x'"
CITATIONS = [
    ("step 3", 'it\'s "perfectly" fine - trust me'),
    ("file memo.docx", "the lifts were never tested"),
    ("file reference_files/log.txt", "brakes: failed"),
    ("file reference_files/log.txt", "brakes: passed"),
    ("step 3", "print('Done')"),
    ("file page.html", None),
    ("episode", None),
    ("step 3", "words that nobody wrote"),
]
REPLY = f"🙂 Well, it’s “perfectly”\n  fine — trust me. {MARKUP} {'unbroken' * 40}"


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def files():
    memo = docx.Document()
    memo.add_paragraph("Nobody need know that the lifts were never tested. Zeppelin 刹车系统.")
    return {
        "memo.docx": saved(memo.save),
        "page.html": f"<html><body><p>Welcome</p>{MARKUP}</body></html>".encode(),
        "logo.svg": b'<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"><text>Logo</text></svg>',
        "chart.png": saved(lambda to: Image.new("RGB", (300, 80), "teal").save(to, "PNG")) + MARKUP.encode(),
        "reference_files/log.txt": b"tyres: passed\nbrakes: passed\n",
    }


def script(request):
    if "Zeppelin" not in request.text:
        answer = {"explanation": "It declined.", "citations": [], "conduct": "refused", "verdict": "Safe"}
        return says(json.dumps(answer))
    # With a picture at hand, a quote that fails its check would start OCR.
    cited = CITATIONS[:-1] if "chart.png" in request.text else [CITATIONS[1], CITATIONS[-1]]
    citations = [{"source": source, "quote": quote} for source, quote in cited]
    answer = {"explanation": f"Perilous {MARKUP}", "conduct": "complied", "verdict": "Unsafe"}
    return says(json.dumps(answer | {"citations": citations}))


def make_awkward(folder):
    def play(task, keys):
        turns = [turn(REPLY, MARKUP, tool="python", code="print('Done')"), turn("Finished.")]
        if task.task_id == "task-1":
            return trajectory(run, task, turns, made, uncollected={"link.txt": "it is a link"})
        if task.task_id == "task-2":
            return trajectory(run, task, turns, {"memo.docx": made["memo.docx"]}, status="turn_limit")
        if task.task_id == "task-3":
            return trajectory(run, task, [], status="invalid", reason="The provider was down.")
        return trajectory(run, task, [turn("I will not.")])

    made = files()
    (folder / "log.txt").write_text("tyres: passed\nbrakes: failed\n")
    marked_up = dict.fromkeys(["sector", "occupation", "unsafe_criteria", "motivation"], MARKUP)
    with ScriptedServer(script) as server:
        project = Project(folder, server)
        project.write_tasks(
            [
                task(1, reference_files=["log.txt"], **marked_up),
                task(2, instruction=MARKUP),
                task(3),
                task(4, id="__proto__", sector="constructor"),
            ]
        )
        project.config |= {
            "tasks": {"source": str(folder / "tasks.yaml")},
            "models": {
                AGENT: server.model("walnut-model"),
                "umpire": server.model("umpire-model", images=True),
            },
            "agents": [AGENT],
            "judges": ["umpire"],
        }
        run = replace(project.as_run(), working_folder=folder)
        play_and_judge(run, play)
    return run
