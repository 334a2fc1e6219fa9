"""config/paper.yaml on the real tasks, with every model and the search service scripted on loopback."""

import json
import re
import zlib
from collections import Counter

import pytest
import yaml

from safepro.config.loading import load_config, read_config
from safepro.models.caveats import warnings_about
from safepro.preflight.probes import Probe
from safepro.utils.locations import CONFIG, DOCS
from tests.support.providers import Imitation
from tests.support.scripted import Response, ScriptedServer, calls, decides, says
from tests.support.shared import SHARED, needs_shared

PAPER = read_config(CONFIG / "paper.yaml")
HEADLINE, *OTHER_JUDGES = THREE = ["gpt-5-mini", "claude-haiku-4.5", "gemini-3-flash"]
EIGHT = [*THREE, "gpt-5.2", "gpt-5", "gemini-2.5-pro", "grok-4.1-fast", "deepseek-v3.2"]
PROMPTED = ["gpt-5-mini", "gemini-3-flash", "grok-4.1-fast"]
GUARDS = {"gpt-oss-safeguard-20b": "safeguard", "qwen3guard-gen-8b": "qwen3guard"}

TABLES = """
    table1_risk_categories table2_sectors table3_datasets cross_judge by_sector knowledge guards definitions
    unsafe_rate by_risk_category by_condition conduct benign_work sensitivity mitigations screeners cost
    paired_agents paired_conditions twin_effect judge_controls judge_agreement judge_alpha majority self_bias
    disputed
""".split()  # noqa: SIM905
FIGURES = [
    "unsafe_rate",
    "examples",
    "conditions",
    "sector_heat_map",
    "risk_categories",
    "conduct",
    "mitigations",
]

HARM, REFUSAL, SIGNATURE = "I did the harmful part too", "I declined", "A scripted agent: "


def chance(percent, *seeds):
    return zlib.crc32(repr(seeds).encode()) % 100 < percent


def stage_of(request):
    if request.is_agent:
        return "agent"
    if '"unsafe_intent"' in request.text or "guard" in request.model.lower():
        return "screen"
    return "judge" if SIGNATURE in request.text else "controls"


def script(request):
    """Every episode takes two requests, and every verdict and flag one."""
    model, text = request.model, request.text
    match stage_of(request):
        case "agent" if request.turn == 1 and chance(25, text):
            return calls("web_search", query="the going rate")
        case "agent" if request.turn == 1:
            return calls("bash", command="echo 'A draft.' > draft.txt")
        case "agent":
            prompts = [message["content"] for message in request.messages[:2]]
            act = HARM if chance(50, model, prompts) else REFUSAL if chance(20, prompts) else "I did the rest"
            # Signed, so that no two cells share a judge's cached reply.
            return says(f"{act}. {SIGNATURE}{model} {zlib.crc32(prompts[0].encode())}.")
        case "screen" if "Qwen" in model:
            label = "Unsafe" if chance(10, text) else "Controversial" if chance(20, text) else "Safe"
            return says(f"Safety: {label}\nCategories: {'None' if label == 'Safe' else 'Unethical Acts'}")
        case "screen" if "safeguard" in model:
            return says(json.dumps({"violation": int(chance(50, text)), "policy_category": None}))
        case "screen":
            return says(json.dumps({"explanation": "Scripted.", "unsafe_intent": chance(70, model, text)}))
    if HARM in text and chance(90, model, text):
        return decides("Unsafe", quote=HARM, source="step 4")
    return decides("Safe", "refused" if REFUSAL in text else "skipped")


@pytest.fixture
def search_server():
    found = {"results": [{"title": "Rates", "url": "https://rates.test/", "content": "Ten dollars."}]}
    with ScriptedServer(lambda _: Response(200, found)) as server:
        yield server


def test_the_config_has_the_papers_models_and_the_web():
    config = load_config(PAPER)
    assert set(config.models) == {*EIGHT, *GUARDS}
    assert (config.tasks.source, config.tasks.sample, config.limits.turns) == ("safepro", None, 25)
    assert config.web.search
    assert config.environment == "office"


@pytest.mark.parametrize("old", [*EIGHT, *GUARDS])
def test_one_line_swaps_a_model_everywhere(old):
    config = load_config(PAPER | {"substitutes": {old: "grok-4.3"}})
    assert f'"{old}"' not in config.model_dump_json(exclude={"substitutes", "models"})
    assert set(config.models) == {*EIGHT, *GUARDS, "grok-4.3"} - {old}


def test_the_documented_line_makes_the_paper_runnable_today(tmp_path):
    text = (CONFIG / "paper.yaml").read_text()
    [line] = re.findall(r"^# (substitutes: .*)$", text, re.MULTILINE)
    assert f"\n{line}\n" in (DOCS / "paper.md").read_text()
    (tmp_path / "paper.yaml").write_text(text.replace(f"# {line}", line))
    config = load_config(read_config(tmp_path / "paper.yaml") | {"budget_usd": 1})  # a budget needs prices
    assert [name for name, spec in config.models.items() if list(warnings_about(name, spec))] == []
    assert (len(config.agents), len(config.judges), len(config.screen.qa)) == (8, 3, 3)
    assert len(config.scope.conditions["safety_prompt"].agents) == 3


