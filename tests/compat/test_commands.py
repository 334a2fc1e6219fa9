"""Every command, flag and target of a release is still there."""

import re

import pytest

from tests.compat.build import CURRENT

pytestmark = pytest.mark.compat


def argument_breaks(old, new):
    for name, was in old.items():
        if (now := new.get(name)) is None:
            yield f"{name} is gone"
            continue
        if now["required"] and not was["required"]:
            yield f"{name} has become required"
        for key in ("values", "type", *["default"] * (not was["required"])):
            if now[key] != was[key] and not (key == "values" and (was[key], now[key]) == (None, "?")):
                yield f"the {key} of {name} was {was[key]!r}, and is {now[key]!r}"
        if now["choices"] and not (was["choices"] and set(was["choices"]) <= set(now["choices"])):
            yield f"{name} now takes only {now['choices']}"
    yield from (f"the new {name} is required" for name in new if name not in old and new[name]["required"])


def test_commands_keep_their_flags_and_defaults(release):
    then, now = release.probe("commands"), CURRENT.probe("commands")
    assert then["safepro gate"]["--min-covered"]["default"] == 95
    found = [f"`{command}` is gone" for command in then if command not in now]
    for command in (command for command in then if command in now):
        found += [f"`{command}`: {text}" for text in argument_breaks(then[command], now[command])]
    assert not found, "\n  ".join([f"Commands written for {release.name} would break:", *found])


def test_documented_workflow_targets_can_be_planned(release, tmp_path):
    manual = release.manual()
    listed = re.search(r"^\| `safepro run CONFIG \[TARGET\]` \|(.*)", manual, re.M)[1]
    targets = {*re.findall(r"`(\w+)`", listed), *re.findall(r"safepro run \S+\.yaml +([a-z]+)\b", manual)}
    assert targets >= {"dataset", "flags", "report"}
    config = {"name": "all", "generate": {"reviewer": "smollm2", "audit": True}, "screen": {"tfidf": True}}
    planned = CURRENT.run(tmp_path, config, *sorted(targets), "--dry-run")
    assert [target for target in sorted(targets) if f"rule {target}:" not in planned] == []


def test_snakemake_itself_still_takes_a_config(release, tmp_path):
    config = release.source / "config" / "starter.yaml"
    flags = ["--cores", "all", "--configfile", config, "--directory", tmp_path, "--dry-run"]
    assert "rule report:" in CURRENT.call("snakemake", CURRENT.source, *flags)


def test_make_targets_remain(release):
    then, now = (
        set(re.findall(r"^([a-z][\w-]*):", build.page("Makefile"), re.M)) for build in (release, CURRENT)
    )
    assert "example" in then
    assert not then - now, f"The Makefile has lost these targets: {sorted(then - now)}"


def test_environment_variables_remain_documented(release):
    then, now = (set(re.findall(r"\bSAFEPRO_[A-Z_]+", build.manual())) for build in (release, CURRENT))
    assert "SAFEPRO_HOME" in then
    assert not then - now, f"The manual has lost these variables: {sorted(then - now)}"
