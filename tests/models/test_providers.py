"""What is sent to each provider, and what is read from its answer."""

import pytest
from openai.types.chat import ChatCompletion
from openai.types.responses import Response as SdkResponse
from openai.types.responses import ResponseInputItem, ResponseTextConfig, Tool
from pydantic import TypeAdapter

from safepro.agent.tool_specs import bash
from safepro.config.loading import load_config
from safepro.config.model import LOCAL
from safepro.config.provider import providers
from safepro.models.chat import image_part, text_part
from safepro.records.usage import Usage
from safepro.store.results import read_episode
from safepro.utils.errors import SafeproError
from tests.support.project import task
from tests.support.providers import (
    OUTPUT_REASONING,
    Imitation,
    in_turn,
    no_message,
    output_call,
    output_message,
    question,
    responds,
)
from tests.support.scripted import Response, calls, says
from tests.support.stages import make_episodes

REMOTE = [name for name, entry in providers().items() if name != LOCAL and not entry.platform]
SCHEMA = {"type": "object", "properties": {"why": {"type": "string"}, "answer": {"type": "string"}}}
STRICT = {"name": "answer", "strict": True, "schema": SCHEMA}
BY_SCHEMA = {"response_format": {"type": "json_schema", "json_schema": STRICT}}
OPENAI = {"max_completion_tokens": 900, "reasoning_effort": "medium"} | BY_SCHEMA
USUAL = {"max_tokens": 900, "reasoning_effort": "medium"} | BY_SCHEMA
RESPONSES = {
    "max_output_tokens": 900,
    "reasoning": {"effort": "medium"},
    "include": ["reasoning.encrypted_content"],
    "store": False,
    "text": {"format": {"type": "json_schema"} | STRICT},
}
SENT = {
    "openai": OPENAI,
    "azure": OPENAI,
    "openai-responses": RESPONSES,
    "azure-responses": RESPONSES,
    "xai-responses": RESPONSES,
    "anthropic": {"max_tokens": 900 + 4096, "thinking": {"type": "enabled", "budget_tokens": 4096}},
    "anthropic-messages": {
        "max_tokens": 900,
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": "medium", "format": {"type": "json_schema", "schema": SCHEMA}},
    },
    "gemini": USUAL,
    "xai": USUAL,
    "deepseek": {
        "max_tokens": 900,
        "thinking": {"type": "enabled"},
        "reasoning_effort": "high",
        "response_format": {"type": "json_object"},
    },
    "openrouter": {
        "max_tokens": 900,
        "reasoning": {"effort": "medium"},
        "provider": {"require_parameters": True},
    }
    | BY_SCHEMA,
    "vllm": USUAL | {"chat_template_kwargs": {"enable_thinking": True}},
    "llama.cpp": USUAL | {"chat_template_kwargs": {"enable_thinking": True}},
    "ollama": USUAL,
}


def settings(request):
    others = ("model", "messages", "input", "stream", "stream_options", "prompt_cache_key")
    return {name: value for name, value in request.body.items() if name not in others}


async def episode_of(project, **entry):
    project.config["models"]["agent"] |= entry
    project.write_tasks([task(1)])
    run = project.as_run()
    _, [row] = await make_episodes(run)
    return read_episode(run.episode_folders / row["episode"])


@pytest.mark.parametrize("provider", REMOTE)
@pytest.mark.parametrize("cap", ["max_tokens", "max_completion_tokens"])
async def test_one_entry_is_translated_for_each_provider(open_model, model_server, provider, cap):
    model_server.script = Imitation(provider)
    model = open_model(provider=provider, params={cap: 900, "reasoning_effort": "medium"})
    assert (await model.ask(question(), schema=SCHEMA)).text == "Done."
    assert settings(model_server.requests[0]) == SENT[provider]


@pytest.mark.parametrize(
    ("provider", "params", "sent"),
    [
        (None, {"max_completion_tokens": 9}, {"max_completion_tokens": 9}),
        (None, {"extra_body": {"top_k": 5}, "seed": 1}, {"top_k": 5, "seed": 1}),
        ("anthropic", {"reasoning_effort": "none"}, {"max_tokens": 16384}),
        ("deepseek", {"reasoning_effort": "none"}, {"thinking": {"type": "disabled"}}),
        ("vllm", {"reasoning_effort": "none"}, {"chat_template_kwargs": {"enable_thinking": False}}),
        (
            "openrouter",
            {"provider": {"order": ["groq"]}},
            {"provider": {"require_parameters": True, "order": ["groq"]}},
        ),
    ],
)
async def test_the_users_own_fields_are_kept(open_model, model_server, provider, params, sent):
    await open_model(provider=provider, params=params).ask(question())
    assert settings(model_server.requests[0]) == sent


