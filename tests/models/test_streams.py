"""A streamed reply is the same as an unstreamed one, and a broken stream is never a reply."""

from dataclasses import replace

import pytest
from anthropic.lib.streaming._messages import accumulate_event
from anthropic.types import Message, RawMessageStreamEvent
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

from safepro.config.provider import providers
from safepro.models.response_kinds import ResponseKind
from tests.support.providers import (
    OUTPUT_REASONING,
    in_turn,
    openai_error,
    output_call,
    output_message,
    question,
    responds,
)
from tests.support.scripted import USAGE, Stream, calls, says
from tests.support.streams import REDACTED, THINKING, claude_says, events_of, server_sent, tool_use

WORDS = "Listing the files \U0001f600\u2028now."
CHAT = calls("bash", command="ls -l")
CHAT["choices"][0]["message"] |= {
    "content": WORDS,
    "reasoning": "First the file.",
    "reasoning_details": [
        {"type": "reasoning.text", "text": "First the file.", "signature": "sealed", "index": 0},
        {"type": "reasoning.encrypted", "data": "one", "index": 0},
        {"type": "reasoning.encrypted", "data": "two", "index": 0},
    ],
}
CHAT["choices"][0]["message"]["tool_calls"].append(
    {"id": "call_2", "type": "function", "function": {"name": "python", "arguments": '{"code": "1"}'}}
)
BODIES = {
    "openai": CHAT,
    "openai-responses": responds(OUTPUT_REASONING, output_message(WORDS), output_call("bash", "{}")),
    "anthropic-messages": claude_says(
        THINKING, REDACTED, WORDS, tool_use("bash", command="ls"), stop="tool_use"
    ),
}
each_format = pytest.mark.parametrize("provider", BODIES)


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


@each_format
async def test_a_stream_gives_the_same_reply_and_key_as_plain_json(open_model, model_server, provider):
    body, replies = BODIES[provider], []
    for stream, answer in [(False, body), (None, server_sent(events_of(body))), (None, body)]:
        model_server.script = in_turn(answer)
        model = open_model(provider=provider, stream=stream)
        replies.append(await model.ask(question()))
        model.forget(replies[-1])
    assert [request.body.get("stream") for request in model_server.requests] == [None, True, True]
    assert replies[0].text == WORDS
    assert all(replace(reply, provenance=replies[0].provenance) == replies[0] for reply in replies)


def test_the_makers_sdks_read_the_scripted_streams_as_the_bodies_that_they_were_made_from():
    state = ChatCompletionStreamState()
    for event in events_of(calls("bash", command="ls -l"))[:-1]:
        state.handle_chunk(ChatCompletionChunk.model_validate(event))
    assert state.get_final_completion().choices[0].message.tool_calls[0].function.arguments == (
        '{"command": "ls -l"}'
    )
    events = TypeAdapter(list[ResponseStreamEvent]).validate_python(events_of(BODIES["openai-responses"]))
    assert events[-1].response.output_text == WORDS
    message, buffers = None, {}
    for event in TypeAdapter(list[RawMessageStreamEvent]).validate_python(
        events_of(BODIES["anthropic-messages"])
    ):
        message = accumulate_event(event=event, current_snapshot=message, json_bufs=buffers)
    expected = Message.model_validate(BODIES["anthropic-messages"])
    assert message.to_dict(exclude_none=True) == expected.to_dict(exclude_none=True)


@each_format
@pytest.mark.parametrize("hangs_up", [False, True])
async def test_a_stream_that_stops_early_is_never_a_reply(post, provider, hangs_up):
    events = [event for event in events_of(BODIES[provider]) if event != "[DONE]"]
    whole = b"".join(server_sent(events).parts)
    streams = [server_sent(events[:count], hangs_up=hangs_up) for count in range(len(events))]
    responses = await post(*streams, Stream([whole[:-9]], hangs_up=hangs_up), provider=provider)
    assert {(response.kind, bool(response.message)) for response in responses} == {
        (ResponseKind.TRANSIENT, False)
    }


@each_format
async def test_an_error_or_an_unreadable_event_spoils_a_stream_that_ends_normally(post, provider):
    *events, last = events_of(BODIES[provider])
    faults = ['{"half', {"error": {"message": "Lost."}}, {"type": "error", "code": "server_error"}]
    responses = await post(*(server_sent([*events, fault, last]) for fault in faults), provider=provider)
    assert {(response.kind, bool(response.message)) for response in responses} == {
        (ResponseKind.TRANSIENT, False)
    }


def claude_error(kind, message="No."):
    return [
        *events_of(claude_says("Half"))[:3],
        {"type": "error", "error": {"type": kind, "message": message}},
    ]


