"""The expected figures are those on the providers' price pages, which the pinned genai-prices must give."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from safepro.config.loading import catalogue, load_config
from safepro.preflight.estimate import PendingCalls
from safepro.records.usage import Usage
from safepro.utils.errors import SafeproError

GPT = {"provider": "openai", "model": "gpt-5.2"}
AZURE = {"provider": "azure", "base_url": "https://mine.openai.azure.com/openai/v1", "model": "gpt-5.2"}
A_TENTH = Usage(input_tokens=100_000)  # of the million tokens that a price is for


def loaded(entry, **config):
    return load_config({"name": "test", "models": {"m": entry}, "agents": "m"} | config).models["m"]


def test_every_catalogue_model_has_a_price_and_none_is_kept_by_hand_if_the_library_has_it():
    for name, spec in catalogue().items():
        assert spec.has_price, name
        if listing := spec.listing():
            assert spec.price is None, name
            assert not (listing.input_limit and "context_tokens" in spec.model_fields_set), name


@pytest.mark.parametrize(
    ("entry", "dollars", "window"),
    [
        (GPT, 0.175, 272_000),
        (GPT | {"params": {"service_tier": "flex"}}, 0.0875, 272_000),
        (GPT | {"price": {"input": 9, "output": 9}, "context_tokens": 128_000}, 0.9, 128_000),
        (GPT | {"model": "never-heard-of"}, None, 128_000),
        (GPT | {"base_url": "https://gateway.example.com/v1"}, None, 128_000),
        (GPT | {"provider": "vllm"}, None, 128_000),
        ({"model": "gpt-5.2", "base_url": "http://127.0.0.1:1/v1"}, None, 128_000),
        ({"model": "x", "base_url": "http://127.0.0.1:1/v1", "priced_as": "openai/gpt-5.2"}, 0.175, 272_000),
        (AZURE, None, 128_000),
        (AZURE | {"answers_as": "gpt-5.2-2025-12-11"}, 0.175, 272_000),
        ({"provider": "anthropic", "model": "claude-haiku-4-5"}, 0.1, 200_000),
    ],
)
def test_the_address_decides_the_price_and_window_and_the_user_overrides_them(entry, dollars, window):
    spec = loaded(entry)
    assert (spec.cost(A_TENTH), spec.context_tokens) == (pytest.approx(dollars), window)
    assert spec.has_price == (dollars is not None)


def test_cache_reads_and_writes_have_their_own_rates():
    usage = Usage(input_tokens=100_000, cached_tokens=50_000, cache_write_tokens=40_000, output_tokens=1000)
    claude, dollars = {"provider": "anthropic", "model": "claude-haiku-4-5"}, 0.01 + 0.005 + 0.05 + 0.005
    assert loaded(claude).cost(usage) == pytest.approx(dollars)
    price = {"input": 1, "cached": 0.1, "output": 5}
    assert loaded(claude | {"price": price | {"cache_write": 1.25}}).cost(usage) == pytest.approx(dollars)
    assert loaded(claude | {"price": price}).cost(usage) == pytest.approx(dollars - 0.01)


def test_the_rate_depends_on_one_requests_size_and_day():
    pro, june = loaded({"provider": "gemini", "model": "gemini-2.5-pro"}), datetime(2026, 6, 1, tzinfo=UTC)
    assert pro.cost(A_TENTH, june) == pytest.approx(0.125)
    assert pro.cost(Usage(input_tokens=300_000), june) == pytest.approx(0.75)
    assert pro.cost(A_TENTH, june.replace(month=12)) == pytest.approx(0.075)


def test_an_estimate_does_not_take_many_short_prompts_for_a_long_one():
    assert PendingCalls(100, 1_000_000).cost(loaded(GPT | {"model": "gpt-5.4"})) == pytest.approx(2.5)


def test_a_rerouted_model_is_billed_as_its_successor():
    assert catalogue()["grok-4.1-fast"].cost(A_TENTH) == catalogue()["grok-4.3"].cost(A_TENTH)


def test_a_listed_price_is_enough_for_a_budget_and_an_unlisted_name_is_an_error():
    assert loaded(GPT, budget_usd=1).price is None
    with pytest.raises(SafeproError, match="does not list 'openai/nothing'"):
        loaded(GPT | {"priced_as": "openai/nothing"})


def test_a_pack_keeps_the_windows_that_it_was_made_with(tmp_path):
    assert loaded(GPT, pack=str(tmp_path)).context_tokens == 128_000


def test_the_library_is_loaded_only_for_a_hosted_model_and_opens_no_socket():
    program = f"""
import sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
from safepro.config.loading import load_config
from safepro.records.usage import Usage
load_config({{}})
assert "genai_prices" not in sys.modules
assert load_config({{"name": "a", "models": {{"m": {GPT}}}, "agents": "m"}}).models["m"].cost(Usage()) == 0
"""
    subprocess.run([sys.executable, "-c", program], check=True)