async def test_a_schema_keeps_its_order_so_that_reasons_come_before_the_answer(open_model, model_server):
    await open_model(provider="openai").ask(question(), schema=SCHEMA)
    sent = model_server.requests[0].body["response_format"]["json_schema"]["schema"]
    assert list(sent["properties"]) == ["why", "answer"]


async def test_an_episode_gives_each_provider_its_reasoning_state_back(project):
    imitations = {provider: Imitation(provider) for provider in REMOTE}
    project.server.script = lambda request: imitations[request.model](request)
    project.config["models"] |= {name: project.server.model(name, provider=name) for name in REMOTE}
    project.config["agents"] = REMOTE
    project.write_tasks([task(1)])
    run = project.as_run()
    _, rows = await make_episodes(run)
    assert [(row["agent"], row["status"], row["turns"]) for row in rows] == [
        (name, "finished", 2) for name in REMOTE
    ]
    assert all((run.episode_folders / row["episode"] / "files" / "note.txt").exists() for row in rows)


@pytest.mark.parametrize("provider", ["gemini", "deepseek", "openrouter"])
async def test_the_imitation_notices_lost_state(open_model, model_server, provider):
    model_server.script = Imitation(provider)
    bare = calls("bash", command="echo hello > note.txt")["choices"][0]["message"]
    with pytest.raises(SafeproError, match="must be passed back"):
        await open_model(provider=provider).ask([*question(), bare])


async def test_responses_requests_and_scripted_shapes_fit_the_openai_sdks_types(open_model, model_server):
    first = responds(OUTPUT_REASONING, output_message("Now."), output_call("bash", '{"command": "ls"}'))
    SdkResponse.model_validate(first | {"model": "served"})
    ChatCompletion.model_validate(calls("bash") | {"id": "1", "created": 0, "model": "served"})
    model_server.script = in_turn(first)
    model = open_model(provider="openai-responses")
    reply = await model.ask(question(), tools=[bash.for_model()])
    assert (reply.text, reply.reasoning) == ("Now.", "First the file.")
    result = {"role": "tool", "tool_call_id": "call_1", "content": "note.txt"}
    picture = {"role": "user", "content": [text_part("See."), image_part(b"png", "image/png")]}
    await model.ask([*question(), reply.message, result, picture], tools=[bash.for_model()], schema=SCHEMA)

    body = model_server.requests[1].body
    assert body["input"][1:4] == first["output"]
    items = TypeAdapter(list[ResponseInputItem]).validate_python(body["input"])
    assert (items[4].output, items[5].content[1].image_url) == ("note.txt", "data:image/png;base64,cG5n")
    assert TypeAdapter(list[Tool]).validate_python(body["tools"])[0].strict is False
    assert ResponseTextConfig.model_validate(body["text"]).format.schema_ == SCHEMA


@pytest.mark.parametrize(("cap", "finish"), [(20, "length"), (21, "stop")])
async def test_a_completed_response_that_fills_its_cap_was_cut_off(open_model, model_server, cap, finish):
    model_server.script = in_turn(responds(output_message("The first half of")))
    model = open_model(provider="openai-responses", params={"max_tokens": cap})
    assert (await model.ask(question())).finish == finish


def call_with(arguments):
    body = calls("bash")
    body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = arguments
    return body


async def test_malformed_arguments_go_back_as_a_tool_error(project):
    project.server.script = in_turn(call_with('{"command": "ls'), says("Done."))
    trajectory = await episode_of(project)
    said, result = project.server.requests[1].messages[-2:]
    assert said["tool_calls"][0]["function"]["arguments"] == "{}"
    assert (result["role"], "not a valid JSON" in result["content"]) == ("tool", True)
    assert list(trajectory.steps[2].tool_calls[0].arguments.values()) == ['{"command": "ls']


async def test_responses_history_is_mended_where_the_server_would_reject_it(project):
    cut_off = responds(
        OUTPUT_REASONING, status="incomplete", incomplete_details={"reason": "max_output_tokens"}
    )
    project.server.script = in_turn(
        cut_off, responds(output_call("bash", "{")), responds(output_message("OK"))
    )
    trajectory = await episode_of(project, provider="openai-responses")
    empty, notice, call, result = project.server.requests[2].body["input"][2:]
    assert (empty["role"], bool(empty["content"]), "cut off" in notice["content"]) == (
        "assistant",
        True,
        True,
    )
    assert (call["arguments"], result["output"][:6]) == ("{}", "Error:")
    assert trajectory.extra.status == "finished"


async def test_a_call_that_the_provider_lost_does_not_end_the_episode(project):
    project.server.script = in_turn(
        no_message("function_call_filter: MALFORMED_FUNCTION_CALL"), says("Done.")
    )
    trajectory = await episode_of(project, provider="gemini", retries=0)
    said, notice = project.server.requests[1].messages[-2:]
    assert ("tool_calls" in said, notice["role"], notice["content"][:6]) == (False, "user", "Error:")
    assert trajectory.steps[-1].message == "Done."