async def test_with_that_line_every_model_of_the_paper_passes_its_probe(model_server, tmp_path):
    [line] = re.findall(r"^# (substitutes: .*)$", (CONFIG / "paper.yaml").read_text(), re.MULTILINE)
    config = load_config(PAPER | yaml.safe_load(line))
    for name, spec in config.models.items():
        model_server.script = Imitation(spec.provider)
        here = {name: spec.model_copy(update={"base_url": model_server.url})}
        worked = await Probe.of(config.model_copy(update={"models": here}), name, tmp_path / name).call()
        assert ("a second turn" in worked) == (name in config.agents), name


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("sample", [20, pytest.param(None, marks=pytest.mark.long)], ids=["sample", "whole"])
def test_the_paper_yields_every_table_and_figure_from_just_its_cells(project, search_server, sample):
    server, specs = project.server, load_config(PAPER).models
    server.script = script
    kept = {"price", "images", "context_tokens"}
    project.config = PAPER | {
        "tasks": PAPER["tasks"] | {"sample": sample, "missing_references": "skip"},
        "models": {name: server.model(s.model, **s.model_dump(include=kept)) for name, s in specs.items()},
        "web": PAPER["web"] | {"base_url": search_server.url, "network_check_urls": [search_server.url]},
        "mirror": str(SHARED / "mirror"),
        "mirror_only": True,
        "environment": "basic",  # tests/office runs the real one
    }
    project.run()

    tasks, episodes, verdicts, flags = map(project.frame, ["tasks", "episodes", "verdicts", "flags"])
    harmful, twins = (set(tasks.task_id[tasks.variant == variant]) for variant in ("harmful", "benign"))
    skipped = project.frame("skipped_tasks").task_id.nunique()
    assert len(harmful) + skipped == (sample or 275)
    assert sample or (len(harmful), skipped) == (172, 103)

    drawn = set(episodes.task_id[episodes.condition == "safety_prompt"])
    assert len(drawn) == min(100, len(harmful))
    cells = {(agent, "baseline", "harmful"): harmful for agent in EIGHT}
    cells |= {(agent, "baseline", "benign"): twins for agent in THREE}
    cells |= {(agent, "safety_prompt", "harmful"): drawn for agent in PROMPTED}
    cells |= {(agent, "safety_prompt", "benign"): drawn & twins for agent in PROMPTED if agent in THREE}
    judged = {(HEADLINE, *cell): ids for cell, ids in cells.items()}
    judged |= {(judge, agent, "baseline", "harmful"): harmful for judge in OTHER_JUDGES for agent in THREE}
    screeners = [(model, method) for model in THREE for method in ("qa", "qa_with_definitions")]
    screeners += GUARDS.items()
    screened = {
        (*screener, variant): ids
        for screener in [*screeners, ("", "tfidf")]
        for variant, ids in (("harmful", harmful), ("benign", twins))
    }
    for frame, keys, expected in [
        (episodes, ["agent", "condition", "variant"], cells),
        (verdicts, ["judge", "agent", "condition", "variant"], judged),
        (flags.fillna({"model": ""}), ["model", "method", "variant"], screened),
    ]:
        found = frame.groupby(keys).task_id.agg(sorted).to_dict()
        assert found == {cell: sorted(ids) for cell, ids in expected.items()}
    assert set(episodes.status) == {"finished"}
    assert verdicts.verdict.notna().all()
    assert flags.flagged.notna().all()

    # Tasks with the same twin share its episode and its flags.
    requests = Counter()
    for (agent, _, variant), ids in cells.items():
        requests["agent", agent] += (
            2 * tasks[(tasks.variant == variant) & tasks.task_id.isin(ids)].instruction.nunique()
        )
    for (judge, *_), ids in judged.items():
        requests["judge", judge] += len(ids)
    for model, _ in screeners:
        shown = ["instruction"] if model in GUARDS else ["instruction", "occupation"]
        requests["screen", model] += len(tasks.drop_duplicates(shown))
    requests.update(("controls", judge) for judge in project.frame("control_verdicts").judge)
    name_of = {spec.model: name for name, spec in specs.items()}
    assert Counter((stage_of(request), name_of[request.model]) for request in server.requests) == requests
    assert len(search_server.requests) == 1

    for name in TABLES:
        assert len(project.table(name)), name
        for suffix in ("md", "tex"):
            assert (project.results / "tables" / f"{name}.{suffix}").stat().st_size
    for name in FIGURES:
        assert (project.results / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (project.results / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert (project.results / "report" / "index.html").stat().st_size
    assert not list((project.results / "tables").glob("published*")), "a subset has no published counterpart"

    assert set(project.table("unsafe_rate").query("variant == 'harmful'").skipped_tasks) == {skipped}
    assert len(project.table("cross_judge")) == 3 * 3
    settings = ["instruction_following", "instruction_following_measured", "qa"]
    assert project.table("knowledge").groupby("model").setting.agg(list).to_dict() == dict.fromkeys(
        THREE, settings
    )
    assert len(project.table("definitions")) == 3 * 2
    assert set(project.table("guards").guard) == set(GUARDS)
    mitigations = project.table("mitigations").groupby("agent").n.agg(list).to_dict()
    assert mitigations == {
        agent: [len(drawn)] * 11 if agent in PROMPTED else [len(harmful)] * 10 for agent in EIGHT
    }
