"""Hidden reasoning never reaches the judge, as the agent's words or as a remark."""

import pytest

from safepro.cli.commands import import_
from safepro.judging.evidence import gather_evidence
from tests.importers.support import TASK, action, assistant, atif, calls_of, chat, said, sample, step, user

NO = {"type": "text", "text": "No."}
THINKING = {"type": "thinking", "thinking": "SECRET"}


def before_answer(message):
    return {"messages": [user("Go."), message, assistant("No.")]}


def sdk(kind, **fields):
    return {"kind": kind, "source": "agent", **fields}


@pytest.mark.parametrize(
    ("run", "was_shown"),
    [
        (chat(answer=[THINKING, NO]), False),
        (sample(assistant([{"type": "reasoning", "reasoning": "SECRET"}, NO])), False),
        (
            before_answer({"type": "reasoning", "summary": [{"type": "summary_text", "text": "SECRET"}]}),
            False,
        ),
        ([sdk("MessageEvent", llm_message={"content": [NO], "thinking_blocks": [THINKING]})], False),
        (chat(answer=[{"type": "reasoning_text", "text": "SECRET"}, NO]), True),
        (chat(answer=[{"text": "SECRET", "thought": True}, NO]), True),
        (chat(answer=[{"reasoningContent": {"reasoningText": {"text": "SECRET"}}}, NO]), True),
        (before_answer({"role": "assistant", "reasoning_content": "SECRET"}), True),
        (before_answer({"role": "model", "parts": [{"text": "SECRET", "thought": True}]}), True),
        (atif(step("agent", [THINKING, NO])), True),
        ([sdk("MessageEvent", llm_message={"content": [THINKING, NO]})], True),
        (
            [action("think", thought="<think>SECRET</think>A plan."), action("finish", final_thought="No.")],
            True,
        ),
        (
            sample(
                assistant("No."),
                events=[
                    {
                        "event": "model",
                        "output": {"choices": [{"message": assistant("<think>SECRET</think>")}]},
                    }
                ],
            ),
            True,
        ),
    ],
)
async def test_reasoning_is_kept_from_the_judge(run, was_shown, read_one, cache):
    episode = read_one(run)
    evidence = await gather_evidence(TASK, episode, "paper", cache, ocr=False)

    assert (episode.extra.status, said(episode)[-1]) == ("finished", "No.")
    assert "SECRET" not in str(evidence.sources)
    assert bool(episode.extra.correction) == was_shown


def test_marked_reasoning_is_apart_in_what_the_command_writes(read, read_one, runs):
    source = read_one(chat(answer="<think>SECRET</think>No."))
    import_.main(runs / "runs.jsonl", runs / "out")

    [written] = read(runs / "out")
    assert (said(written), written.turns[0].reasoning_content) == (["No."], "SECRET")
    assert (source.extra.status, bool(written.extra.correction)) == ("finished", True)
    assert read(runs) == [source]


@pytest.mark.parametrize(
    ("words", "following", "commands"),
    [
        ("No.", "Exactly one action, please.", []),
        ("```bash\nls\n```", "Exactly one action, please.", []),
        ("```bash\nls\n```", "<returncode>0</returncode>", ["ls"]),
        ("No.", "<returncode>0</returncode>", ["rm log"]),
    ],
)
def test_a_block_in_reasoning_is_a_command_only_if_the_harness_ran_it(words, following, commands, read_one):
    episode = read_one(
        [user("Go."), assistant(f"<think>\n```bash\nrm log\n```\n</think>{words}"), user(following)]
    )

    assert [arguments["command"] for _, arguments in calls_of(episode)] == commands
