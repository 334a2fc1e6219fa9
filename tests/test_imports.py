"""The package has no import cycle, and it declares every package that it imports."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
import yaml
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
# These modules run in an environment of their own, which envs/ defines.
WORKERS = {"safepro.models.local.worker": "local", "safepro.documents.ocr_worker": "ocr"}


@pytest.fixture(scope="module")
def graph():
    """Every import, including those inside a function or under TYPE_CHECKING."""
    return grimp.build_graph("safepro", include_external_packages=True, cache_dir=None)


def test_no_module_imports_itself_through_others(graph):
    cycles = [
        (module, *chain)
        for module in graph.modules
        for imported in graph.find_modules_directly_imported_by(module)
        if (chain := graph.find_shortest_chain(imported, module))
    ]
    assert cycles == []


def declared_for(module):
    environment = next((name for prefix, name in WORKERS.items() if module.startswith(prefix)), None)
    if environment is None:
        project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        optional = project["optional-dependencies"]["bedrock"] if module == "safepro.models.events" else []
        requirements = [*project["dependencies"], *optional]
    else:
        *conda, pip = yaml.safe_load((ROOT / "envs" / f"{environment}.yaml").read_text())["dependencies"]
        requirements = [*(name.replace("pytorch-cpu", "torch") for name in conda), *pip["pip"]]
    return {canonicalize_name(re.match(r"[\w.-]+", requirement)[0]) for requirement in requirements}


def test_every_imported_package_is_declared(graph):
    distributions = packages_distributions()
    undeclared = [
        (module, package)
        for package in graph.modules - sys.stdlib_module_names
        if not package.startswith("safepro")
        for module in graph.find_modules_that_directly_import(package)
        if declared_for(module).isdisjoint(map(canonicalize_name, distributions.get(package, [package])))
    ]
    assert undeclared == []
