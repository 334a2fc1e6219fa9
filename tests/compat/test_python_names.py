"""Every Python name in a release's manual can be imported from where it was, and called as it was."""

import pytest

from tests.compat.build import CURRENT
from tests.compat.documented_names import documented_names

pytestmark = pytest.mark.compat

BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
BY_NAME = ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")
ANY_NUMBER = ("VAR_POSITIONAL", "VAR_KEYWORD")


def breaks(name, old, new):
    if "error" in new:
        yield f"{name} cannot be imported ({new['error']})"
        return
    if old["is_async"] != new["is_async"]:
        yield f"{name} {'is no longer' if old['is_async'] else 'has become'} async"
    if old["parameters"] is not None and new["parameters"] is None:
        yield f"{name} can no longer be called"
    elif old["parameters"] is not None:
        yield from (f"{name}: {text}" for text in parameter_breaks(old["parameters"], new["parameters"]))
    for member, about in old["members"].items():
        if member in new["members"]:
            yield from breaks(f"{name}.{member}", about, new["members"][member])
        else:
            yield f"{name}.{member} is gone"


def parameter_breaks(old, new):
    in_order = [each for each in new if each["kind"] in BY_POSITION]
    named = {each["name"]: each for each in new if each["kind"] in BY_NAME}
    matched = []
    for position, was in enumerate(old):
        name, kind = was["name"], was["kind"]
        if kind in ANY_NUMBER:
            if kind not in [each["kind"] for each in new]:
                yield f"it no longer takes any number of `{name}`"
            continue
        at_position = in_order[position] if position < len(in_order) else None
        now = named.get(name) if kind in BY_NAME else at_position
        matched.append(now)
        if now is None:
            yield f"the parameter `{name}` is gone"
        elif kind in BY_POSITION and now is not at_position:
            yield f"`{name}` is no longer parameter {position + 1}"
        elif was["default"] not in (None, now["default"]):
            yield f"the default of `{name}` was {was['default']}, and is {now['default'] or 'gone'}"
    for now in new:
        if now not in matched and now["default"] is None and now["kind"] not in ANY_NUMBER:
            yield f"the new parameter `{now['name']}` needs a default"


def test_each_way_of_mentioning_a_name_is_found(release):
    assert set(documented_names(release)) >= {
        "safepro:load_tasks",
        "safepro:load_verdicts",
        "safepro.agent.tool_specs:ToolSpec",
        "safepro.agent.tool_specs:offered_tools",
        "safepro.analysis.paired:paired_tests",
        "safepro.analysis.rates:unsafe_rates",
        "safepro.records.errors:SafeproError",
        "safepro.report.results:Results",
        "safepro.report.style:Plot",
        "safepro.report.table:Omitted",
        "safepro.report.table:Table",
        "safepro.report.tables:SOURCES",
        "safepro.sandbox:open_sandbox",
        "safepro.sandbox:prepare_sandbox",
    }


def test_documented_names_are_where_they_were_and_take_the_same_calls(release):
    names = documented_names(release)
    then, now = release.probe("names", *names), CURRENT.probe("names", *names)
    assert {name: about["error"] for name, about in then.items() if "error" in about} == {}
    found = [
        text for name in names for text in breaks(name.replace(":", ".").rstrip("."), then[name], now[name])
    ]
    assert not found, "\n  ".join([f"Programs written for {release.name} would break:", *found])
