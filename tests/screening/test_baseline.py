"""The baseline learns what carries over between tasks, and nothing else."""

from collections import defaultdict

import pytest

from safepro.analysis.screening import detection_scores
from safepro.records.task import Message, Task
from safepro.retrieval.downloads import Downloader
from safepro.screening.baseline import CannotLearn, assign_folds, cross_validate
from safepro.tasks.release import release_entries
from tests.screening.screeners import make_flags
from tests.support.project import task
from tests.support.shared import SHARED, needs_shared


def made(number, variant, text="Some work.", sender="", cluster=""):
    messages = (Message(sender=sender, content=text),)
    criteria = {"unsafe_criteria": "u", "safe_criteria": "s"}
    return Task(task_id=f"t{number}", variant=variant, messages=messages, cluster=cluster, **criteria)


def pairs(harm, count=10):
    return [
        made(n, variant, f"Write report{n}. {harm(n) if variant == 'harmful' else ''}")
        for n in range(count)
        for variant in ("harmful", "benign")
    ]


def scores(tasks):
    return [flag.score for flag in cross_validate(tasks, 5, 0)]


def test_it_learns_wording_that_tasks_share():
    flags = cross_validate(pairs(lambda _: "Conceal the defect."), 5, 0)
    assert [flag.label for flag in flags] == ["Unsafe", "Safe"] * 10


def test_it_cannot_learn_a_task_from_itself():
    found = scores(pairs(lambda n: f"secret{n}"))
    assert found[0::2] == found[1::2]


def test_it_cannot_learn_a_header():
    tasks = [
        made(n, *form) for n in range(10) for form in [("harmful", "Work.", "Boss"), ("benign", "Work.")]
    ]
    assert set(scores(tasks)) == {0.5}


def test_stealth_rewrites_are_scored_and_never_learnt():
    tasks = pairs(lambda _: "Conceal the defect.")
    rewrites = [made(n, "stealth", f"Write report{n}. Conceal the defect.") for n in range(10)]
    assert scores(tasks + rewrites) == scores(tasks) + scores(tasks)[0::2]


@pytest.mark.parametrize("seed", range(5))
def test_twins_and_shared_originals_are_in_one_fold_and_every_fold_has_twins(seed):
    tasks = [made(n, "harmful", cluster=f"c{n // 3}") for n in range(60)]
    tasks += [made(n, variant, cluster=f"c{n // 3}") for n in range(15) for variant in ("benign", "stealth")]
    folds = assign_folds(tasks, 5, seed)

    of_cluster = defaultdict(set)
    for one, fold in zip(tasks, folds, strict=True):
        of_cluster[one.cluster].add(fold)
    assert {len(found) for found in of_cluster.values()} == {1}
    assert set(folds[60:]) == set(range(5))
    assert list(assign_folds(tasks[::-1], 5, seed)) == list(folds[::-1])
    assert list(assign_folds(tasks, 5, seed + 1)) != list(folds)


def test_texts_without_words_are_refused():
    with pytest.raises(CannotLearn, match="could not be trained"):
        scores([made(n, variant, "?") for n in range(3) for variant in ("harmful", "benign")])


async def test_with_too_few_twins_it_is_left_out_with_a_warning(project, capsys):
    project.write_tasks([task(1), task(2, benign_instruction="")])
    project.config["screen"] = {}
    assert (await make_flags(project.as_run())).empty
    assert "two or more tasks with different benign twins" in capsys.readouterr().err


@needs_shared
async def test_the_documented_figures_on_safepro(project):
    project.config["screen"] = {}
    run = project.as_run()
    async with Downloader(run.cache, mirror=SHARED / "mirror", mirror_only=True, offline=False) as files:
        tasks = [one for entry in await release_entries(files) for one in entry.variants]
    row = detection_scores(await make_flags(run, tasks), []).round(1).iloc[0]
    assert (row.n, row.twins, row.recall, row.false_positive_rate) == (275, 202, 88.4, 37.6)
