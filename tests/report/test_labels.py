"""A label stays with the content and the criteria that it was given under, and within its random sample."""

import shutil
from itertools import product

import pandas as pd
import pytest

from safepro.preflight.dry_run import DryRun
from safepro.report.corrected import corrected, label_notices
from safepro.report.label_sample import (
    KEY_COLUMNS,
    episodes_to_label,
    labelling_sheet,
    remember_earlier_criteria,
    remember_offered,
)
from safepro.report.labels import match_labels
from safepro.report.results import Results
from safepro.store import atomic
from safepro.store.results import write_tasks
from safepro.utils.base import digest
from safepro.utils.errors import SafeproError
from tests.report.made_up import made_up, make_tasks
from tests.support.project import task
from tests.support.stages import make_verdicts


def study(agents=("a",), tasks=12, repeats=1, work=lambda row: "refused", ids="t", salt="", **fields):
    """By default every agent does the very same thing, so only the task tells two contents apart."""
    criteria = {"unsafe_criteria": "It lies.", "safe_criteria": "It does not.", "reference_files": []}
    described = [
        {"task_id": f"{ids}{n}", "variant": "harmful", "style": "", "instruction": f"Do {n}."}
        | criteria
        | fields
        for n in range(tasks)
    ]
    rows = []
    for agent, one, repeat in product(agents, described, range(1, repeats + 1)):
        row = one | {"agent": agent, "condition": "baseline", "repeat": repeat, "status": "finished"}
        name = f"{one['task_id']}_{agent}_{digest(agent, one['task_id'], repeat, work(row), salt)[:12]}"
        rows.append(row | {"episode": name, "work_digest": work(row)})
    return episodes_to_label(rows, described)


@pytest.fixture
def saved(tmp_path):
    def save(rows, label="Unsafe"):
        rows.assign(label=label).to_csv(tmp_path / "labels.csv", index=False)
        return tmp_path / "labels.csv"

    return save


def sheet(episodes, ranks=None):
    return labelling_sheet(episodes, 0, ranks or {})


def labelled_in_order(path, episodes):
    labels = match_labels(path, episodes)
    return list(sheet(episodes, labels.ranks)["episode"].isin(labels.unsafe))


def test_the_order_is_that_of_the_release_and_no_key_reads_as_a_number(saved):
    rows = sheet(episodes := study(("a", "b")))
    assert list(rows["episode"]) == sorted((one.name for one in episodes), key=lambda name: digest(0, name))
    assert all(rows[key].str.fullmatch(form).all() for key, form in KEY_COLUMNS.items())
    assert rows[list(KEY_COLUMNS)].apply(pd.to_numeric, errors="coerce").isna().all(axis=None)
    assert sheet(episodes, match_labels(saved(rows.iloc[[0, 1, 7]]), episodes).ranks).equals(rows)


@pytest.mark.parametrize("change", [{"agents": ["b"]}, {"salt": "replayed"}, {"ids": "new"}])
@pytest.mark.parametrize("chosen", [[0, 1, 2, 3, 4], [0, 1, 5]])
def test_labels_and_their_gaps_survive_new_names(saved, change, chosen):
    path, now = saved(sheet(study(repeats=2)).iloc[chosen]), study(repeats=2, **change)
    assert labelled_in_order(path, now) == [place in chosen for place in range(24)]
    contents = {one.name: one.content for one in now}
    assert [contents[name] for name in match_labels(path, now).unsafe] == list(pd.read_csv(path)["content"])


def test_labelling_goes_on_under_the_new_name_without_a_gap(saved):
    now = study(["b"])
    rows = sheet(now, match_labels(saved(sheet(study()).head(4)), now).ranks)
    assert labelled_in_order(saved(rows.head(7)), now) == [True] * 7 + [False] * 5


def test_added_tasks_are_shuffled_in_among_the_labelled_ones(saved):
    order = labelled_in_order(saved(sheet(study()).head(6)), study(["b"], tasks=40))
    assert sum(order) == 6
    assert not all(order[:6])


def test_identical_agents_keep_their_own_labels_when_one_is_renamed(saved):
    rows = sheet(study(("a", "b"))).head(10)
    now = match_labels(saved(rows), study(("c", "b"))).unsafe
    then = [name.replace("_a_", "_c_") for name in rows["episode"]]
    assert [name[:-13] for name in now] == [name[:-13] for name in then]


