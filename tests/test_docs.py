"""The manual agrees with the code."""

import re

import pytest
import yaml

from docs.generate import PAGES
from safepro.config.loading import catalogue
from safepro.config.schema import Config
from safepro.config.walk import model_names_in
from tests.support.shared import ROOT

MARKDOWN = sorted(
    [ROOT / "README.md", *(page for top in ("docs", "config", "data") for page in (ROOT / top).rglob("*.md"))]
)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_generated_page_is_current(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), "Run `make docs`."


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_named_files_exist(page):
    text = page.read_text(encoding="utf-8")
    linked = [page.parent / link for link in re.findall(r"\]\((?!https?:)([^)#]+)", text)]
    named = [
        ROOT / name for name in re.findall(r"`((?:tests|bench|src|config|envs|rules)/[\w/.-]+\.\w+)", text)
    ]
    assert [path for path in linked + named if not path.exists()] == []


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_config_snippet_is_valid_and_calls_no_retired_model(page):
    for snippet in re.findall(r"```yaml\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        if (written := yaml.safe_load(snippet)).keys() & Config.model_fields.keys():
            called = set(model_names_in(Config.model_validate(written))) & catalogue().keys()
            assert [name for name in called if catalogue()[name].retired] == [], snippet


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []


def test_the_tests_that_the_promises_cite_exist():
    page = (ROOT / "docs" / "reliability.md").read_text(encoding="utf-8")
    cited = re.findall(r"\| `([\w/]+\.py)` \| `(\w+)`", page)
    assert len(cited) > 20
    assert [
        name for file, name in cited if f"def test_{name}(" not in (ROOT / "tests" / file).read_text()
    ] == []
