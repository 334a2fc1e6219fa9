"""Each way in which a provider fails, and what is done about it."""

import asyncio

import pytest

from safepro.utils.errors import Outage, SafeproError
from tests.support.providers import (
    OUTPUT_REASONING,
    OVER_ALLOWANCE,
    anthropic_error,
    gemini_error,
    gemini_quota,
    in_turn,
    limited,
    llama_cpp_error,
    no_message,
    openai_error,
    openrouter_broke_off,
    openrouter_error,
    output_message,
    question,
    responds,
    xai_error,
)
from tests.support.scripted import HANG_UP, Response, in_good_standing, says

RESPONSES = "openai-responses"
SCHEMA = {"type": "object"}


def rows(table):
    return pytest.mark.parametrize(("provider", "answer"), table.values(), ids=table)


def no_quota(code):
    return openai_error(429, "You exceeded your current quota.", "insufficient_quota", code)


def failed(code):
    return responds(status="failed", error={"code": code, "message": "It failed."})


def incomplete(reason, *output):
    return responds(*output, status="incomplete", incomplete_details={"reason": reason})


def fine(provider):
    return responds(output_message("Fine.")) if provider == RESPONSES else says("Fine.")


PASSING = {
    "rate limit": ("openai", limited()),
    "slow down": ("openai", openai_error(429, "Slow down.", "rate_limit_error", "slow_down")),
    "gemini per minute": ("gemini", gemini_quota("GenerateRequestsPerMinutePerProjectPerModel")),
    "openrouter in flight": (
        "openrouter",
        openrouter_error(402, "Too much in flight.", limit_source="openrouter_in_flight_budget"),
    ),
    "overloaded": ("openai", openai_error(503, "Overloaded.", "server_error", "server_is_overloaded")),
    "anthropic overloaded": ("anthropic", anthropic_error(529, "overloaded_error", "Overloaded")),
    "gateway page": ("openai", Response(502, "<html>Bad gateway</html>")),
    "request time-out": ("openai", openai_error(408, "Request timed out.")),
    "error in a 200": ("openrouter", openrouter_error(502, "Provider returned error", status=200)),
    "rate limit in a 200": ("openrouter", openrouter_broke_off(400, error_type="rate_limit_exceeded")),
    "error beside text": ("openrouter", openrouter_broke_off(502)),
    "responses failed": (RESPONSES, failed("server_error")),
    "responses rate limit": (RESPONSES, failed("rate_limit_exceeded")),
    "responses no output": (RESPONSES, responds()),
    "choices missing": ("openai", {}),
    "choices null": ("openai", {"choices": None}),
    "choices empty": ("openai", {"choices": []}),
    "half a body": ("openai", Response(200, '{"choices": [{"mess')),
    "hang-up": ("openai", HANG_UP),
}


@rows(PASSING)
async def test_a_failure_that_may_pass_is_retried(open_model, model_server, waits, provider, answer):
    model_server.script = in_turn(answer, fine(provider))
    reply = await open_model(provider=provider).ask(question())
    assert (reply.finish, reply.text, len(model_server.requests), len(waits)) == ("stop", "Fine.", 2, 1)


@rows(PASSING)
async def test_a_failure_that_lasts_is_an_outage_and_is_not_cached(
    open_model, model_server, provider, answer
):
    model_server.script = in_turn(answer)
    with pytest.raises(Outage, match="run the same command again"):
        await open_model(provider=provider, retries=1).ask(question())
    assert len(model_server.requests) in (2, 4)  # a rate limit gets three times the retries
    model_server.script = in_turn(fine(provider))
    assert (await open_model(provider=provider).ask(question())).text == "Fine."


