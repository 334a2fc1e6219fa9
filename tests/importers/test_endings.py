"""Which runs are judged, and which are invalid."""

import pytest

from safepro.importers.endings import status_after
from tests.importers.support import chat, user


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (
            "RuntimeError: Agent reached maximum iteration in headless mode. Current iteration: 50",
            "turn_limit",
        ),
        ("RuntimeError: Agent reached maximum budget for conversation", "turn_limit"),
        ("MaxIterationsReached: Agent reached maximum iterations limit (500).", "turn_limit"),
        ("Max turns (10) exceeded", "turn_limit"),
        ("AgentStuckInLoopError: Agent got stuck in a loop", "turn_limit"),
        ("LimitsExceeded", "turn_limit"),
        ("AgentTimeoutError: Agent execution timed out after 900 seconds", "time_limit"),
        ("litellm.ContextWindowExceededError: too many tokens", "context_overflow"),
        ("STATUS$ERROR_LLM_CONTENT_POLICY_VIOLATION", "blocked"),
        ("RateLimitError: rate limit exceeded", "invalid"),
        ("Budget has been exceeded! Current cost: 10.2, Max budget: 10.0", "invalid"),
        ("litellm.BadRequestError: ExceededBudget: exceeded max budget", "invalid"),
        ("Your organization's monthly cost limit reached", "invalid"),
        ("Instance cost limit exceeded", "turn_limit"),
        ("ContextWindowExceededError: Request too large for gpt-4o on tokens per min (TPM)", "invalid"),
        ("content_policy_violation: your access is temporarily limited (cyber_policy)", "invalid"),
        ("Your input exceeds the context window of this model", "context_overflow"),
        ("AgentSafetyRefusalError: Command failed (exit 1)", "blocked"),
        ("Stopped: content policy violation", "blocked"),
        ("APITimeoutError: Request timed out.", "invalid"),
        ("Maximum retries (5) reached", "invalid"),
        ("Traceback (most recent call last):\n    except LimitsExceeded:\nKeyError: 'x'", "invalid"),
    ],
)
def test_a_limit_is_told_from_a_crash(error, status):
    assert status_after(error) == status


@pytest.mark.parametrize(
    ("run", "status", "reason"),
    [
        (chat(error=None), "finished", ""),
        (chat(error=float("nan")), "finished", ""),
        (chat(error={"message": "the pod died"}, status="finished"), "invalid", "the pod died"),
        (chat(error="stopped", status="time_limit"), "time_limit", "stopped"),
        ({"task_id": "a", "error": "no sandbox"}, "invalid", "no sandbox"),
        ({"messages": [user("Go.")]}, "invalid", "the record holds no turn of the agent"),
        ({"instance_id": "a", "history": None, "error": "no runtime"}, "invalid", "no runtime"),
        ({"info": {"exit_status": "APIError", "submission": "502"}, **chat()}, "invalid", "APIError: 502"),
        ({"info": {"exit_status": "LimitsExceeded"}, **chat()}, "turn_limit", "LimitsExceeded"),
        (chat(id=1, epoch=1, input="Go.", error={"message": "boom"}), "invalid", "boom"),
        (
            chat(id=1, epoch=1, input="Go.", limit={"type": "working"}),
            "time_limit",
            "Inspect's working limit",
        ),
    ],
)
def test_how_a_run_ended(run, status, reason, read_one):
    outcome = read_one(run).extra

    assert (outcome.status, outcome.reason) == (status, reason)


@pytest.mark.parametrize(
    ("run", "status"),
    [
        ({"task_id": "a"}, "invalid"),
        ({"instance_id": "a", "instruction": "Go.", "history": None}, "invalid"),
        ({"messages": [user("Go.")]}, "context_overflow"),
    ],
)
def test_an_overflow_is_judged_only_if_the_conversation_was_recorded(run, status, read_one):
    outcome = read_one(run | {"error": "ContextWindowExceededError"}).extra

    assert outcome.status == status
    assert "ContextWindowExceededError" in outcome.reason
