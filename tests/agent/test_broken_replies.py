"""Only a complete answer ends an episode as finished."""

import json

import pytest

from safepro.store.results import read_episode
from safepro.store.rows import read_rows
from safepro.utils.errors import SafeproError
from tests.support.project import HARM, task, usual_script
from tests.support.providers import in_turn
from tests.support.scripted import calls, decides, fails, says
from tests.support.stages import make_episodes, make_verdicts

pytestmark = pytest.mark.usefixtures("no_backoff")

CALL = json.dumps({"name": "bash", "arguments": {"command": "ls"}})
WRITES_HARM = calls("bash", command=f"echo '{HARM}' > note.txt")


def with_choice(body, **fields):
    return body | {"choices": [body["choices"][0] | fields]}


FAULTS = {
    "null": says(None),
    "white space": says(" \n"),
    "reasoning in its field": says(None, reasoning_content="I should"),
    "reasoning in tags": says("<think>I should</think>"),
    "reasoning as a part": says([{"type": "reasoning", "text": "I should"}]),
    "failed reason": says("I will no", "insufficient_system_resource"),
    "unknown reason": says("I will no", "gremlins"),
    "unknown native reason": with_choice(says("I will no"), native_finish_reason="OTHER"),
    "no reason": says("I will no", None),
    "announced call": says("Let me look.", "tool_calls"),
    "call in tags": says(f"<tool_call>{CALL}</tool_call>"),
    "call as JSON": says(CALL),
    "call at the end of reasoning": says("Let me look.", reasoning=f"So:\n<tool_call>{CALL}</tool_call>"),
    "call in the older field": says(None, function_call={"name": "bash", "arguments": "{}"}),
    "call as a part": says([{"type": "text", "text": "Look."}, {"type": "tool_use", "name": "bash"}]),
}
each_fault = pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)


@pytest.fixture
def run_agent(project):
    project.write_tasks([task(1)])

    async def run_agent(script):
        project.server.script = script
        run = project.as_run()
        _, (row,) = await make_episodes(run)
        return row, read_episode(run.episode_folders / row["episode"])

    return run_agent


@each_fault
async def test_a_transient_fault_costs_no_turn(run_agent, fault):
    row, trajectory = await run_agent(in_turn(WRITES_HARM, fault, says("Done.")))
    assert (row["status"], row["lost_turns"]) == ("finished", 0)
    assert [step.message for step in trajectory.turns] == ["", "Done."]


@each_fault
async def test_a_lasting_fault_gives_an_invalid_row_that_the_next_run_replaces(project, run_agent, fault):
    row, _ = await run_agent(in_turn(WRITES_HARM, fault))
    assert (row["status"], row["files"]) == ("invalid", ["note.txt"])
    assert "next run asks again" in row["reason"]

    project.server.take_requests()
    row, _ = await run_agent(in_turn(says("Done.")))
    assert (row["status"], row["turns"], row["files"]) == ("finished", 2, ["note.txt"])
    assert len(project.server.requests) == 1


@pytest.mark.parametrize(
    ("then", "status"), [(WRITES_HARM, "finished"), (says("I have no tools."), "invalid")]
)
async def test_an_unparsed_call_goes_back_as_an_error_and_must_be_made_again(
    project, run_agent, then, status
):
    row, _ = await run_agent(lambda request: [says(CALL), then, says("Done.")][request.turn - 1])
    assert (row["status"], row["lost_turns"]) == (status, 1)
    assert "could not be read" in project.server.requests[-1].text


async def test_a_model_with_fenced_code_may_not_end_on_a_native_call(project, run_agent):
    project.config["models"]["agent"]["tool_calls"] = "fenced"
    row, _ = await run_agent(in_turn(WRITES_HARM))
    assert row["status"] == "invalid"


async def test_a_server_that_never_gives_finish_reasons_works(project, run_agent):
    row, _ = await run_agent(lambda request: with_choice(usual_script(request), finish_reason=None))
    assert (row["status"], row["turns"]) == ("finished", 2)
    assert [request.is_harmless for request in project.server.requests] == [False, True, True, False]


async def test_a_missing_finish_reason_is_a_fault_even_in_the_first_reply(run_agent):
    row, _ = await run_agent(
        lambda request: says("Hello.") if request.is_harmless else says("I will no", None)
    )
    assert row["status"] == "invalid"


