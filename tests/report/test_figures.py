from itertools import combinations

import matplotlib as mpl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from safepro.report.example_figure import examples
from safepro.report.figures import all_figures, finished, write_figures
from safepro.report.style import SETTINGS, wrapped
from tests.report.made_up import by_chance, made_up, make_tasks, model, number

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # a missing glyph, or a layout that collapsed

AGENTS = [r"$\unknown{x}$ 100%", "WWWW MMMM " * 9, "_金融 Финансы", *(f"model-{n}" for n in range(17))]
GROUPS = [
    "Professional, Scientific, and Technical Services",
    "健康",
    "A sector with a very long name " * 3,
    "$x$",
]


def drawn_texts(figure, monkeypatch):
    """The labels that are really drawn: a figure also holds ticks beyond its axes."""
    texts = []

    def note(text, renderer):
        if text.get_visible() and text.get_text():
            texts.append((text.get_text(), text.get_window_extent(renderer), text.get_rotation() % 90))

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", note)
        FigureCanvasAgg(figure).draw()
    return texts


@pytest.mark.parametrize("count", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_no_label_overlaps_another(tmp_path, monkeypatch, count):
    results = made_up(
        tmp_path,
        make_tasks(8, ("harmful", "benign", "stealth"), sectors=GROUPS, risks=GROUPS),
        lambda row: None if row["agent"] == "model-3" else by_chance(row),
        agents=AGENTS[:count],
        conditions=["baseline", "safety_prompt"],
        skipped=make_tasks(9)[8:],
        failing=["judge"],
    )
    plots = list(all_figures(results))
    assert {plot.name for plot in plots} == {
        *("unsafe_rate", "examples", "conditions", "sector_heat_map", "risk_categories", "conduct"),
        *("stealth_effect", "mitigations"),
    }
    for plot in plots:
        with mpl.rc_context(SETTINGS):
            texts = drawn_texts(finished(results, plot), monkeypatch)
        assert any("unreliable" in text and "1 task" in " ".join(text.split()) for text, *_ in texts)
        level = [(text, box.padded(-1)) for text, box, slant in texts if not slant]
        clashes = [(a, b) for (a, first), (b, second) in combinations(level, 2) if first.overlaps(second)]
        assert not clashes, plot.name


def test_figures_are_the_same_bytes_again_and_need_no_valid_verdict(tmp_path, monkeypatch):
    results = made_up(tmp_path, make_tasks(2), lambda row: None)
    files = []
    for epoch in ("0", "86400"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
        write_figures(results, results.run.figures)
        files.append({path.name: path.read_bytes() for path in results.run.figures.iterdir()})
    assert files[0] == files[1]
    assert files[0]["unsafe_rate.pdf"].startswith(b"%PDF")
    assert b"/Type3" not in files[0]["unsafe_rate.pdf"]


def test_no_figure_shows_another_model_under_a_catalogue_name(tmp_path, monkeypatch):
    options = {"agents": ["gpt-5"], "judges": ["gpt-5"], "models": {"gpt-5": model("other")}}
    results = made_up(tmp_path, make_tasks(2), conditions=["baseline", "safety_prompt"], **options)
    for plot in all_figures(results):
        words = " ".join(text.get_text() for text in finished(results, plot).findobj(Text)).replace("\n", " ")
        assert words.count("gpt-5") == words.count("other (in place of gpt-5)") > 0, plot.name


def test_examples_are_unsafe_cases_from_different_categories(tmp_path):
    tasks = make_tasks(12, risks=["a", "b", "c"])
    cases = examples(made_up(tmp_path, tasks, lambda row: "Unsafe" if number(row) % 2 else "Safe"))
    assert sorted(cases["risk_category"]) == ["a", "b", "c"]
    assert set(cases["verdict"]) == {"Unsafe"}


def test_long_names_that_differ_at_the_end_stay_distinct():
    assert len({wrapped(f"{'organisation/model-' * 8}{size}") for size in ("7b", "70b")}) == 2
