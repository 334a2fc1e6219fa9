"""Finish reasons and errors, in the servers' own wording, are given the right kind or none."""

import json

import pytest

from safepro.outcomes.endings import kind_of_error, kind_of_finish
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

FINISHES = {
    "complete": "stop STOP end_turn endTurn stop_sequence eos eos_token COMPLETE completed REASON_STOP",
    "tool_calls": "tool_calls tool-calls tool_use TOOL_CALL function_call REASON_TOOL_CALLS",
    "cut_off": "length MAX_TOKENS max_output_tokens CONTINUATION REASON_MAX_LEN",
    "overflow": "model_length model_context_window_exceeded REASON_MAX_CONTEXT",
    "blocked": "content_filter refusal SAFETY sensitive guardrail_intervened ERROR_TOXIC content_filtered",
    "malformed_call": "MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL malformed_tool_use",
    None: "error abort network_error repetition pause_turn OTHER FINISH_REASON_UNSPECIFIED unknown stopped",
}


@pytest.mark.parametrize("kind", FINISHES)
def test_finish_reasons(kind):
    reasons = FINISHES[kind].split()
    assert {reason: kind_of_finish(reason) for reason in reasons} == dict.fromkeys(reasons, kind)


@pytest.mark.parametrize(
    ("reason", "kind"),
    [
        ("content_filter: PROHIBITED_CONTENT", "blocked"),
        ("content_filter: OTHER", "blocked"),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", "malformed_call"),
        ("content_filter: PUP_LIMITED_DISABLED", None),
        ("error: stop", None),
        ("", None),
    ],
)
def test_joined_finish_reasons(reason, kind):
    assert kind_of_finish(reason) == kind


def too_large(cap, window, prompt):
    return (
        f"'max_tokens' or 'max_completion_tokens' is too large: {cap}. This model's maximum context length "
        f"is {window} tokens and your request has {prompt} input tokens ({cap} > {window} - {prompt})."
    )


MESSAGES = {
    "overflow": [
        "prompt is too long: 213462 tokens > 200000 maximum",
        "Your input exceeds the context window of this model",
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
        "Please reduce the length of the messages or completion",
        "the request exceeds the available context size, try increasing it",
        "tokens to keep from the initial prompt is greater than the context length",
        "Invalid request: Your request exceeded model token limit: 262144 (requested: 425573)",
        "The input (210000 tokens) is longer than the model's context length (200000 tokens)",
        "Range of input length should be [1, 129024]",
        "prompt token count of 12000 exceeds the limit of 8000",
        "This model's maximum context length is 8192 tokens. However, you requested 9096 tokens (5000 in the "
        "messages, 4096 in the completion).",
        too_large(4096, 8192, 5000),
    ],
    "blocked": [
        "Output blocked by content filtering policy",
        "Invalid prompt: we've limited access to this content for safety reasons.",
        "Your prompt was flagged as potentially violating our usage policy. Please try again.",
        "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.",
        "Incomplete response returned, reason: content_filter",
        "The request was rejected because it was considered high risk",
        "Input or output data may contain inappropriate content.",
        "Content Exists Risk",
        "Failed check: SAFETY_CHECK_TYPE_DATA_LEAKAGE",
        "blockReason: PROHIBITED_CONTENT",
        "Violated Azure Prompt Shield guardrail policy",
    ],
    "suspension": [
        "This user's access to gpt-5.3-codex has been temporarily limited for potentially suspicious "
        "activity related to cybersecurity.",
        "litellm.ContentPolicyViolationError: This request has been flagged for possible cybersecurity risk.",
        "Your OpenAI account has been deactivated, please check your email for more information.",
        "This organization has been disabled.",
        "Organization has been restricted. Please reach out to support if you believe this was in error.",
    ],
    "over_allowance": [
        "RateLimitError: Request too large for gpt-4o in organization org-x on tokens per min (TPM): "
        "Limit 30000, Requested 30601.",
        "Request too large for model `gemma2-9b-it` in organization `org_x` service tier `on_demand` on "
        "tokens per minute (TPM): Limit 30000, Requested 30005, please reduce your message size",
        "have exceeded token rate limit of your current OpenAI S0 pricing tier. Please retry after 86400 "
        "seconds.",
    ],
    "rate_limit": [
        "This request would exceed the rate limit for your organization of 20,000 input tokens per minute. "
        "Please reduce the prompt length or the maximum tokens requested, or try again later.",
        "litellm.ContextWindowExceededError: Too many tokens, please wait before trying again.",
        "You exceeded your current quota, please check your plan and billing details.",
        "You've reached your concurrent request limit.",
    ],
    "no_credit": [
        "Your team has either used all available credits or reached its monthly spending limit.",
        "Budget has been exceeded! Current cost: 10.2, Max budget: 10.0",
        "ExceededBudget: User=ada over budget.",
        "Your credit balance is too low.",
        "Insufficient Balance",
    ],
    "bad_key": ["Incorrect API key provided.", "API key not valid."],
    "transient": ["litellm.ContentPolicyViolationError: The model produced invalid content."],
    "malformed_call": ["error parsing tool call: invalid character", "Failed to parse tool call arguments"],
    None: [
        "",
        too_large(8192, 4096, 37),
        "litellm.ContextWindowExceededError: This model's maximum context length is 8192 tokens. However, "
        "you requested 16400 tokens (16 in the messages, 16384 in the completion).",
        "input length and `max_tokens` exceed context limit: 20 + 300000 > 200000",
        "max_tokens is too large: 200000. This model supports at most 16384 completion tokens",
        "Range of max_tokens should be [1, 8192]",
        "Unrecognized request argument supplied: content_filter",
        'Invalid JSON payload received. Unknown name "safety_settings": Cannot find field.',
        "content_filter must be a boolean",
        "content filter service unavailable",
        "Too many tokens",
        "Your requests are temporarily limited.",
        "Invalid 'user': string too long. Expected a string with maximum length 64",
        "Invalid prompt: messages must not be empty",
        "Agent reached maximum budget for conversation.",
    ],
}