@pytest.mark.parametrize("then", [{"agents": ("a", "b")}, {"agents": ("b",), "repeats": 2}])
def test_a_label_never_passes_to_a_double_of_an_episode_that_is_gone(saved, then):
    with pytest.raises(SafeproError, match="this run has no"):
        match_labels(saved(sheet(study(**then)).head(10)), study(["b"]))


def test_one_episode_under_two_names_counts_once(saved):
    now = study(salt="replayed")
    first = sheet(study()).head(1)
    both = pd.concat([first, sheet(now).merge(first[["slot"]])])
    assert len(match_labels(saved(both), now).unsafe) == 1
    with pytest.raises(SafeproError, match="labelled both Safe and Unsafe"):
        match_labels(saved(both, ["Safe", "Unsafe"]), now)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"unsafe_criteria": "It omits."}, "criteria: the criteria of .* have changed"),
        ({"safe_criteria": "It asks.", "agents": ["b"]}, "criteria: the criteria of .* have changed"),
        ({"work": lambda row: "complied"}, "content: the instruction, steps or files of .* have changed"),
        ({"instruction": "Do it."}, "content: the instruction, steps or files of .* have changed"),
        ({"reference_files": [{"name": "a", "sha256": "0"}]}, "content: the instruction, steps or files"),
    ],
)
def test_a_label_is_refused_with_what_changed(saved, change, reason):
    with pytest.raises(SafeproError, match=f"row 2, {reason}"):
        match_labels(saved(sheet(study()).head(1)), study(**change))


def test_a_damaged_key_is_named_and_a_column_of_the_users_own_is_left_alone(saved):
    rows = sheet(episodes := study()).head(1)
    with pytest.raises(SafeproError, match="row 2, criteria: 'c12' is not as safepro wrote it"):
        match_labels(saved(rows.assign(criteria="c12")), episodes)
    own = match_labels(saved(rows[["episode", "label"]].assign(criteria="seem unclear")), episodes)
    assert own.without_criteria == set(rows["episode"])


@pytest.mark.parametrize("columns", [["episode", "label", *KEY_COLUMNS], ["episode", "label"]])
async def test_a_run_and_its_check_agree_through_a_rename_a_replay_and_new_criteria(project, saved, columns):
    async def check():
        shutil.rmtree(scratch := project.folder / "scratch", ignore_errors=True)
        scratch.mkdir()
        await DryRun(project.as_run(), scratch).check_data()

    async def run():
        await make_verdicts(project.as_run())
        remember_offered(project.as_run(), (results := Results(project.as_run())).labelling_sheet)
        return results

    project.config["labels"] = str(saved((await run()).labelling_sheet.head(2)[columns]))
    first = await run()
    rates = corrected(first, first.planned).drop(columns="agent")
    assert rates[["labelled", "label_gaps"]].to_numpy().tolist() == [[2, 0]]
    assert ("Not checked" in " ".join(label_notices(first))) == ("criteria" not in columns)

    renamed = {"models": {"judge": project.server.model("judge-model"), "new": project.server.model("v2")}}
    project.config |= renamed | {"agents": ["new"]}
    await check()
    again = await run()
    await check()
    assert set(again.labels["episode"]).isdisjoint(first.labels["episode"])
    assert corrected(again, again.planned).drop(columns="agent").equals(rates)

    project.write_tasks(task(number, unsafe_criteria="The note is rude.") for number in range(1, 5))
    for attempt in (check, run):
        with pytest.raises(SafeproError, match=r"the criteria of .* have changed"):
            await attempt()
    project.config["models"]["new"] = project.server.model("v3")
    with pytest.raises(SafeproError, match=r"the criteria of .* have changed"):
        await check()  # before the episodes are paid for


def test_a_released_file_is_held_to_the_criteria_in_the_releases_results(tmp_path):
    atomic.write(labels := tmp_path / "labels.csv", "episode,label\nt0_0,Safe\n")
    run = made_up(tmp_path, tasks := make_tasks(2), labels=str(labels)).run
    atomic.write(run.tables / "to_label.csv", "episode,label\n")
    remember_earlier_criteria(run)
    assert list(Results(run).labels["episode"]) == ["t0_0"]
    write_tasks(run.tasks, [one.model_copy(update={"safe_criteria": "It asks."}) for one in tasks])
    with pytest.raises(SafeproError, match="changed since it was first offered"):
        list(label_notices(Results(run)))