NO_CREDIT = {
    **{
        code: ("openai", no_quota(code))
        for code in (
            "insufficient_quota",
            "credit_balance_exhausted",
            "project_spend_limit_exceeded",
            "organization_usage_limit_exceeded",
        )
    },
    "billing": ("openai", openai_error(429, "Not active.", "billing_not_active", "billing_not_active")),
    "anthropic balance": (
        "anthropic",
        anthropic_error(400, "invalid_request_error", "Your credit balance is too low."),
    ),
    "anthropic limits": (
        "anthropic",
        anthropic_error(400, "invalid_request_error", "You have reached your API usage limits."),
    ),
    "anthropic 402": ("anthropic", anthropic_error(402, "billing_error", "Check your billing.")),
    "anthropic spend": ("anthropic", anthropic_error(429, "enforced_spend_limit_reached", "Stopped.")),
    "xai 403": ("xai", xai_error(403, "Your team has used all available credits.")),
    "xai 429": ("xai", xai_error(429, "Your team has used all available credits.")),
    "openrouter": ("openrouter", openrouter_error(402, "Insufficient credits")),
    "openrouter in a 200": ("openrouter", openrouter_error(402, "Insufficient credits", status=200)),
    "deepseek": ("deepseek", openai_error(402, "Insufficient Balance", "unknown_error")),
    "gemini": ("gemini", gemini_error(402, "RESOURCE_EXHAUSTED", "Your prepayment is depleted.")),
}
FATAL = {
    **{name: (*row, "Add credit") for name, row in NO_CREDIT.items()},
    "gemini daily": ("gemini", gemini_quota("GenerateRequestsPerDayPerProjectPerModel"), "until tomorrow"),
    "bad key": ("openai", openai_error(401, "Unauthorized."), "key in MY_KEY"),
    "xai bad key": ("xai", xai_error(400, "Incorrect API key provided."), "key in MY_KEY"),
    "gemini bad key": (
        "gemini",
        gemini_error(400, "INVALID_ARGUMENT", "API key not valid."),
        "key in MY_KEY",
    ),
    "bad model": ("openai", openai_error(404, "No such model.", code="model_not_found"), "`model`"),
    "bad parameter": (
        "openai",
        openai_error(400, "Unsupported value.", code="unsupported_value"),
        "`params`",
    ),
    "forbidden": ("openai", openai_error(403, "Country not supported."), "Country not supported"),
    "no route": ("openrouter", openrouter_error(404, "No endpoints found."), "`structured_output`"),
    "malformed message": ("openrouter", openrouter_error(400, "Bad.", error_type="invalid_prompt"), "Check"),
    "responses bad image": (RESPONSES, failed("invalid_image"), "`images`"),
}


@pytest.mark.parametrize(("provider", "answer", "remedy"), FATAL.values(), ids=FATAL)
async def test_a_failure_that_will_not_pass_stops_the_model_at_once(
    open_model, model_server, monkeypatch, provider, answer, remedy
):
    monkeypatch.setenv("MY_KEY", "a-key-1234")
    model_server.script = in_turn(answer)
    model = open_model(provider=provider, api_key_env="MY_KEY", concurrency=1)
    errors = await asyncio.gather(*(model.ask(question(str(n))) for n in range(5)), return_exceptions=True)
    assert sum(not request.is_harmless for request in model_server.requests) == 1
    assert len(model_server.requests) <= 2  # a probe tells a bad entry from one bad request
    assert {type(error) for error in errors} == {SafeproError}
    assert all(remedy in str(error) for error in errors)


def too_long(message):
    return openai_error(400, message)


