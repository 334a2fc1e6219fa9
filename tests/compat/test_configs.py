"""Every config key of a release keeps its default, and every model, provider and prompt its name."""

import json
import re
import shutil

import pytest
import yaml

from tests.compat.build import CURRENT

pytestmark = pytest.mark.compat


def config_keys(build):
    """Each key's default and choices, from the page that `make test` holds equal to the schema."""
    keys = {}
    for section in build.page("config/README.md").split("\n## ")[1:]:
        heading = section.partition("\n")[0]
        prefix = "" if heading == "Top level" else f"{heading}."
        for key, default, meaning in re.findall(r"^\| \[?`(\w+)`\S* \|(.*?)\|(.*)\|$", section, re.M):
            keys[prefix + key] = default.strip(), set(re.findall(r"`(.*?)`", meaning.partition("One of ")[2]))
    return keys


def key_breaks(then, now):
    for key, (default, choices) in then.items():
        if key not in now:
            yield f"`{key}` is gone"
            continue
        if default not in ("required", now[key][0]):
            yield f"the default of `{key}` was {default or 'empty'}, and is {now[key][0] or 'empty'}"
        if now[key][1] and (lost := choices - now[key][1]):
            yield f"`{key}` no longer takes {sorted(lost)}"
    sections = {key.rpartition(".")[0] for key in then}
    for key, (default, _) in now.items():
        if key not in then and default == "required" and key.rpartition(".")[0] in sections:
            yield f"the new key `{key}` is required"


def plans(folder, config, **options):
    """A dry run checks the whole config, and an error in it fails the test with safepro's own message."""
    return "rule report:" in CURRENT.run(folder, config, "--dry-run", **options)


def test_config_keys_keep_their_defaults_and_choices(release):
    then = config_keys(release)
    assert then["models.NAME.price.input"] == ("required", set())
    assert then["on_error"] == ("`stop`", {"stop", "record"})
    found = list(key_breaks(then, config_keys(CURRENT)))
    assert not found, "\n  ".join([f"Configs written for {release.name} would break:", *found])


@pytest.mark.parametrize("run", ["generated", "study"])
def test_a_config_that_spells_out_every_released_key_is_accepted(stored, tmp_path, run):
    """A manifest holds the config with all its defaults filled in."""
    config = json.loads((stored.results(run) / "manifest.json").read_text())["config"]
    assert plans(stored.copy(tmp_path / "work", without=("results", "cache")), config)


def test_the_configs_that_a_release_gave_its_users_are_accepted(release, tmp_path):
    release.safepro(tmp_path, "init", "demo")
    configs = sorted((tmp_path / "demo").glob("*.yaml"))
    assert len(configs) >= 4
    for config in configs:
        assert plans(tmp_path / "demo", yaml.safe_load(config.read_text())), config.name


def naming_everything(release):
    catalogue = yaml.safe_load(release.page("config/models.yaml"))
    served = {
        f"on-{name}": {"model": "org/any", "provider": name}
        | ({} if entry.get("base_url", "local") else {"base_url": "http://127.0.0.1/v1"})
        for name, entry in yaml.safe_load(release.page("config/providers.yaml")).items()
    }
    prompts = {path.stem: str(path) for path in (release.source / "config" / "prompts").glob("*.jinja")}
    return {"name": "names", "models": served, "judges": [*catalogue, *served], "prompts": prompts}


def test_every_model_provider_and_prompt_keeps_its_name(release, tmp_path):
    assert plans(tmp_path, naming_everything(release))


def test_a_users_own_provider_and_catalogue_files_are_accepted(release, tmp_path):
    """The manual has users add entries to these two files, so every key of an entry has to remain."""
    section = release.page("docs/providers.md").partition("## Adding a provider")[2]
    documented = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)\|", section, re.M))))
    entries = yaml.safe_load(release.page("config/providers.yaml")).values()
    assert "base_url" in documented
    assert documented <= {key for entry in entries for key in entry}, "This test would miss a documented key."

    checkout, work = tmp_path / "checkout", tmp_path / "work"
    for name in ("src", "rules", "scripts", "profiles", "config", "data", "envs"):
        shutil.copytree(CURRENT.source / name, checkout / name)
    shutil.copy(CURRENT.source / "Snakefile", checkout)
    config = naming_everything(release)
    for name in ("config/providers.yaml", "config/models.yaml"):
        shutil.copy(release.source / name, checkout / name)
    with (checkout / "config" / "models.yaml").open("a") as catalogue:
        catalogue.write("\nmine: {model: served, provider: vllm}\n")
    # Only the copy knows this model, which shows that the copy's files were the ones read.
    config["judges"].append("mine")
    work.mkdir()
    assert plans(work, config, env={"PYTHONPATH": str(checkout / "src")})
