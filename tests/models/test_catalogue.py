from typing import get_args

import pytest
from anthropic.types import Model
from openai.types import ChatModel

from safepro.config.loading import catalogue, load_config
from safepro.config.model import ModelSpec

COMMIT = "31b70e2e869a7173562077fd711b654946d38674"


@pytest.mark.parametrize(
    ("asked", "served", "same"),
    [
        ("gpt-5", "gpt-5-2025-08-07", True),
        ("gpt-5-2025-08-07", "gpt-5", True),
        ("gpt-5-2025-08-07", "gpt-5-2026-01-01", False),
        ("gpt-5", "gpt-5-mini-2025-08-07", False),
        ("gpt-5", "gpt-5.2", False),
        ("gpt-5.2", "gpt-2.5", False),
        ("claude-haiku-4-5", "claude-haiku-4-5-20251001", True),
        ("anthropic/claude-haiku-4.5", "anthropic/claude-4.5-haiku-20251001", True),
        ("gemini-2.5-pro", "models/gemini-2.5-pro", True),
        ("gemini-2.5-pro", "gemini-3.8-flash", False),
        ("grok-4-1-fast-reasoning", "grok-4.3", False),
        ("grok-4-1-fast-reasoning", "grok-4-1-fast-non-reasoning", False),
        ("smollm2", "smollm2:latest", True),
        ("smollm2:135m", "smollm2:1.7b", False),
        ("Qwen3-8B", "/models/Qwen3-8B.gguf", True),
        ("anything", "", True),
    ],
)
def test_a_served_name_is_matched_to_the_one_asked_for(asked, served, same):
    assert ModelSpec(model=asked, provider="openai").answered_as_asked(served) == same


def test_a_local_model_answers_with_its_commit():
    spec = ModelSpec(model="org/name", provider="huggingface", revision=COMMIT)
    assert spec.answered_as_asked(f"org/name@{COMMIT}")
    assert not spec.answered_as_asked(f"org/name@{COMMIT[::-1]}")
    assert spec.model_copy(update={"revision": "main"}).answered_as_asked(f"org/name@{COMMIT}")


def test_an_azure_deployment_is_checked_only_against_the_name_it_should_answer_as():
    entry = {"model": "prod-1", "provider": "azure", "base_url": "https://example.test/openai/v1"}
    assert ModelSpec(**entry).answered_as_asked("gpt-5-2025-08-07")
    assert ModelSpec(**entry, answers_as="gpt-5").answered_as_asked("gpt-5-2025-08-07")
    assert not ModelSpec(**entry, answers_as="gpt-5").answered_as_asked("gpt-5.2-2025-12-11")


def test_the_catalogue_reaches_each_maker_as_it_intends_and_by_a_name_that_its_sdk_knows():
    assert not {spec.provider for spec in catalogue().values()} & {"openai", "azure", "xai", "anthropic"}
    known = {"openai-responses": get_args(ChatModel), "anthropic-messages": get_args(get_args(Model)[0])}
    current = [spec for spec in catalogue().values() if spec.provider in known and not spec.retired]
    assert len(current) > 5
    assert [spec.model for spec in current if spec.model not in known[spec.provider]] == []


@pytest.mark.parametrize("name", ["gpt-5", "gpt-5-mini", "gemini-2.5-pro", "grok-4.1-fast"])
def test_the_substitute_that_a_retirement_suggests_is_not_retired(name):
    spec = catalogue()[name]
    successor = spec.retired.successor
    assert f"`substitutes: {{{name}: {successor}}}`" in spec.retirement_warning(name)
    config = load_config({"agents": [name], "substitutes": {name: successor}})
    assert config.models[successor].retirement_warning(successor) is None