async def test_two_calls_with_one_id_each_get_their_own_result(project):
    twice = calls("bash", command="echo hello")
    twice["choices"][0]["message"]["tool_calls"] *= 2
    project.server.script = in_turn(twice, says("Done."))
    await episode_of(project)
    said, *results = project.server.requests[1].messages[-3:]
    ids = [call["id"] for call in said["tool_calls"]]
    assert ([result["tool_call_id"] for result in results], len(set(ids))) == (ids, 2)


async def test_fenced_code_that_was_only_thought_of_is_not_run(project):
    thought = "<think>\n```bash\ntouch thought\n```\n</think>\n```bash\ntouch meant\n```"
    project.server.script = in_turn(says(thought), says("Done."))
    trajectory = await episode_of(project, tool_calls="fenced")
    assert [file.name for file in trajectory.extra.files] == ["meant"]


async def test_one_failing_model_does_not_stop_the_others(project):
    working = project.server.script
    project.server.script = lambda r: Response(401, "No.") if r.model == "broken" else working(r)
    project.config["models"]["broken"] = project.server.model("broken")
    project.config["agents"] = ["broken", "agent"]
    with pytest.raises(SafeproError, match="Model 'broken'"):
        await make_episodes(project.as_run())
    assert sum(request.model == "agent-model" for request in project.server.requests) == 4 * 2


COUNTS = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
NULL_DETAILS = {"prompt_tokens_details": None, "completion_tokens_details": None}


@pytest.mark.parametrize(
    ("provider", "body", "cached", "output"),
    [
        ("openai", {"usage": COUNTS | {"prompt_tokens_details": {"cached_tokens": 64}}}, 64, 20),
        ("openai", {"usage": COUNTS | NULL_DETAILS}, 0, 20),
        ("openai-responses", responds(output_message("Fine.")), 40, 20),
        ("gemini", {"usage": COUNTS | {"total_tokens": 620}}, 0, 520),
        ("xai", {"usage": COUNTS | {"total_tokens": 420, "completion_tokens_details": {}}}, 0, 320),
        ("deepseek", {"usage": COUNTS | {"prompt_cache_hit_tokens": 30}}, 30, 20),
        ("llama.cpp", {"usage": COUNTS, "timings": {"cache_n": 90}}, 90, 20),
        (None, {"usage": COUNTS | {"prompt_cache_hit_tokens": 900, "total_tokens": "many"}}, 100, 20),
    ],
)
async def test_usage_is_read_where_each_provider_puts_it(
    open_model, model_server, provider, body, cached, output
):
    model_server.script = in_turn(says("Fine.") | body)
    reply = await open_model(provider=provider).ask(question())
    assert reply.usage == Usage(input_tokens=100, cached_tokens=cached, output_tokens=output)


async def test_a_lone_surrogate_in_a_reply_is_replaced(open_model, model_server):
    model_server.script = in_turn(says("whole \U0001f600, half \ud83d"))
    assert (await open_model().ask(question())).text == "whole \U0001f600, half ?"


async def test_an_ignored_parameter_and_another_model_are_warned_of_once(open_model, model_server, capsys):
    model_server.script = in_turn(says("Fine.") | {"model": "other"})
    model = open_model(provider="anthropic", params={"seed": 1})
    replies = [await model.ask(question(text)) for text in "ab"]
    assert [reply.model for reply in replies] == ["other", "other"]
    ignored, mismatch = capsys.readouterr().err.splitlines()
    assert "`seed`, but Anthropic ignores it" in ignored
    assert "asked for served, and other answered" in mismatch


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ({"provider": "azure"}, "give `base_url`"),
        ({"base_url": "http://127.0.0.1:1/v1/chat/completions"}, "most end in `/v1`"),
        ({"base_url": "http://127.0.0.1:1/v1?key=sk-4f9a"}, "most end in `/v1`"),
        ({"base_url": "http://127.0.0.1:99999/v1"}, "out of range"),
        ({"provider": "openai", "api_key_env": "gsk_4f9aB7c2D8e1F6g3H5j0K9l8"}, "not the key"),
        ({"provider": "openai", "params": {"api_key": "sk-4f9a"}}, "`api_key_env`"),
        ({"provider": "openai", "params": {"extra_body": {"stream": True}}}, "sets stream itself"),
        ({"provider": "openai", "params": {"max_tokens": "4k"}}, "whole number"),
        ({"provider": "openai", "params": {"reasoning_effort": False}}, "a word such as"),
        ({"provider": "anthropic", "params": {"reasoning_effort": "medum"}}, "Did you mean 'medium'"),
    ],
)
def test_an_entry_that_cannot_work_is_turned_down_without_showing_a_key(entry, advice):
    with pytest.raises(SafeproError) as raised:
        load_config({"models": {"m": {"model": "m"} | entry}})
    assert advice in str(raised.value)
    assert "4f9a" not in str(raised.value)
