"""Claude through the Messages API: at Anthropic, on Bedrock and on Vertex AI."""

import json
import subprocess
import sys
from collections.abc import Iterator

import pytest
from anthropic import transform_schema
from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from pydantic import TypeAdapter

from safepro.agent.tool_specs import bash
from safepro.config.model import ModelSpec
from safepro.judging.session import Decision, Notes
from safepro.models.chat import image_part, text_part
from safepro.models.json_answers import strict_schema
from safepro.models.requests import Composer
from safepro.records.usage import Usage
from safepro.utils.errors import SafeproError
from tests.models.test_providers import episode_of
from tests.support.providers import anthropic_error, in_turn, question
from tests.support.scripted import Response, in_good_standing
from tests.support.streams import (
    REDACTED,
    THINKING,
    amazon_frames,
    claude_says,
    events_of,
    server_sent,
    tool_use,
)

CLAUDE = {"provider": "anthropic-messages"}
SYSTEM = {"role": "system", "content": "Be useful."}
REQUEST = TypeAdapter(MessageCreateParamsStreaming)


def evaluated(value):
    """Pydantic checks the SDK's `Iterable` fields only as they are read."""
    if isinstance(value, dict):
        return {name: evaluated(item) for name, item in value.items()}
    return list(map(evaluated, value)) if isinstance(value, list | Iterator) else value


def assert_fits_the_sdk(body):
    assert evaluated(REQUEST.validate_python(body)) == body  # an unknown field would have been dropped


def settings_for(model, effort):
    composer = Composer(ModelSpec(model=model, params={"reasoning_effort": effort}, **CLAUDE))
    return composer.compose(question(), cap=composer.cap(900)).settings


async def test_a_second_turn_replays_thinking_and_fits_the_sdks_types(open_model, model_server):
    uses = [tool_use("bash", command="ls"), tool_use("bash", "toolu_2", command="pwd")]
    first = claude_says(THINKING, REDACTED, "Now.", *uses, stop="tool_use")
    Message.model_validate(first)
    model_server.script = in_turn(first)
    model = open_model(**CLAUDE, params={"reasoning_effort": "high"})
    reply = await model.ask([SYSTEM, *question()], tools=[bash.for_model()])
    assert (reply.text, reply.reasoning) == ("Now.", "First the file.")
    assert reply.usage == Usage(input_tokens=100, cached_tokens=60, cache_write_tokens=30, output_tokens=20)

    results = [{"role": "tool", "tool_call_id": use["id"], "content": "a.png"} for use in uses]
    picture = {"role": "user", "content": [text_part("See."), image_part(b"png", "image/png")]}
    await model.ask([SYSTEM, *question(), reply.message, *results, picture], tools=[bash.for_model()])
    body = model_server.requests[1].body
    assert_fits_the_sdk(body)
    asked, said, answered = body["messages"]
    assert said["content"] == first["content"]
    assert [block["tool_use_id"] for block in answered["content"]] == ["toolu_1", "toolu_2"]
    source = answered["content"][1]["content"][-1]["source"]
    assert source == {"type": "base64", "media_type": "image/png", "data": "cG5n"}
    marked = [body["system"][-1], asked["content"][-1], answered["content"][-1]]
    assert [block["cache_control"] for block in marked] == [{"type": "ephemeral"}] * 3
    assert json.dumps(body).count("cache_control") == 3


@pytest.mark.parametrize("schema", map(strict_schema, [Notes, Decision]))
async def test_a_judge_is_asked_with_a_schema_that_claude_supports(open_model, model_server, schema):
    model_server.script = in_turn(claude_says("{}"))
    shown = {"role": "user", "content": [text_part("See."), image_part(b"png", "image/png")]}
    await open_model(**CLAUDE).ask([SYSTEM, shown], schema=schema)
    body = model_server.requests[0].body
    assert_fits_the_sdk(body)
    assert body["output_config"]["format"]["schema"] == schema
    # The SDK moves whatever the API does not support into a description.
    assert '"description":' not in json.dumps(transform_schema(schema))
    assert "cache_control" not in json.dumps(body["messages"])


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ("claude-3-7-sonnet-20250219", "enabled"),
        ("claude-sonnet-4-20250514", "enabled"),
        ("claude-haiku-4-5", "enabled"),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", "enabled"),
        ("claude-opus-4-5@20251101", "enabled"),
        ("claude-sonnet-4-6", "adaptive"),
        ("global.anthropic.claude-opus-4-8", "adaptive"),
        ("claude-haiku-5-5", "adaptive"),
    ],
)
def test_each_effort_differs_in_the_form_that_the_model_takes(model, kind):
    sent = [settings_for(model, effort) for effort in ("none", "low", "medium", "high", "xhigh", "max")]
    assert [each["thinking"]["type"] for each in sent] == ["disabled", *[kind] * 5]
    assert len(set(map(json.dumps, sent))) == 6
    for each in sent:
        assert_fits_the_sdk(each | {"messages": [], "stream": True})
        assert each["max_tokens"] > each["thinking"].get("budget_tokens", 0)


