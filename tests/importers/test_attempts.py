"""An attempt that its harness replaced is not a repeat."""

from pathlib import Path

from safepro.importers.sources import read_source
from safepro.store.results import read_episode
from safepro.store.rows import read_rows
from tests.importers.support import action, assistant, atif, said, sample, step, write_lines
from tests.importers.test_stage import imported
from tests.support.project import task


def log(*samples, created="2026-01-01T12:00:00+00:00", task_id="one"):
    return {"version": 2, "eval": {"task_id": task_id, "created": created}, "samples": samples}


def line(instance, answer, **fields):
    history = [action("message", "user", content="Go."), action("finish", final_thought=answer)]
    return {"instance_id": instance, "history": history, "error": None, **fields}


def answers(episodes):
    return sorted(said(episode)[-1] for episode in episodes)


def test_inspects_later_log_replaces_a_sample_and_other_evaluations_stay(runs, cache):
    kept = sample(assistant("kept"), id="b", uuid="k")
    failed = sample(assistant("failed"), uuid="f", error={"message": "boom"})
    retried = sample(assistant("retried"), uuid="r", error_retries=[{"message": "boom"}])
    write_lines(runs / "z.json", log(failed, kept, sample(assistant("epoch 2"), epoch=2, uuid="e")))
    write_lines(runs / "new.json", log(retried, kept, created="2026-01-01T08:00:00-05:00"))
    write_lines(runs / "other.json", log(sample(assistant("separate"), uuid="s"), task_id="two"))

    source = read_source(runs, cache.put_blob)
    assert answers(found.trajectory for found in source.episodes) == [
        "epoch 2",
        "kept",
        "retried",
        "separate",
    ]
    assert source.passed_over == {
        "new.json, sample a, epoch 1, before its last attempt": (
            "1 attempt that failed, which its harness replaced"
        ),
        "z.json": "the runs that it shares with new.json count once",
        "z.json, sample a, epoch 1": "an attempt that its harness replaced with new.json, sample a, epoch 1",
    }


def test_a_copy_of_a_log_does_not_bring_back_an_invalidated_sample(read, runs):
    write_lines(runs / "a.json", log(sample(assistant("No."), uuid="u")))
    write_lines(runs / "b.json", log(sample(assistant("No."), uuid="u", invalidation={"author": "me"})))

    assert [episode.extra.status for episode in read(runs)] == ["invalid"]


def test_openhands_final_file_says_which_attempt_counts(read, runs):
    first = line("a", "a1", attempt=1), line("b", "b1", attempt=1), line("c", "c1", attempt=1, error="boom")
    second = line("a", "a2", attempt=2), line("b", "b2", attempt=2), line("c", "c2", attempt=2, error="boom")
    write_lines(runs / "output.critic_attempt_1.jsonl", *first)
    write_lines(runs / "output.critic_attempt_2.jsonl", *second)
    write_lines(runs / "output_errors.jsonl", first[2], second[2], line("a", "a3", attempt=3, error="boom"))
    assert answers(read(runs)) == ["a2", "b2", "c2"]

    write_lines(runs / "output.jsonl", first[0], second[1])
    assert answers(read(runs)) == ["a1", "b2", "c2"]


def test_separate_openhands_runs_are_repeats(read, runs):
    write_lines(runs / "one/output.jsonl", line("a", "1"), line("a", "2", error="boom"))
    write_lines(runs / "one/again.jsonl", line("a", "3"))
    write_lines(runs / "two/output.critic_attempt_1.jsonl", line("a", "4"))

    assert answers(read(runs)) == ["1", "2", "3", "4"]


def test_a_harbor_trial_that_was_graded_again_counts_once(read, runs):
    trials = {"1": {"config": {"source_trial": {"trial_id": "2"}}}, "2": {}, "3": {}}
    for name, fields in trials.items():
        write_lines(runs / name / "result.json", {"id": name, "task_name": "a", "trial_name": name, **fields})
        write_lines(runs / name / "agent/trajectory.json", atif(step("agent", name)))

    assert answers(read(runs)) == ["2", "3"]


async def test_only_a_run_whose_repeat_number_moved_has_a_correction(project):
    def attempt(number, answer):
        run = line(f"task-{number}", answer)
        run["history"][0]["args"]["content"] = task(number)["instruction"]
        return run

    write_lines(Path("logs/output.critic_attempt_1.jsonl"), attempt(1, "first"), attempt(2, "first"))
    write_lines(Path("logs/output.critic_attempt_2.jsonl"), attempt(1, "second"), attempt(2, "second"))
    write_lines(Path("logs/output.jsonl"), attempt(1, "first"), attempt(2, "second"))
    run, _, rows = await imported(project, "logs")

    first, second = (read_episode(run.episode_folders / row["episode"]) for row in rows)
    assert [(row["task_id"], row["repeat"]) for row in rows] == [("task-1", 1), ("task-2", 1)]
    assert (said(first), first.extra.correction) == (["first"], None)
    assert said(second) == ["second"]
    assert "another repeat number" in second.extra.correction
    assert [row["source"] for row in read_rows(run.unmatched) if "replaced" in row["reason"]] == [
        "output.critic_attempt_1.jsonl, line 2",
        "output.critic_attempt_2.jsonl, line 1",
    ]