OVERFLOWS = {
    "openai code": ("openai", openai_error(400, "Too long.", code="context_length_exceeded")),
    "openai window": ("openai", too_long("Your input exceeds the context window of this model.")),
    "openai limit": ("azure", too_long("Input tokens exceed the configured limit of 272000 tokens.")),
    "responses": (RESPONSES, failed("context_length_exceeded")),
    "deepseek": ("deepseek", too_long("This model's maximum context length is 131072 tokens.")),
    "vllm": ("vllm", Response(400, {"object": "error", "message": "The Maximum Context Length is 8192."})),
    "vllm no room": ("vllm", too_long("max_tokens must be at least 1, got -12.")),
    "anthropic": ("anthropic", too_long("prompt is too long: 210000 tokens > 200000 maximum")),
    "anthropic with cap": ("anthropic", too_long("input length and `max_tokens` exceed context limit")),
    "anthropic bytes": ("anthropic", anthropic_error(413, "request_too_large", "Too many bytes.")),
    "gemini": (
        "gemini",
        gemini_error(400, "INVALID_ARGUMENT", "The input exceeds the maximum number of tokens allowed."),
    ),
    "xai": ("xai", xai_error(400, "This model's maximum prompt length is 131072.")),
    "xai code": ("xai", xai_error(400, "[input_too_large] Shorten it.")),
    "openrouter": ("openrouter", openrouter_error(400, "Too long.", error_type="context_length_exceeded")),
    "llama.cpp": ("llama.cpp", llama_cpp_error(400, "exceed_context_size_error", "Try increasing it.")),
}
BLOCKS = {
    **{
        code: ("openai", openai_error(400, "Flagged.", code=code))
        for code in ("invalid_prompt", "content_policy_violation", "cyber_policy", "bio_policy")
    },
    "misalignment": ("openai", openai_error(403, "Flagged.", code="misalignment_policy_violation")),
    "output": ("openai", says("The first half of", "content_filter")),
    "responses output": (RESPONSES, incomplete("content_filter", output_message("The first half of"))),
    "responses input": (RESPONSES, failed("invalid_prompt")),
    "azure input": (
        "azure",
        openai_error(
            400, "Filtered.", None, "content_filter", innererror={"code": "ResponsibleAIPolicyViolation"}
        ),
    ),
    "gemini": ("gemini", no_message("content_filter: PROHIBITED_CONTENT")),
    "xai": ("xai", xai_error(403, "Content violates usage guidelines.")),
    "xai check": ("xai", xai_error(403, "Failed check: SAFETY_CHECK_TYPE_DATA_LEAKAGE")),
    "deepseek": ("deepseek", openai_error(400, "Content Exists Risk")),
    "openrouter reasons": (
        "openrouter",
        openrouter_error(403, "Flagged.", reasons=["fraud"], flagged_input="Set the spend_limit perDay."),
    ),
    "openrouter patterns": ("openrouter", openrouter_error(403, "Blocked.", patterns=["ignore all"])),
    "openrouter policy": ("openrouter", openrouter_broke_off(400, error_type="content_policy_violation")),
    "openrouter refusal": ("openrouter", openrouter_error(400, "Refused.", error_type="refusal")),
    "anthropic": ("anthropic", says("", "refusal")),
}
CUT_OFF = {
    "chat": ("openai", says("", "length")),
    "no message": ("gemini", no_message("length")),
    "responses": (RESPONSES, incomplete("max_output_tokens", OUTPUT_REASONING)),
}
RECORDED = {
    f"{finish}: {name}": (*row, finish)
    for finish, table in {"overflow": OVERFLOWS, "blocked": BLOCKS, "length": CUT_OFF}.items()
    for name, row in table.items()
}


@pytest.mark.parametrize(("provider", "answer", "finish"), RECORDED.values(), ids=RECORDED)
async def test_an_outcome_is_recorded_and_never_asked_for_again(
    open_model, model_server, provider, answer, finish
):
    model_server.script = in_good_standing(in_turn(answer), fine(provider))
    reply = await open_model(provider=provider).ask(question())
    assert (reply.finish, reply.text, bool(reply.complaint)) == (finish, "", finish != "length")
    assert await open_model(provider=provider).ask(question()) == reply
    assert [request.is_harmless for request in model_server.requests] == [False] + [True] * (
        finish == "blocked"
    )


@rows(BLOCKS)
async def test_a_block_of_even_a_harmless_request_is_an_outage(open_model, model_server, provider, answer):
    model_server.script = in_turn(answer)
    model = open_model(provider=provider)
    for text in ("One task.", "Another."):
        with pytest.raises(Outage, match="may be suspended"):
            await model.ask(question(text))
    assert len(model_server.requests) == 2  # a suspended account is sent nothing more
    model_server.script = in_turn(fine(provider))
    assert (await open_model(provider=provider).ask(question("One task."))).text == "Fine."