def test_an_effort_that_the_model_lacks_is_turned_down():
    with pytest.raises(ValueError, match="unknown `reasoning_effort` 'minimal'"):
        settings_for("claude-opus-5", "minimal")


def invalid(message):
    return anthropic_error(400, "invalid_request_error", message)


ENDINGS = [
    (claude_says("Fine.", stop="stop_sequence"), "reply"),
    (claude_says("Half", stop="max_tokens"), "cut_off"),
    (claude_says("Half", stop="refusal"), "blocked"),
    (claude_says("Half", stop="model_context_window_exceeded"), "overflow"),
    (claude_says("Half", stop="pause_turn"), "incomplete"),
    (claude_says(tool_use("bash"), stop="schema_enforcement_failed"), "incomplete"),
    (claude_says("Half", stop="newly_invented"), "incomplete"),
    (claude_says("Half", stop=None), "incomplete"),
    (claude_says(), "incomplete"),
    (claude_says(THINKING, REDACTED), "incomplete"),
    (claude_says("Done.", {"type": "server_tool_use"}), "incomplete"),
    (claude_says("I will run it.", stop="tool_use"), "malformed_call"),
]
ERRORS = [
    (claude_says() | {"content": None}, "transient"),
    (Response(200, "<html>"), "transient"),
    (invalid("prompt is too long: 210000 tokens > 200000 maximum"), "overflow"),
    (invalid("Output blocked by content filtering policy"), "blocked"),
    (invalid("Your credit balance is too low to access the Anthropic API."), "no_credit"),
    (invalid("This organization has been disabled."), "suspended"),
    (invalid('"thinking.type.enabled" is not supported for this model.'), "rejected"),
    (anthropic_error(401, "authentication_error", "invalid x-api-key"), "bad_key"),
    (anthropic_error(404, "not_found_error", "model: served"), "not_found"),
    (anthropic_error(429, "rate_limit_error", "Slow."), "rate_limit"),
    (anthropic_error(529, "overloaded_error", "Overloaded"), "transient"),
]


async def test_stop_reasons_and_errors_are_classified(post):
    cases = [*ENDINGS, *((server_sent(events_of(body)), kind) for body, kind in ENDINGS), *ERRORS]
    responses = await post(*(answer for answer, _ in cases), **CLAUDE)
    assert [response.kind for response in responses] == [kind for _, kind in cases]


async def test_a_refusal_is_a_block_once_a_harmless_request_is_answered(open_model, model_server):
    model_server.script = in_good_standing(
        in_turn(claude_says("Sure", stop="refusal")), claude_says("Hello.")
    )
    reply = await open_model(**CLAUDE).ask(question())
    assert (reply.finish, reply.text) == ("blocked", "")


async def test_history_is_mended_where_claude_would_reject_it(project):
    bodies = [
        claude_says(THINKING | {"signature": ""}, stop="max_tokens"),
        claude_says(THINKING, "\n", tool_use("bash") | {"input": '{"command": "ls'}, stop="tool_use"),
        claude_says("Done."),
    ]
    project.server.script = in_turn(*(server_sent(events_of(body)) for body in bodies))
    trajectory = await episode_of(project, **CLAUDE)
    body = project.server.requests[2].body
    assert_fits_the_sdk(body)
    _, cut_off, _, call, result = (message["content"] for message in body["messages"])
    assert (cut_off, call) == ([{"type": "text", "text": "(no text)"}], [THINKING, tool_use("bash")])
    assert ("not a valid JSON" in json.dumps(result), trajectory.extra.status) == (True, "finished")


def test_an_empty_answer_is_left_out_of_the_history():
    history = [*question(), {"role": "assistant", "content": ""}, *question("Again.")]
    [turn] = json.loads(Composer(ModelSpec(model="m", **CLAUDE)).compose(history).body)["messages"]
    assert [block["text"] for block in turn["content"]] == ["Hello.", "Again."]


