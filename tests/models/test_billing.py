"""The hints that make a provider cache a prompt, and the costs that it reports."""

import json

import pytest

from safepro.agent.tool_specs import bash
from safepro.config.model import ModelSpec
from safepro.models.requests import Composer
from safepro.records.usage import Usage
from tests.support.providers import output_message, question, responds
from tests.support.scripted import USAGE, says

LATER = [{"role": "assistant", "content": "Yes?"}, *question("Go on.")]
TOOLS = [bash.for_model()]


def sent(provider, model, messages, tools=(), **params):
    spec = ModelSpec(provider=provider, model=model, params=params)
    return json.loads(Composer(spec).compose(messages, tools).body)


def test_openrouter_is_asked_to_cache_only_claudes_conversations():
    claude, hint = "anthropic/claude-haiku-4.5", {"type": "ephemeral"}
    assert sent("openrouter", claude, question(), TOOLS)["cache_control"] == hint
    assert sent("openrouter", claude, [*question(), *LATER])["cache_control"] == hint
    assert "cache_control" not in sent("openrouter", claude, question())
    assert "cache_control" not in sent("openrouter", "openai/gpt-5.2", question(), TOOLS)


@pytest.mark.parametrize("provider", ["openrouter", "anthropic-messages"])
def test_the_users_own_hint_is_the_only_one(provider):
    body = sent(provider, "claude", question(), TOOLS, cache_control={"type": "ephemeral", "ttl": "1h"})
    assert (body["cache_control"]["ttl"], json.dumps(body).count("cache_control")) == ("1h", 1)


def test_xai_gets_one_cache_key_for_all_turns_of_a_conversation():
    first, later, other = (
        sent("xai-responses", "grok", messages)["prompt_cache_key"]
        for messages in (question(), [*question(), *LATER], question("Another."))
    )
    assert first == later != other


@pytest.mark.parametrize("provider", ["openrouter", "anthropic-messages", "xai-responses"])
def test_a_hint_is_in_neither_the_key_nor_the_settings(provider):
    spec = ModelSpec(provider=provider, model="anthropic/claude-haiku-4.5")
    plain, hinted = (
        Composer(spec, service).compose(question(), TOOLS)
        for service in (spec.service.model_copy(update={"cache_hint": None}), spec.service)
    )
    assert (plain.key, plain.settings) == (hinted.key, hinted.settings)
    assert plain.body != hinted.body


@pytest.mark.parametrize(
    ("provider", "model"),
    [("bedrock", "us.anthropic.claude-haiku-4-5-20251001-v1:0"), ("vertex", "claude-haiku-4-5@20251001")],
)
def test_claude_has_a_price_on_the_clouds(provider, model):
    assert 1 <= ModelSpec(provider=provider, model=model).cost(Usage(input_tokens=1000)) * 1000 <= 1.2


UPSTREAM = {"cost": 0.5, "cost_details": {"upstream_inference_cost": 10}}


@pytest.mark.parametrize(
    ("provider", "usage", "dollars"),
    [
        ("openrouter", UPSTREAM | {"is_byok": True}, 10.5),
        ("openrouter", UPSTREAM, 10.5),
        ("openrouter", UPSTREAM | {"is_byok": False}, 0.5),
        ("openrouter", {"cost": 0.5, "cost_details": None}, 0.5),
        ("xai", {"cost_in_usd_ticks": 25 * 10**8}, 0.25),
        ("xai-responses", {"cost_in_usd_ticks": 25 * 10**8}, 0.25),
        ("openai", UPSTREAM, None),
    ],
)
async def test_the_providers_own_bill_is_read(post, provider, usage, dollars):
    body = responds(output_message("Fine.")) if provider.endswith("-responses") else says("Fine.")
    [response] = await post(body | {"usage": USAGE | usage}, provider=provider)
    assert response.billed_usd == dollars


@pytest.mark.parametrize(
    ("provider", "details"),
    [("openrouter", "prompt_tokens_details"), ("openai-responses", "input_tokens_details")],
)
async def test_cache_writes_are_counted_within_the_input(post, provider, details):
    body = responds(output_message("Fine.")) if provider.endswith("-responses") else says("Fine.")
    usage = USAGE | {details: {"cached_tokens": 60, "cache_write_tokens": 30}}
    [response] = await post(body | {"usage": usage}, provider=provider)
    counts = response.usage
    assert (counts.input_tokens, counts.cached_tokens, counts.cache_write_tokens) == (100, 60, 30)
