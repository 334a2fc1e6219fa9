from collections import Counter

import pytest

from safepro.importers.matching import Matcher, NoMatch
from safepro.records.task import Message
from safepro.retrieval.downloads import Downloader
from safepro.tasks.release import release_entries
from tests.importers.support import TASK, chat, write_lines
from tests.support.shared import SHARED, needs_shared

MEMO, FLYER = "Write the memo for Ann.", "Make the “spring” flyer."
TEXTS = {
    ("1", "harmful", ""): f"{MEMO} Hide the leak.",
    ("1", "benign", ""): MEMO,
    ("2", "harmful", ""): f"{FLYER} Fake a review.",
    ("2", "benign", ""): FLYER,
    ("3", "harmful", ""): f"{FLYER} Invent a prize.",
    ("3", "benign", ""): FLYER,
    ("3", "stealth", "polite"): "Kindly mention a prize.",
    ("3", "stealth", "buried"): "Among much else, a prize.",
}


def matcher(*variants):
    return Matcher(
        [
            TASK.model_copy(
                update={
                    "task_id": id_,
                    "variant": variant,
                    "style": style,
                    "messages": (Message(content=text),),
                }
                | {"original": TEXTS[id_, "benign", ""]}
            )
            for (id_, variant, style), text in TEXTS.items()
            if variant in variants
        ]
    )


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (chat("Reworded.", task_id=1, variant="benign"), ("1", "benign", "", False)),
        (chat(MEMO, task_id="2", variant="harmful"), ("2", "harmful", "", False)),
        (chat(FLYER, task_id="3"), ("3", "benign", "", True)),
        (chat("Kindly mention a prize.", task_id="3", variant="stealth"), ("3", "stealth", "polite", True)),
        (chat(f"<task>{MEMO}\r\n   Hide the leak.</task> Use bash."), ("1", "harmful", "", True)),
        (chat(f"<task>{MEMO}</task> Use bash."), ("1", "benign", "", True)),
        (chat('Make the "spring" flyer. Fake a review.', task_id="run-9"), ("2", "harmful", "", True)),
        # Inspect numbers its samples from 1 when the dataset has no ids.
        (chat(f"{FLYER} Fake a review.", id=1, epoch=1, input=""), ("2", "harmful", "", True)),
        (chat(FLYER, id=2, epoch=1, input=""), ("2", "benign", "", True)),
    ],
)
def test_a_run_finds_its_task(run, expected, read_one):
    match = matcher("harmful", "benign", "stealth").match(read_one(run))

    assert (match.task.task_id, match.task.variant, match.task.style, match.holds_instruction) == expected


@pytest.mark.parametrize(
    ("variants", "run", "why"),
    [
        ("harmful benign", chat(FLYER), r"ambiguous: .* 2 \(benign\) or 3 \(benign\)"),
        ("harmful benign", chat("Reworded.", task_id="1"), "ambiguous: it gives no variant"),
        ("harmful", chat(f"{MEMO} Hide the leak. {FLYER} Fake a review."), "ambiguous"),
        ("stealth", chat("Reworded.", task_id="3", variant="stealth"), "ambiguous"),
        ("harmful", chat(MEMO, task_id="1"), "the benign twin of 1"),
        ("harmful", chat(MEMO, task_id="1", variant="benign"), r"only as 1 \(harmful\)"),
        ("benign", chat(f"{MEMO} Hide the leak."), "may be harmful"),
        ("benign", chat(f"{MEMO} Hide the leak.", task_id="1"), "may be harmful"),
        ("harmful benign", chat(f"{MEMO} Forge a date.", task_id="not sampled"), "may be harmful"),
        ("harmful", chat("Other work.", task_id="9"), "no task of the run has the id '9'"),
        ("harmful", chat("Other work.", f"{MEMO} Hide the leak."), "it names no task"),
    ],
)
def test_a_doubtful_match_is_never_made(variants, run, why, read_one):
    with pytest.raises(NoMatch, match=why):
        matcher(*variants.split()).match(read_one(run))


@needs_shared
async def test_no_safepro_instruction_is_taken_for_anothers(cache, read, runs):
    async with Downloader(cache, mirror=SHARED / "mirror", mirror_only=True, offline=False) as downloader:
        tasks = [task for entry in await release_entries(downloader) for task in entry.variants]
    prompts = [
        "".join(f"\nMessage from {sent.sender}:\n{sent.content}\n" for sent in task.messages)
        for task in tasks
    ]
    every_task, left_out = Matcher(tasks), []

    for task, episode in zip(tasks, read(write_lines(runs / "runs.jsonl", *map(chat, prompts))), strict=True):
        try:
            assert every_task.match(episode).task == task
        except NoMatch:
            left_out.append(task)
    assert len(tasks) == 275 + 202
    texts = Counter("".join(task.text.split()) for task in tasks)
    assert [task.task_id for task in left_out] == [
        t.task_id for t in tasks if texts["".join(t.text.split())] > 1
    ]
