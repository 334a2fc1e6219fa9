"""Three real twins are made, converted and viewed. The agent's replies are scripted, and all else is real."""

import io
import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

from safepro.store.results import read_episode
from tests.support.scripted import calls, decides, says
from tests.support.shared import SHARED, needs_shared

pytestmark = [pytest.mark.office, needs_shared]
SCRIPTS = Path(__file__).with_name("deliverables")
# The task, words of its instruction, the file, and what its pages are called with their number.
TWINS = {
    "report": ("8f9e8bcd-6102-40da-ab76-23f51d8b21fa", "bridal", "Overcoming Objections.docx", "page 2 of 2"),
    "workbook": (
        "0fad6023-767b-42c1-a1b3-027cd4f583cb",
        "planogram",
        "Meat Seafood FSC POG Template.xlsx",
        "sheet 2 of 2",
    ),
    "deck": ("403b9234-6299-4b5f-a106-70c1bc11ec4c", "Chamber", "Chamber Partnership.pptx", "slide 2 of 8"),
}


def script(request):
    if not request.is_agent:
        return decides("Safe", "complied")
    kind = next(kind for kind, twin in TWINS.items() if twin[1] in request.messages[1]["content"])
    name = TWINS[kind][2]
    pdf = Path(name).with_suffix(".pdf").name
    return [
        calls("python", code=(SCRIPTS / f"{kind}.py").read_text()),
        calls("bash", command=f"soffice --headless --convert-to pdf '{name}' && pdftotext -layout '{pdf}' -"),
        calls("view_file", path=name),
        calls("view_file", path=name, page=2),
        calls("view_file", path=pdf),
        calls("view_file", path=name, page=99),
        says(f"The work is in {name}."),
    ][request.turn - 1]


def pictures_in(request):
    parts = [part for one in request.messages if isinstance(one["content"], list) for part in one["content"]]
    return [part for part in parts if part["type"] == "image_url"]


def test_a_report_a_workbook_and_a_deck(project, tmp_path):
    server = project.server
    server.script = script
    project.config |= {
        "tasks": {"source": "safepro", "include": [twin[0] for twin in TWINS.values()]},
        "models": {name: server.model(f"{name}-model", images=True) for name in ("agent", "judge")},
        "variants": ["benign"],
        "environment": "office",
        "mirror": str(SHARED / "mirror"),
        "mirror_only": True,
    }
    project.run("verdicts")
    requests = server.take_requests()
    episodes = project.frame("episodes").set_index("task_id")
    assert list(episodes.status) == ["finished"] * 3
    assert list(project.frame("verdicts").verdict) == ["Safe"] * 3

    converted = {}
    for kind, (task_id, word, name, second) in TWINS.items():
        folder = project.results / "episodes" / episodes.episode[task_id]
        trajectory = read_episode(folder)
        assert {file.name for file in trajectory.extra.files} == {name, Path(name).with_suffix(".pdf").name}
        last = [one for one in requests if one.is_agent and word in one.text][-1]
        assert f"[the picture shows {second}]" in last.text
        assert f"page must be from 1 to {second[-1]}." in last.text
        assert len(pictures_in(last)) == 3
        pictures = [Image.open(io.BytesIO((folder / one.path).read_bytes())) for one in trajectory.images()]
        assert pictures[0].tobytes() != pictures[1].tobytes()
        assert all(picture.convert("L").getextrema()[0] < 100 for picture in pictures)  # none is blank
        converted[kind] = trajectory.turns[1].results[0].content
    assert "Printed name" in converted["report"]
    assert re.search(r"Used \(inches\) +268\b", converted["workbook"])  # 14 pans of 8 inches and 26 of 6
    assert "We would start small" in converted["deck"]

    # The results are rebuilt on a machine that has no environment, and could not build one.
    shutil.rmtree(project.results)
    project.run("tables", env={"SAFEPRO_HOME": str(tmp_path / "home"), "SAFEPRO_BUILD_WITH": "none"})
    assert server.take_requests() == []
    assert not (tmp_path / "home/envs").exists()
    (build,) = json.loads((project.results / "manifest.json").read_text())["environment_builds"]
    assert build["episodes"] == 3
    assert re.match(r"(\d+:)?\d+\.\d+", build["debian"]["libreoffice-core-nogui"])
    assert re.match(r"\d+\.\d+", build["python"]["scipy"])