@pytest.mark.parametrize(
    ("provider", "events", "kind"),
    [
        ("openai", [chunk(content="Half"), "[DONE]"], "incomplete"),
        ("openai", [chunk("length", content="Half"), chunk("stop"), "[DONE]"], "cut_off"),
        ("openai", [chunk("stop", content="Half"), chunk("content_filter"), "[DONE]"], "blocked"),
        ("openai", [chunk("eos", content="Half"), chunk("length"), "[DONE]"], "cut_off"),
        ("openai", [*events_of(CHAT)[:-1], chunk("content_filter"), "[DONE]"], "blocked"),
        ("openai", [chunk("tool_calls", content="Listing."), chunk("stop"), "[DONE]"], "malformed_call"),
        ("openai", [{"choices": []}, chunk("stop", content="All.") | {"usage": USAGE}], "reply"),
        ("openrouter", [chunk(content="Half"), {"choices": [{"error": {"code": 429}}]}], "rate_limit"),
        ("openai-responses", [{"type": "error", "code": "context_length_exceeded"}], "overflow"),
        ("openai-responses", events_of(responds(output_message("Half"), status="failed")), "transient"),
        ("openai-responses", events_of(responds(output_message("Half"), status="incomplete")), "incomplete"),
        ("anthropic-messages", claude_error("overloaded_error"), "transient"),
        ("anthropic-messages", claude_error("rate_limit_error"), "rate_limit"),
        ("anthropic-messages", claude_error("invalid_request_error"), "rejected"),
        (
            "anthropic-messages",
            claude_error("invalid_request_error", "Output blocked by content filtering policy"),
            "blocked",
        ),
        ("anthropic-messages", events_of(claude_says("Half", stop=None)), "incomplete"),
        (
            "anthropic-messages",
            events_of(claude_says("Half"))[:3] + events_of(claude_says("All.")),
            "transient",
        ),
    ],
)
async def test_how_a_stream_ends_is_classified(post, provider, events, kind):
    [response] = await post(server_sent(events), provider=provider)
    assert response.kind == kind


@pytest.mark.parametrize("kind", ["mcp_call", "custom_tool_call", "local_shell_call"])
async def test_an_act_that_no_transcript_would_show_is_not_a_final_answer(post, kind):
    body = responds(output_message("Deleting it now."), {"type": kind, "name": "exec", "arguments": "{}"})
    for response in await post(body, server_sent(events_of(body)), provider="openai-responses"):
        assert response.kind is ResponseKind.INCOMPLETE
        assert kind in response.complaint


async def test_a_broken_stream_is_asked_for_again_and_its_tokens_are_paid_for(open_model, model_server):
    events = events_of(claude_says("The whole answer."))
    model_server.script = in_turn(server_sent(events[:4], hangs_up=True), server_sent(events))
    model = open_model(provider="anthropic-messages", price={"input": 0, "output": 1e6})
    assert (await model.ask(question())).text == "The whole answer."
    assert model.spent() == 1 + 20


async def test_zeros_at_the_end_of_a_stream_do_not_erase_the_input_that_was_counted(post):
    events = events_of(claude_says("All."))
    zeros = {"input_tokens": 0, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
    padded = [
        event | {"usage": event["usage"] | zeros} if event["type"] == "message_delta" else event
        for event in events
    ]
    plain, with_zeros = await post(server_sent(events), server_sent(padded), provider="anthropic-messages")
    assert with_zeros.usage.input_tokens == plain.usage.input_tokens > 0


async def test_geminis_parallel_calls_stay_apart_although_they_share_an_index(post):
    sent = CHAT["choices"][0]["message"]["tool_calls"]
    for place in ({}, {"index": 0}):
        events = [*(chunk(tool_calls=[call | place]) for call in sent), chunk("stop"), "[DONE]"]
        [response] = await post(server_sent(events), provider="gemini")
        assert response.message["tool_calls"] == sent


async def test_a_key_or_an_emoji_that_is_split_over_events_is_seen_whole(
    open_model, model_server, monkeypatch
):
    monkeypatch.setenv("MY_KEY", "sk-0123456789")
    parts = ["sk-0123", "456789 \ud83d", "\ude00 \ud83d"]
    model_server.script = in_turn(
        server_sent([*(chunk(content=part) for part in parts), chunk("stop"), "[DONE]"])
    )
    reply = await open_model(provider="openai", api_key_env="MY_KEY").ask(question())
    assert reply.text == "[key] \U0001f600 ?"


async def test_only_hosted_providers_are_asked_to_stream(open_model, model_server):
    silent = {name for name, provider in providers().items() if not provider.stream}
    assert silent == {"vllm", "llama.cpp", "ollama", "huggingface"}
    await open_model().ask(question())
    await open_model(stream=True).ask(question("Again."))
    plain, streamed = (request.body for request in model_server.requests)
    assert (set(plain), streamed["stream_options"]) == ({"model", "messages"}, {"include_usage": True})


async def test_a_server_that_refuses_to_stream_is_not_asked_to_again(open_model, model_server):
    refusal = openai_error(400, "Your organization must be verified to stream this model.")
    model_server.script = lambda request: refusal if request.body.get("stream") else says("Fine.")
    model = open_model(provider="openai")
    assert [(await model.ask(question(text))).text for text in "ab"] == ["Fine.", "Fine."]
    assert [request.body.get("stream") for request in model_server.requests] == [True, None, None]