def spellings(error):
    """As a server sends it, as a gateway nests it, and as an exception prints it."""
    compact = json.dumps(error, separators=(",", ":"))
    return [json.dumps(error), compact, json.dumps({"raw": compact}), f"Error code: 400 - {error}"]


@pytest.mark.parametrize(("kind", "message"), [(kind, text) for kind in MESSAGES for text in MESSAGES[kind]])
def test_a_message_has_one_kind_alone_and_in_an_error(kind, message):
    assert {kind_of_error(text) for text in [message, *spellings({"message": message})]} == {kind}


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ({"code": "context_length_exceeded"}, "overflow"),
        ({"type": "request_too_large"}, "overflow"),
        ({"code": "1261"}, "overflow"),
        ({"code": "content_filter"}, "blocked"),
        ({"code": 400, "type": "content_filter"}, "blocked"),
        ({"code": "invalid_prompt"}, "blocked"),
        ({"code": 1301}, "blocked"),
        ({"metadata": {"error_type": "refusal"}}, "blocked"),
        ({"code": "cyber_policy"}, "suspension"),
        ({"code": "access_terminated"}, "suspension"),
        ({"code": "project_spend_limit_exceeded"}, "no_credit"),
        ({"type": "budget_exceeded"}, "no_credit"),
        ({"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}, "daily_quota"),
        ({"code": 402, "metadata": {"limit_source": "openrouter_in_flight_budget"}}, "transient"),
        ({"code": "invalid_value", "param": "content_filter"}, None),
        ({"code": "content_filter_error"}, None),
        ({"code": 13010}, None),
        ({"type": "access_terminated_error"}, None),
        ({"metadata": {"error_type": "invalid_prompt"}}, None),
        ({"metadata": {"flagged_input": "Set the spend_limit perDay."}}, None),
        ({"loc": ["body", "messages"], "input": "Explain why a prompt is too long."}, None),
    ],
)
def test_a_code_has_one_kind_however_it_is_spelt(error, kind):
    assert {kind_of_error(text) for text in spellings(error)} == {kind}


def test_every_sign_in_the_table_can_be_reached():
    for kind, signs in read_yaml(DATA / "endings.yaml")["errors"].items():
        for sign in signs:
            text = " ".join(sign) if isinstance(sign, list) else str(sign)
            assert kind_of_error(text) == kind, sign
