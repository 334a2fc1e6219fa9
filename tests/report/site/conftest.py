import pytest
from PIL import Image

from safepro.report.figures import all_figures
from safepro.report.results import Results
from safepro.report.site.build import write_report
from tests.report.site.awkward import make_awkward
from tests.report.site.study import make_study


def reported(run):
    results = Results(run)
    run.figures.mkdir()
    for plot in all_figures(results):  # drawing takes seconds, and the report only copies the files
        Image.new("RGB", (1600, 400), "white").save(run.figures / f"{plot.name}.png", dpi=(200, 200))
    write_report(results, results.run.report)
    return results


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return reported(make_study(tmp_path_factory.mktemp("study")))


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    return reported(make_awkward(tmp_path_factory.mktemp("awkward")))
