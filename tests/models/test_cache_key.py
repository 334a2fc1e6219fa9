"""The key changes with all that shapes a reply, and with nothing else."""

import asyncio
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from safepro.config.model import LOCAL, ModelSpec
from safepro.config.provider import providers
from safepro.models.requests import Composer
from tests.support.providers import question

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

texts = st.text(max_size=12) | st.sampled_from(['"', "\\", '"},{"', "\ud83d", "%b"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)
message = st.fixed_dictionaries({"role": st.sampled_from(["system", "user", "assistant"]), "content": texts})
tool = st.fixed_dictionaries(
    {"type": st.just("function"), "function": st.fixed_dictionaries({"name": texts})}
)
SHAPING = {
    "model": st.text(min_size=1, max_size=5),
    "provider": st.sampled_from(
        [name for name, entry in providers().items() if name != LOCAL and not entry.cache_hint]
    ),
    "base_url": st.integers(1, 9).map("http://host-{}.test/v1".format),
    "revision": st.none() | st.text(max_size=5),
    "params": st.dictionaries(st.sampled_from(["temperature", "stop", "metadata"]), values),
    "messages": st.lists(message, min_size=1, max_size=3),
    "tools": st.lists(tool, max_size=2),
    "schema": st.none() | st.fixed_dictionaries({"required": st.lists(texts, max_size=2)}),
    "cap": st.none() | st.integers(1, 999),
    "repeat": st.integers(1, 12),
    "attempt": st.integers(1, 12),
}
cases = st.fixed_dictionaries(SHAPING)
transport = st.fixed_dictionaries(
    {
        "api_key_env": st.sampled_from([None, "ONE_KEY", "ANOTHER_KEY"]),
        "concurrency": st.integers(1, 999),
        "timeout_seconds": st.integers(1, 999),
        "stream": st.none() | st.booleans(),
        "retries": st.integers(0, 9),
        "pause_minutes": st.none() | st.integers(0, 99),
        "price": st.none() | st.fixed_dictionaries({"input": st.integers(0, 9), "output": st.just(1)}),
        "answers_as": st.none() | st.text(max_size=5),
    }
)


def request_of(case, **more):
    entry = {name: value for name, value in case.items() if name in ModelSpec.model_fields}
    composer = Composer(ModelSpec(**entry | more, structured_output="json_schema"))
    return composer.compose(**{name: value for name, value in case.items() if name not in entry})


def reordered(value):
    if isinstance(value, dict):
        return {name: reordered(value[name]) for name in reversed(value)}
    return list(map(reordered, value)) if isinstance(value, list) else value


@seeded
@given(cases, st.fixed_dictionaries(SHAPING))
def test_a_change_to_any_one_thing_that_shapes_a_reply_changes_the_key(case, other):
    for name, value in other.items():
        is_same = json.dumps(value, sort_keys=True) == json.dumps(case[name], sort_keys=True)
        assert (request_of(case | {name: value}).key == request_of(case).key) == is_same, name


@seeded
@given(cases, transport)
def test_neither_transport_nor_the_order_of_keys_is_in_the_key(case, entry):
    moved = reordered(case) | {"base_url": case["base_url"] + "/"}
    assert request_of(moved, **entry).key == request_of(case).key


@seeded
@given(cases)
def test_an_identity_stands_for_the_address(case):
    here, there = (request_of(case | {"base_url": f"http://{host}.test/v1"}, identity="lab") for host in "ab")
    assert here.key == there.key != request_of(case).key


@seeded
@given(cases)
def test_what_is_sent_is_what_was_hashed(case):
    request = request_of(case)
    body = json.loads(request.body)
    assert (body.pop("messages", None) or body.pop("input")) == case["messages"]
    assert body == request.settings


def test_the_key_is_pinned_because_a_change_would_make_every_user_pay_again():
    request = Composer(ModelSpec(model="m", provider="openai")).compose(question())
    assert request.key[:16] == "0334e0b09a2d3ee8"


async def test_a_new_key_name_or_job_pays_for_nothing_again(open_model, model_server, monkeypatch):
    for number in (1, 2):
        monkeypatch.setenv("MY_KEY", f"sk-number-{number}")
        model = open_model({"name": f"run-{number}"}, name=f"model-{number}", api_key_env="MY_KEY")
        await asyncio.gather(model.ask(question()), model.ask(question()))
    assert len(model_server.requests) == 1
