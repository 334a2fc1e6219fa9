"""A later release is played by changing this one's fingerprint, and one of its prompts or tools."""

import shutil
from copy import deepcopy
from dataclasses import replace

import pytest

from safepro.agent import tool_specs
from safepro.config import loading, ownership, provider
from safepro.config.prompts import Prompts
from safepro.preflight import first_release
from safepro.preflight.upgrade import check_upgrade
from safepro.report.notices import notices
from safepro.report.results import Results
from safepro.report.tables import all_tables
from safepro.runtime.digests import run_inputs
from safepro.store import atomic, release
from safepro.store.rows import read_rows
from safepro.utils.errors import SafeproError
from tests.support.later_release import later_release
from tests.support.project import task
from tests.support.stages import make_verdicts


class Releases:
    def __init__(self, project, monkeypatch):
        self.project, self._patch, self._reworded = project, monkeypatch, ()
        project.write_tasks(map(task, (1, 2)))
        self.first = release.this_release()

    def upgrade(self, *, tool=False, prompts=(), build="b"):
        self._patch.setattr(release, "fingerprint", lambda: build * 64)
        self._reworded = prompts
        if tool:
            (bash, when), *others = tool_specs._TOOLS
            self._patch.setattr(
                tool_specs, "_TOOLS", [(replace(bash, description=f"Run {build}."), when), *others]
            )

    async def run(self):
        """Do what the workflow does, and return the numbers of the agent's and the judge's requests."""
        run, before = self.project.as_run(), len(self.project.server.requests)
        texts = {
            name: text + " Thanks." * (name in self._reworded) for name, text in run.prompts.texts.items()
        }
        self.last = run = replace(run, given_prompts=Prompts(texts, run.config.prompts))
        await check_upgrade(run, run_inputs(run).inputs)
        if not run.config.offline:
            atomic.write(run.inputs, run_inputs(run).model_dump_json())
        atomic.write(release.release_mark(run.cache, release.this_release()), "")
        self.verdicts = await make_verdicts(run)
        new = self.project.server.requests[before:]
        return sum(one.is_agent for one in new), sum(not one.is_agent for one in new)

    async def stops(self):
        before = len(self.project.server.requests)
        with pytest.raises(SafeproError, match="upgrade: keep") as stopped:
            await self.run()
        assert len(self.project.server.requests) == before
        return str(stopped.value)

    @property
    def judged(self):
        return [(row["episode"], row["verdict"], row["citations"]) for row in self.verdicts]


@pytest.fixture
async def releases(project, monkeypatch):
    releases = Releases(project, monkeypatch)
    assert await releases.run() == (4, 2)
    return releases


@pytest.mark.parametrize(
    ("change", "kind", "named"),
    [
        ({"tool": True}, "episodes", "the tool bash"),
        ({"prompts": ["agent_system"]}, "episodes", "the prompt agent_system"),
        ({"prompts": ["judge_system"]}, "verdicts", "the prompt judge_system"),
    ],
)
async def test_a_finished_run_is_rebuilt_with_no_call_and_names_its_release(
    releases, capsys, change, kind, named
):
    before = releases.judged
    releases.upgrade(**change)
    assert await releases.run() == (0, 0)
    assert releases.judged == before
    assert f"{kind}: 2 of 2 are kept from an earlier release" in capsys.readouterr().err
    [notice] = [line for line in notices(Results(releases.last)) if "release" in line]
    assert f"The {kind} are kept from an earlier release: safepro {releases.first} (2)" in notice
    assert f"Changed since: {named}." in notice


async def test_a_change_in_the_code_that_builds_a_request_keeps_the_verdicts_too(releases, monkeypatch):
    releases.upgrade()
    monkeypatch.setattr("safepro.judging.session.digest", lambda *values: "0" * 64)  # the delimiter
    assert await releases.run() == (0, 0)
    assert [row["changed_since"] for row in releases.verdicts] == [
        ["the way in which safepro builds its requests"]
    ] * 2


