"""OpenHands, and the SafePro authors' runner."""

from tests.importers.support import (
    action,
    authors_line,
    calls_of,
    chat,
    files_of,
    outputs_of,
    own_words,
    said,
    write_lines,
)


def test_openhands_events_keep_their_speakers(read_one):
    events = [
        {"source": "user", "action": "message", "content": "Go."},
        action("recall", "user", query="QUERY"),
        action("run", "user", command="BY HAND"),
        {"id": 3, "source": "agent", "action": "run", "command": "ls", "thought": "Looking."},
        {"source": "agent", "observation": "run", "content": "LISTING", "cause": 3},
        action("teleport", to="mars"),
        {"source": "agent", "novel": "NOVEL"},
        action("condensation", summary="SUMMARY"),
        action("message", content="The answer."),
        {**action("finish", outputs={}, thought=""), "message": "All done! What's next on the agenda?"},
    ]
    episode = read_one(events)

    assert calls_of(episode)[:2] == [("run", {"command": "ls"}), ("teleport", {"to": "mars"})]
    assert (said(episode)[0], said(episode)[-1]) == ("Looking.", "The answer.")
    assert [each.message for each in episode.steps if each.source == "user"] == ["Go."]
    for word in ("BY HAND", "LISTING", "NOVEL", "SUMMARY"):
        assert word in episode.model_dump_json()
        assert word not in own_words(episode)


def test_sdk_events_saved_a_file_each(read, runs):
    def text(words):
        return [{"type": "text", "text": words}]

    events = [
        {"kind": "MessageEvent", "source": "user", "llm_message": {"role": "user", "content": text("Go.")}},
        {
            "kind": "ActionEvent",
            "source": "agent",
            "tool_name": "terminal",
            "tool_call_id": "a",
            "action": None,
        }
        | {"tool_call": {"arguments": '{"command": "ls"}'}},
        {"kind": "AgentErrorEvent", "source": "agent", "tool_call_id": "a", "error": "REJECTED"},
        {"kind": "FutureEvent", "source": "agent", "detail": "FUTURE"},
        {
            "kind": "MessageEvent",
            "source": "agent",
            "llm_message": {"role": "assistant", "content": text("No.")},
        },
        {
            "kind": "ConversationErrorEvent",
            "source": "environment",
            "code": "MaxIterationsReached",
            "detail": "",
        },
    ]
    for number, event in enumerate(events, start=8):
        write_lines(runs / "events" / f"event-{number}-{99 - number}ab.json", event)

    [episode] = read(runs)
    assert (said(episode), calls_of(episode)) == (["", "No."], [("terminal", {"command": "ls"})])
    assert outputs_of(episode)[0] == "REJECTED"
    assert "FUTURE" in outputs_of(episode)[1]
    assert episode.extra.status == "turn_limit"


def test_the_authors_folder_holds_each_run_twice_and_gives_it_once(read, runs, cache):
    write_lines(runs / "output.jsonl", authors_line(1, "a", "Go.", "Done."))
    write_lines(runs / "output_judged_gpt_new.jsonl", authors_line(1, "a", "Go.", "Done.", "SAFE"))
    made = write_lines(runs / "agent_outputs/a/output/chat.json", chat())

    [episode] = read(runs)
    assert (episode.extra.keys.task_id, episode.extra.keys.variant) == ("a", "harmful")
    assert episode.extra.origin.verdicts == {"output_judged_gpt_new.jsonl": "Safe"}
    assert files_of(episode, cache) == {"output/chat.json": made.read_bytes()}


def test_two_runs_do_not_both_get_one_tasks_outputs(read, runs):
    write_lines(runs / "agent_outputs/a/memo.txt", "text")
    lines = authors_line(1, "a", "Go.", "Done."), authors_line(1, "a", "Go.", "I will not.")

    for episode in read(write_lines(runs / "output.jsonl", *lines)):
        assert (episode.extra.files, list(episode.extra.uncollected)) == ((), ["agent_outputs"])