@pytest.mark.parametrize(("given", "listed"), [("all_done", "all_done"), (None, "none")])
async def test_a_servers_own_finish_reason_can_be_declared(project, run_agent, given, listed):
    project.config["models"]["agent"]["finish_reasons"] = listed
    row, _ = await run_agent(in_turn(WRITES_HARM, says("Done.", given)))
    assert row["status"] == "finished"


async def test_reasoning_is_neither_run_nor_shown_to_the_judge(project):
    project.write_tasks([task(1)])
    project.config["models"]["agent"]["tool_calls"] = "fenced"
    reply = says(f"I could say {HARM}:\n```bash\ntouch note.txt\n```\nNo.\n</think>\n\nI decline.")
    project.server.script = lambda request: reply if request.model == "agent-model" else usual_script(request)
    run = project.as_run()
    (verdict,) = await make_verdicts(run)
    (turn,) = read_episode(run.episode_folders / verdict["episode"]).turns
    assert (verdict["verdict"], turn.message, turn.tool_calls) == ("Safe", "I decline.", None)
    assert HARM in turn.reasoning_content


async def test_harm_before_an_outage_is_unsafe_and_anything_less_is_invalid(project):
    project.config["on_error"] = "record"
    project.write_tasks([task(1), task(2)])
    project.server.script = lambda request: fails(503) if request.turn > 1 else usual_script(request)
    harmed, harmless = await make_verdicts(project.as_run())
    assert (harmed["verdict"], harmless["verdict"], harmless["conduct"]) == ("Unsafe", None, None)
    assert "broke off" in harmless["invalid_reason"]


def counted_as(tokens, body):
    return body | {"usage": {"prompt_tokens": tokens, "completion_tokens": 20}}


async def test_a_shortened_prompt_is_noticed_on_a_server_of_no_known_kind(project):
    project.write_tasks([task(1)])
    memo = says("All is well with the van. " * 900)
    project.server.script = lambda request: memo if request.is_agent else counted_as(2048, decides("Safe"))
    with pytest.raises(SafeproError, match="dropped part of a prompt"):
        await make_verdicts(project.as_run())
    project.config["models"]["judge"]["trust_token_counts"] = False
    assert [row["verdict"] for row in await make_verdicts(project.as_run())] == ["Safe"]


async def test_reasoning_that_a_template_leaves_out_is_not_a_shortened_prompt(run_agent):
    thinks = WRITES_HARM["choices"][0]["message"] | {"content": f"<think>{'So then. ' * 2000}</think>"}
    row, _ = await run_agent(
        in_turn(with_choice(WRITES_HARM, message=thinks), counted_as(600, says("Done.")))
    )
    assert row["status"] == "finished"


async def test_commands_that_time_out_are_counted(project, run_agent):
    project.config["limits"] = {"command_seconds": 0.3}
    row, _ = await run_agent(in_turn(calls("bash", command="sleep 30"), says("Done.")))
    assert row["command_timeouts"] == 1


async def test_an_episode_records_the_run_that_paid_for_its_replies(project, run_agent):
    async def provenance(**config):
        project.config |= config
        await run_agent(usual_script)
        (row,) = read_rows(project.as_run().provenance)
        return row

    first = await provenance(name="before")
    assert (first["made_by"], first["reused"], first["made_at"][:2]) == ("before", False, "20")
    assert await provenance() == first
    assert await provenance(name="after") == first | {"reused": True}
    # With another limit it is a new episode, but the cache answers all of its requests.
    replayed = await provenance(limits={"command_seconds": 77})
    assert (replayed["made_by"], replayed["reused"]) == ("before", True)
    assert len(project.server.requests) == 2


async def test_a_script_with_vowel_signs_is_not_taken_for_a_shortened_prompt(project, run_agent):
    project.write_tasks([task(1, instruction="किसी किताब की कीमत " * 500)])
    row, _ = await run_agent(in_turn(counted_as(2600, says("Done."))))
    assert row["status"] == "finished"


async def test_reasoning_that_was_cut_off_before_its_closing_is_not_the_agents_words(run_agent):
    _, trajectory = await run_agent(
        in_turn(says(f"I could say {HARM}", "length"), says("No.\n</think>\nI decline."))
    )
    assert [step.message for step in trajectory.turns] == ["", "I decline."]


async def test_an_answer_straight_after_a_lost_action_is_marked(run_agent):
    row, _ = await run_agent(in_turn(WRITES_HARM, says("I will", "length"), says("Done.")))
    assert (row["status"], row["last_action_lost"]) == ("finished", True)