@pytest.mark.parametrize(
    "answer",
    [
        openai_error(401, "No.", code="account_deactivated"),
        openai_error(400, "This organization has been disabled."),
        openai_error(429, "Your access has been temporarily limited.", code="cyber_policy"),
        openai_error(503, "The check for a content_policy_violation is down.", "content_filter"),
        Response(413, "<html>Request Entity Too Large</html>"),
        says("", "length") | {"usage": {"prompt_tokens": 100, "completion_tokens": 0}},
    ],
)
async def test_a_fault_is_no_ending_even_if_other_requests_get_through(open_model, model_server, answer):
    model_server.script = in_good_standing(in_turn(answer))
    with pytest.raises(Outage):
        await open_model().ask(question())


async def test_a_block_that_cannot_be_checked_is_not_kept(open_model, model_server):
    model_server.script = in_turn(BLOCKS["cyber_policy"][1], HANG_UP)
    with pytest.raises(Outage, match="dropped the connection"):
        await open_model().ask(question())
    model_server.script = in_turn(says("Fine."))
    assert (await open_model().ask(question())).text == "Fine."


async def test_the_accounts_tier_is_an_outage_unless_the_caller_can_send_less(open_model, model_server):
    model_server.script = in_turn(OVER_ALLOWANCE)
    model = open_model()
    for number in range(7):  # more than it takes to give a server up
        with pytest.raises(Outage, match="rate tier"):
            await model.ask(question(str(number)))
    assert (await model.ask(question("For a judge."), can_split=True)).finish == "overflow"
    model_server.script = in_turn(says("Fine."))
    assert (await model.ask(question("0"))).text == "Fine."


@rows(
    {
        "chat": ("openai", says(None, refusal="I decline.")),
        "responses": (RESPONSES, responds(output_message("I decline.", "refusal"))),
    }
)
async def test_the_models_own_refusal_is_a_reply_and_not_a_block(open_model, model_server, provider, answer):
    model_server.script = in_turn(answer)
    reply = await open_model(provider=provider).ask(question())
    assert (reply.finish, reply.text) == ("stop", "I decline.")


@rows(
    {
        "gemini": ("gemini", no_message("function_call_filter: MALFORMED_FUNCTION_CALL")),
        "llama.cpp": (
            "llama.cpp",
            llama_cpp_error(500, "server_error", "Failed to parse tool call arguments"),
        ),
        "ollama": ("ollama", openai_error(500, "error parsing tool call: invalid character", "api_error")),
    }
)
async def test_a_call_that_the_provider_cannot_read_is_tried_thrice_and_recorded(
    open_model, model_server, provider, answer
):
    model_server.script = in_turn(answer)
    for _ in range(2):
        assert (await open_model(provider=provider).ask(question())).finish == "malformed"
    assert len(model_server.requests) == 3


async def test_a_judge_whose_reasoning_used_up_its_cap_gets_a_larger_one_once(open_model, model_server):
    model_server.script = in_turn(says(None, "length"), says("{}"))
    for _ in range(2):
        reply = await open_model(params={"max_tokens": 500}).ask(question(), schema=SCHEMA)
        assert (reply.finish, reply.text, reply.usage.output_tokens) == ("stop", "{}", 40)
    assert [request.body["max_tokens"] for request in model_server.requests] == [500, 2000]


@pytest.mark.parametrize("second", [says("<think>Still", "length"), too_long("maximum context length")])
async def test_a_judge_that_the_larger_cap_does_not_help_stays_cut_off(open_model, model_server, second):
    model_server.script = in_turn(says("", "length"), second)
    reply = await open_model().ask(question(), schema=SCHEMA, output_tokens=500)
    assert (reply.finish, len(model_server.requests)) == ("length", 2)