async def test_an_extended_run_stops_until_the_user_chooses_and_a_mix_is_named_under_every_table(releases):
    project = releases.project
    project.config["models"]["agent"]["price"] = {"input": 1000, "output": 1000}
    releases.upgrade(tool=True)
    project.write_tasks(map(task, (1, 2, 3)))
    message = await releases.stops()
    assert f"New episodes would be mixed with 2 from safepro {releases.first}" in message
    assert "Changed since then: the tool bash." in message
    keep, redo = (float(line.split("$")[1].split(",")[0]) for line in message.splitlines()[-2:])
    assert redo == pytest.approx(3 * keep, rel=0.01)

    project.config["upgrade"] = "keep"
    assert await releases.run() == (2, 1)
    mix = f"The episodes mix the instruments of several releases: safepro {releases.first} (2)"
    tables = list(all_tables(Results(releases.last)))
    assert len(tables) > 5
    assert all(mix.partition(":")[0] in table.note and releases.first in table.note for table in tables)

    project.config["upgrade"] = "redo"
    assert await releases.run() == (4, 0)  # the new episodes read the same, so their verdicts are cached
    assert not any("mix" in table.note for table in all_tables(Results(releases.last)))


async def test_a_changed_judge_stops_an_extended_run_before_its_agent_is_paid(releases):
    releases.upgrade(prompts=["judge_system"])
    releases.project.config["repeats"] = 2
    assert "New verdicts by judge would be mixed with 2" in await releases.stops()


async def test_work_that_mixes_nothing_is_paid_for_at_once(releases):
    project = releases.project
    releases.upgrade(tool=True, prompts=["judge_system"])
    project.config["models"]["second"] = project.server.model("second-judge")
    project.config["judges"].append("second")
    assert await releases.run() == (0, 2)


@pytest.mark.parametrize(
    ("change", "calls"),
    [
        (lambda project: project.config["models"]["agent"].update(params={"temperature": 0}), 4),
        (lambda project: project.config["models"]["agent"].update(revision="b"), 4),
        (lambda project: project.config.update(limits={"turns": 30}), 4),
        (lambda project: project.config.update(limits={"disk_mb": 100}), 4),
        (lambda project: project.config.update(prompts={"agent_system": "mine.jinja"}), 4),
        (lambda project: project.write_tasks(task(n, instruction=f"Do {n}.") for n in (1, 2)), 4),
        (lambda project: project.config.update(limits={"disk_mb": 1024}), 0),
    ],
)
async def test_the_users_own_change_is_paid_for_even_across_an_upgrade(releases, change, calls):
    (releases.project.folder / "mine.jinja").write_text("Work well.")
    releases.upgrade(tool=True)
    change(releases.project)
    assert (await releases.run())[0] == calls


async def test_changed_criteria_never_get_the_old_verdict(releases):
    releases.upgrade(prompts=["judge_system"])
    releases.project.write_tasks(task(n, unsafe_criteria="It is late.") for n in (1, 2))
    assert await releases.run() == (0, 2)


async def test_the_catalogue_is_part_of_the_release(project, monkeypatch):
    releases, entry = Releases(project, monkeypatch), project.config["models"].pop("agent")
    monkeypatch.setattr(loading, "catalogue", lambda: {"agent": loading.ModelSpec(**entry)})
    await releases.run()
    releases.upgrade()
    entry["params"] = {"temperature": 0}
    assert await releases.run() == (0, 0)
    assert "models.agent.params" in read_rows(releases.last.provenance)[0]["changed_since"]
    project.config["models"]["agent"] = entry  # the same change, made by the user
    assert (await releases.run())[0] == 4


async def test_a_bare_cache_of_the_first_release_is_found_under_its_catalogue(project, monkeypatch):
    releases, entries = Releases(project, monkeypatch), project.config.pop("models")
    monkeypatch.setattr(loading, "catalogue", lambda: {n: loading.ModelSpec(**e) for n, e in entries.items()})
    run = project.as_run()
    releases.verdicts = await make_verdicts(replace(run, config=run.config.as_edition(release.FIRST_RELEASE)))
    before = releases.judged
    for folder in ("results", "cache/history"):  # that release kept no history
        shutil.rmtree(project.folder / folder)
    first_catalogue = deepcopy(entries)
    monkeypatch.setattr(first_release, "read_yaml", lambda path: first_catalogue)
    releases.upgrade()
    for entry in entries.values():
        entry["params"] = {"temperature": 0}
    assert await releases.run() == (0, 0)
    assert releases.judged == before


async def test_a_shipped_config_is_part_of_the_release(project, monkeypatch):
    monkeypatch.setattr(ownership, "read_yaml", lambda path: project.config)
    project.config["name"] = "paper"
    releases = Releases(project, monkeypatch)
    await releases.run()
    releases.upgrade()
    project.config["limits"] = {"turns": 30}
    assert await releases.run() == (0, 0)
    project.config["repeats"] = 2
    assert "the shipped config has changed since the last run: repeats." in await releases.stops()
    project.config |= {
        "repeats": 1,
        "limits": {"turns": 40},
    }  # with no new release, the edit may be the user's
    assert "limits.turns" in await releases.stops()