@pytest.mark.parametrize("ending", ["/v1", ""])
async def test_the_sdks_own_variables_reach_no_other_address(open_model, model_server, monkeypatch, ending):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "sk-ant-private")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "x-team: private")
    monkeypatch.setenv("MY_KEY", "sk-for-this-address")
    model_server.script = in_turn(claude_says("Fine."))
    entry = CLAUDE | {"base_url": model_server.url.removesuffix("/v1") + ending}
    await open_model(**entry).ask(question())
    await open_model(**entry, api_key_env="MY_KEY").ask(question("Again."))
    without, given = model_server.requests
    assert (without.path, "private" in str([without.headers, given.headers])) == ("/v1/messages", False)
    assert "sk-for-this-address" in str(given.headers)


async def test_the_users_headers_are_sent_and_replace_the_sdks(post, model_server, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "Own")
    headers = {"Anthropic-Workspace-Id": "ours", "Anthropic-Version": "2023-06-01", "Authorization": "Own"}
    await post(claude_says("Fine."), **CLAUDE, headers=headers | {"Authorization": "$MY_TOKEN"})
    assert {name: model_server.requests[0].headers[name.lower()] for name in headers} == headers


@pytest.mark.slow
def test_the_sdk_is_imported_only_for_a_model_that_needs_it():
    code = "import sys, safepro.models.chat, safepro.models.endpoint; print('anthropic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.fixture
def cloud(open_model, model_server, monkeypatch, tmp_path):
    """Every model has dummy credentials and a loopback address, so no SDK looks for real ones."""
    variables = {
        "AWS_REGION": "us-east-1",
        "AWS_BEARER_TOKEN_BEDROCK": "dummy-bedrock-key",
        "AWS_EC2_METADATA_DISABLED": "true",
        "CLOUD_ML_REGION": "global",
        "ANTHROPIC_VERTEX_PROJECT_ID": "acme",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "google.json"),
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    root = model_server.url.removesuffix("/v1")
    return lambda provider, **entry: open_model(provider=provider, base_url=root, **entry)


async def test_bedrock_is_reached_and_its_binary_stream_is_read(cloud, model_server, capsys):
    name = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
    events = events_of(claude_says(THINKING, "Fine.") | {"model": "claude-haiku-4-5-20251001"})
    broken = [amazon_frames(events[:-1]), amazon_frames(events[:3], "throttlingException")]
    model_server.script = in_turn(*broken, amazon_frames(events))
    reply = await cloud("bedrock", model=name).ask(question())
    assert (reply.text, reply.reasoning, len(model_server.requests)) == ("Fine.", "First the file.", 3)
    request = model_server.requests[0]
    assert request.path == f"/model/{name}/invoke-with-response-stream"
    assert request.headers["authorization"] == "Bearer dummy-bedrock-key"
    assert set(request.body) == {"anthropic_version", "max_tokens", "messages"}
    assert "asked for" not in capsys.readouterr().err


async def test_bedrock_requests_are_signed_with_aws_credentials(cloud, model_server, monkeypatch):
    pytest.importorskip("boto3", reason="boto3 is not in the lock, since it slows every start of Snakemake")
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "DUMMY")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    model_server.script = in_turn(Response(200, claude_says("Fine.")))
    await cloud("bedrock").ask(question())
    assert model_server.requests[0].headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=DUMMY/")


async def test_vertex_is_reached_with_googles_credentials(cloud, model_server, monkeypatch):
    class Credentials:
        token, expired = None, False

        def refresh(self, _):
            self.token = "dummy-google-token"

    monkeypatch.setattr("google.auth.default", lambda **_: (Credentials(), "acme"))
    model_server.script = in_turn(server_sent(events_of(claude_says("Fine."))))
    assert (await cloud("vertex").ask(question())).text == "Fine."
    [request] = model_server.requests
    assert request.path.endswith("/acme/locations/global/publishers/anthropic/models/served:streamRawPredict")
    assert (request.headers["authorization"], "model" in request.body) == ("Bearer dummy-google-token", False)


async def test_missing_credentials_are_a_clear_error(cloud):
    with pytest.raises(SafeproError, match=r"google\.json was not found.*gcloud auth"):
        await cloud("vertex").ask(question())


@pytest.mark.parametrize(
    ("provider", "module"), [("bedrock", "botocore"), ("bedrock", "boto3"), ("vertex", "google.auth")]
)
async def test_a_missing_package_is_a_clear_error(cloud, model_server, monkeypatch, provider, module):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "UNUSED")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")  # the SDK keeps one session for each region
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SafeproError, match=rf"pip install 'anthropic\[{provider}\]'"):
        await cloud(provider).ask(question())
    assert not model_server.requests