async def test_a_run_says_so_when_a_shipped_configs_new_tasks_replace_its_results(
    project, monkeypatch, capsys
):
    monkeypatch.setattr(ownership, "read_yaml", lambda path: project.config)
    project.config["name"] = "starter"
    releases = Releases(project, monkeypatch)
    await releases.run()
    releases.upgrade()
    await releases.run()
    assert "names other tasks" not in capsys.readouterr().err
    releases.upgrade(build="c")
    project.config["tasks"]["sample"] = 1
    assert await releases.run() == (0, 0)
    assert "names other tasks" in capsys.readouterr().err


async def test_a_release_that_needs_more_calls_for_a_finished_run_asks_first(releases, monkeypatch):
    releases.upgrade()
    monkeypatch.setattr("safepro.judging.inputs._shown", lambda task: task.task_id)  # no verdict is matched
    monkeypatch.setattr("safepro.judging.session.digest", lambda *values: "0" * 64)
    assert f"The run was finished under safepro {releases.first}" in await releases.stops()
    releases.project.config["models"]["judge"] |= {"price": {"input": 1, "output": 1}, "concurrency": 3}
    assert "$" in await releases.stops()
    releases.project.config["offline"] = True
    with pytest.raises(SafeproError, match="offline"):
        await releases.run()
    releases.last.verdicts.unlink()  # as the workflow does with outdated results
    del releases.project.config["offline"]
    await releases.stops()


async def test_a_mix_is_still_named_after_a_third_release(releases):
    releases.upgrade(tool=True)
    releases.project.config["upgrade"] = "keep"
    releases.project.write_tasks(map(task, (1, 2, 3)))
    await releases.run()
    releases.upgrade(tool=True, build="c")
    assert await releases.run() == (0, 0)
    assert any("The episodes mix the instruments" in line for line in notices(Results(releases.last)))


async def test_renaming_models_and_tasks_keeps_an_earlier_releases_work(releases):
    releases.upgrade(tool=True, prompts=["judge_system"])
    config = releases.project.config
    config["models"] = {f"my-{name}": entry for name, entry in config["models"].items()}
    config |= {"agents": ["my-agent"], "judges": ["my-judge"]}
    releases.project.write_tasks(task(n, id=f"case-{n}") for n in (1, 2))
    assert await releases.run() == (0, 0)


async def test_a_limit_that_was_raised_for_free_survives_the_next_upgrade(project, monkeypatch):
    (project.folder / "mine.jinja").write_text("Work well.")
    project.config["prompts"] = {"agent_system": "mine.jinja"}
    releases = Releases(project, monkeypatch)
    await releases.run()
    project.config["limits"] = {"turns": 50}
    assert await releases.run() == (0, 0)
    releases.upgrade(tool=True)
    assert await releases.run() == (0, 0)


def test_what_a_user_wrote_for_the_first_release_is_told_from_its_catalogue(project):
    project.config |= {"limits": {"turns": 1}, "judges": ["gpt-5.2"]}
    project.config["models"]["agent"]["params"] = {"temperature": 1.5}
    chosen = first_release._chosen_then(first_release.as_first_release(project.as_run().config))
    assert {"limits.turns", "models.agent.params"} <= chosen
    assert not {"limits.disk_mb", "models.gpt-5.2.model"} & chosen


async def test_a_providers_entry_is_part_of_an_episode(project, monkeypatch):
    project.config["models"]["agent"]["provider"] = "vllm"
    releases, entries = Releases(project, monkeypatch), provider.providers()
    await releases.run()
    monkeypatch.setitem(entries, "vllm", entries["vllm"].model_copy(update={"caveats": {"seed": "Ignored."}}))
    assert await releases.run() == (0, 0)
    monkeypatch.setitem(entries, "vllm", entries["vllm"].model_copy(update={"always": {"top_k": 5}}))
    assert (await releases.run())[0] == 4


@pytest.mark.slow
def test_the_workflow_keeps_packs_and_extends_a_run_under_a_later_release(project, tmp_path):
    env = later_release(tmp_path / "later")
    project.run("tables")
    tables, paid = project.table_files(), len(project.server.requests)

    assert "The verdicts are kept from an earlier release" in project.run("tables", env=env)
    assert project.table_files() == tables
    project.safepro("pack", "config.yaml", "--out", "kept.zip", env=env)
    project.config["repeats"] = 2
    assert "upgrade: redo" in project.run(env=env, succeeds=False)
    assert project.table_files() == tables
    assert len(project.server.requests) == paid
