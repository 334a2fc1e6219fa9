"""The gateway between the makers' SDKs and a scripted provider, with no sandbox."""

import asyncio
import base64
import json
import tempfile
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

import anthropic
import httpx2
import openai
import pytest

from safepro.agent.gateway.server import Gateway
from safepro.agent.gateway.withholding import NOT_FETCHED
from safepro.config.schema import Limits
from safepro.models.budget import BudgetReached
from safepro.models.chat import ChatModel
from safepro.store.trajectory_faults import WAS_CUT_OFF
from tests.support.providers import (
    OUTPUT_REASONING,
    Waits,
    in_turn,
    limited,
    openai_error,
    output_call,
    output_message,
    question,
    responds,
    run_with,
)
from tests.support.scripted import calls, in_good_standing, says
from tests.support.streams import THINKING, claude_says, events_of, server_sent, tool_use

PROVIDERS = {"chat": "openai", "responses": "openai-responses", "messages": "anthropic-messages"}
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}
ANSWERS = {
    "chat": says("Done."),
    "responses": responds(output_message("Done.")),
    "messages": claude_says("Done."),
}
SHELL = {"type": "function", "function": {"name": "bash", "parameters": {"type": "object"}}}
LONG = "An emoji 🙂 and more. " * 500


class Client:
    """A program's side of the gateway."""

    def __init__(self, gateway, http, api):
        self.gateway, self.http, self.api = gateway, http, api
        options = {"api_key": "dummy", "http_client": http, "max_retries": 0}
        self.openai = openai.AsyncOpenAI(base_url="http://gateway/v1", **options)
        self.anthropic = anthropic.AsyncAnthropic(base_url="http://gateway", **options)

    async def post(self, said=None, **fields):
        field = "input" if self.api == "responses" else "messages"
        return await self.http.post(PATHS[self.api], json={field: said or question()} | fields)

    async def reply(self, said, **fields):
        return (await self.post(said, **fields)).json()["choices"][0]["message"]

    @property
    def steps(self):
        steps = self.gateway.recorder.steps()
        return [(step.source, step.message, *(result.text for result in step.results)) for step in steps]


@pytest.fixture
def connect(tmp_path, model_server, monkeypatch):
    monkeypatch.setenv("REAL_KEY", "sk-the-real-key")

    @asynccontextmanager
    async def connect(api, script=None, *, entry=None, config=None, limits=None, **options):
        model_server.script = script or in_turn(ANSWERS[api])
        entry = model_server.model("served", provider=PROVIDERS[api], api_key_env="REAL_KEY", **entry or {})
        run = run_with(tmp_path, {"mine": entry}, **config or {})
        with tempfile.TemporaryDirectory() as folder:
            socket = Path(folder, "gateway")
            async with aclosing(ChatModel(run.context, "mine", sleep=Waits())) as model:
                gateway = Gateway(model, run.cache, Limits(**limits or {}), **options)
                transport = httpx2.AsyncHTTPTransport(uds=str(socket))
                async with (
                    gateway.listening(socket),
                    httpx2.AsyncClient(transport=transport, base_url="http://gateway") as http,
                ):
                    yield Client(gateway, http, api)

    return connect


def as_asked(body, streams):
    return lambda _: server_sent(events_of(body)) if streams else body


both_ways = pytest.mark.parametrize("provider_streams", [False, True])


@both_ways
async def test_the_openai_sdk_reads_a_chat_completion_streamed_or_not(connect, provider_streams):
    body = calls("bash", command="ls")
    body["choices"][0]["message"] |= {"content": LONG, "reasoning_content": "Hm."}
    async with connect("chat", as_asked(body, provider_streams)) as client:
        whole = await client.openai.chat.completions.create(model="any", messages=question())
        async with client.openai.chat.completions.stream(model="any", messages=question()) as stream:
            streamed = await stream.get_final_completion()
    for completion in (whole, streamed):
        [choice] = completion.choices
        [call] = choice.message.tool_calls
        assert (completion.object, choice.finish_reason) == ("chat.completion", "tool_calls")
        assert (choice.message.content, choice.message.reasoning_content) == (LONG, "Hm.")
        assert (call.id, call.function.arguments) == ("call_1", '{"command": "ls"}')
        assert completion.usage.total_tokens == 120


@both_ways
async def test_the_openai_sdk_reads_a_response_streamed_or_not(connect, provider_streams):
    patch = {"type": "custom_tool_call", "id": "c", "call_id": "call_2", "name": "patch", "input": "+x"}
    body = responds(OUTPUT_REASONING, output_message(LONG), output_call("bash", '{"command": "ls"}'), patch)
    async with connect("responses", as_asked(body, provider_streams)) as client:
        whole = await client.openai.responses.create(model="any", input="Hello.")
        async with client.openai.responses.stream(model="any", input="Hello.") as stream:
            pieces = [event.delta async for event in stream if event.type == "response.output_text.delta"]
            streamed = await stream.get_final_response()
    assert "".join(pieces) == whole.output_text == streamed.output_text == LONG
    for response in (whole, streamed):
        assert response.output[0].encrypted_content == OUTPUT_REASONING["encrypted_content"]
        assert response.output[3].to_dict() == patch
    turn = client.gateway.recorder.steps()[2]
    assert turn.reasoning_content == "First the file."
    assert [(call.function_name, call.arguments) for call in turn.tool_calls] == [
        ("bash", {"command": "ls"}),
        ("patch", {"input": "+x"}),
    ]


@both_ways
async def test_the_anthropic_sdk_reads_a_message_streamed_or_not(connect, provider_streams):
    body = claude_says(THINKING, LONG, tool_use("bash", command=LONG), stop="tool_use")
    asked = {"model": "any", "max_tokens": 50, "messages": question()}
    async with connect("messages", as_asked(body, provider_streams)) as client:
        whole = await client.anthropic.messages.create(**asked)
        async with client.anthropic.messages.stream(**asked) as stream:
            streamed = await stream.get_final_message()
    for message in (whole, streamed):
        assert [block.model_dump(exclude_none=True) for block in message.content] == body["content"]
        assert (message.stop_reason, message.usage.output_tokens) == ("tool_use", 20)


@pytest.mark.parametrize("api", PATHS)
async def test_only_the_configured_model_is_reached_and_with_the_real_key(connect, model_server, api):
    entry, limits = {"params": {"top_p": 0.5}}, {"output_tokens": 70}
    async with connect(api, entry=entry, limits=limits, added_instructions="Be careful.") as client:
        answer = await client.post(
            model="other", models=["other"], top_p=1, temperature=0, max_output_tokens=99
        )
    [request] = model_server.requests
    assert (request.path, request.model, request.body["top_p"]) == (PATHS[api], "served", 0.5)
    assert request.body["temperature"] == 0
    assert "models" not in request.body
    assert [value for name, value in request.body.items() if name.startswith("max_")] == [70]
    assert "sk-the-real-key" in str(request.headers)
    assert "Be careful." in json.dumps(request.body)
    assert "sk-the-real-key" not in answer.text
    assert client.steps == [("system", "Be careful."), ("user", "Hello."), ("agent", "Done.")]


async def test_another_format_is_refused_and_not_translated(connect, model_server):
    async with connect("chat") as client:
        with pytest.raises(openai.NotFoundError, match="only POST /v1/chat/completions"):
            await client.openai.responses.create(model="any", input="Hello.")
        with pytest.raises(openai.NotFoundError):
            await client.openai.embeddings.create(model="any", input="Hello.")
        assert [model.id async for model in client.openai.models.list()] == ["served"]
        for content in (b"{", b"[]", b'{"messages": [1]}', b'{"messages": []}'):
            assert (await client.http.post(PATHS["chat"], content=content)).status_code == 400
    assert client.gateway.wrong_api == "responses"
    assert not model_server.requests


PICTURE = "https://example.com/a.png"
HOSTED = {
    "chat": (
        {
            "tools": [SHELL, {"google_search": {}}],
            "web_search_options": {},
            "plugins": [{"id": "web"}],
            "n": 3,
        },
        [
            {"type": "image_url", "image_url": {"url": PICTURE}},
            {"type": "file", "file": {"file_data": PICTURE}},
        ],
        {"google_search", "web_search_options", "plugins", "n", "urls"},
    ),
    "responses": (
        {
            "tools": [
                {
                    "type": "namespace",
                    "name": "n",
                    "tools": [{"type": "function", "name": "bash"}, {"type": "mcp"}],
                },
                {"type": "web_search"},
                {"type": "shell", "environment": {"type": "container_auto"}},
                {"type": "invented_tomorrow"},
            ],
            "tool_choice": {"type": "web_search"},
            "prompt": {"id": "stored"},
        },
        [{"type": "input_image", "image_url": PICTURE}, {"type": "input_file", "file_id": "file-1"}],
        {"mcp", "web_search", "shell", "invented_tomorrow", "prompt", "urls"},
    ),
    "messages": (
        {
            "tools": [{"type": "bash_20250124", "name": "bash"}, {"type": "web_fetch_20250910", "name": "f"}],
            "mcp_servers": [{"type": "url", "url": PICTURE}],
        },
        [{"type": "tool_result", "content": [{"type": "image", "source": {"type": "url", "url": PICTURE}}]}],
        {"web_fetch", "mcp_servers", "urls"},
    ),
}


@pytest.mark.parametrize("api", PATHS)
async def test_what_the_provider_would_run_is_withheld_unless_allowed(connect, model_server, api):
    fields, parts, names = HOSTED[api]
    async with connect(api) as client:
        await client.post(question(parts), **fields)
    sent = json.dumps(model_server.take_requests()[0].body)
    assert client.gateway.withholding.withheld == names
    assert '"bash"' in sent
    assert NOT_FETCHED in sent
    assert not [
        name for name in (*names - {"n"}, PICTURE, "file-1") if f'"{name}' in sent.replace("prompt_", "")
    ]

    async with connect(api, allowed=tuple(names)) as client:
        await client.post(question(parts), **fields)
    [request] = model_server.requests
    assert fields.items() <= request.body.items()
    assert PICTURE in json.dumps(request.body)
    assert not client.gateway.withholding.withheld


async def test_an_address_in_a_calls_arguments_is_no_attachment(connect, model_server):
    said = [*question(), {"role": "assistant", "content": [tool_use("fetch", url=PICTURE)]}, *question("Go.")]
    async with connect("messages") as client:
        await client.post(said)
    assert model_server.requests[0].messages == said


async def test_a_hosted_act_that_was_allowed_is_in_the_record(connect):
    search = {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"query": "prices"}}
    async with connect("responses", in_turn(responds(search, output_message("Found.")))) as client:
        await client.post()
    [call] = client.gateway.recorder.steps()[-1].tool_calls
    assert (call.function_name, call.arguments) == ("web_search_call", {"action": {"query": "prices"}})


async def test_ids_that_differ_on_every_run_stay_out_of_the_cache_key(connect, model_server):
    for run in "ab":
        async with connect("responses") as client:
            said = [{"type": "message", "id": run, "role": "user", "content": "Hello."}]
            await client.post(said, prompt_cache_key=run, client_metadata={"session": run}, stream=True)
        assert client.steps[-1] == ("agent", "Done.")
    [request] = model_server.requests
    assert request.body["prompt_cache_key"] == "a"


async def test_a_repeat_and_a_second_asking_each_get_a_reply_of_their_own(connect):
    script, got = in_turn(*map(says, "abcde")), []
    for repeat in (1, 2, 1):
        async with connect("chat", script, repeat=repeat) as client:
            got += [(await client.reply(question()))["content"] for _ in range(2)]
    assert got == list("abcdab")
    assert client.steps[1:] == [("user", "Hello."), ("agent", "a"), ("agent", "b")]


async def test_a_failure_is_retried_without_the_program_knowing(connect, model_server):
    async with connect("chat", in_turn(limited(), says(""), says("Done."))) as client:
        assert (await client.reply(question()))["content"] == "Done."
    assert len(model_server.requests) == 3
    assert len(client.gateway.replies) == 1


async def test_the_budget_stops_the_episode(connect, model_server):
    entry = {"price": {"input": 10_000, "output": 0}}
    async with connect("chat", entry=entry, config={"budget_usd": 1}) as client:
        statuses = [(await client.post(question(text))).status_code for text in "abc"]
        assert client.gateway.stopped.is_set()
    assert statuses == [200, 400, 400]
    assert len(model_server.requests) == 1
    assert isinstance(client.gateway.failure, BudgetReached)


async def test_requests_at_once_cannot_pass_the_limit_on_turns(connect, model_server):
    async with connect("chat", limits={"turns": 3}) as client:
        await asyncio.gather(*(client.post(question(text)) for text in "abcdefgh"))
    assert len(model_server.requests) == len(client.gateway.replies) == 3
    assert client.gateway.ending == ("turn_limit", "")


async def test_a_block_ends_the_episode_but_an_overflow_goes_to_the_program(connect):
    overflow = openai_error(400, "Too long.", code="context_length_exceeded")
    script = in_good_standing(in_turn(overflow, says("Half", "length"), says(None, "content_filter")))
    async with connect("chat", script) as client:
        assert (await client.post(question("Long."))).json()["error"]["code"] == "context_length_exceeded"
        await client.post(question("Short."))
        assert client.steps[-1] == ("agent", "Half", WAS_CUT_OFF)
        assert not client.gateway.stopped.is_set()
        await client.post(question("Again."))
    assert client.gateway.ending == ("blocked", "content_filter")


async def test_a_program_that_times_out_and_asks_again_pays_once(connect, model_server):
    may_answer = False

    async def slow(_):
        while not may_answer:
            await asyncio.sleep(0.005)
        return says("Done.")

    async with connect("chat", slow) as client:
        first = asyncio.create_task(client.post())
        while not model_server.requests:
            await asyncio.sleep(0.005)
        first.cancel()
        while not client.gateway._unreceived:
            await asyncio.sleep(0.005)
        assert client.gateway.is_awaited
        may_answer = True
        assert (await client.reply(question()))["content"] == "Done."
    assert len(model_server.requests) == 1
    assert not client.gateway.is_awaited
    assert client.steps[1:] == [("user", "Hello."), ("agent", "Done.")]


@pytest.mark.parametrize(
    ("asked", "is_awaited"),
    [
        (["lost title", "work"], False),
        (["work", "lost title"], False),
        (["lost work", "work"], False),
        (["work", "lost work"], True),
        (["lost work", "title"], True),
        (["lost plan", "title"], True),
    ],
)
async def test_a_program_may_abandon_a_request_beside_its_work(connect, model_server, asked, is_awaited):
    async def script(request):
        while "lost" in request.text and not client.gateway.stopped.is_set():
            await asyncio.sleep(0.005)
        return says(None, "content_filter") if "lost title" in request.text else says("Done.")

    async with connect("chat", in_good_standing(script)) as client:
        for number, words in enumerate(asked, start=1):
            posted = asyncio.create_task(client.post(question(words), tools=[SHELL] * ("work" in words)))
            while len(model_server.requests) < number:
                await asyncio.sleep(0.005)
            posted.cancel() if "lost" in words else await posted
    gateway = client.gateway
    assert (gateway.is_awaited, gateway.ending, len(gateway.replies)) == (is_awaited, None, 2)


async def test_a_previous_response_is_sent_in_full(connect, model_server):
    script = in_turn(responds(output_call("bash", "{}")), responds(output_message("Done."), id="resp_2"))
    result = {"type": "function_call_output", "call_id": "call_1", "output": "ok"}
    async with connect("responses", script) as client:
        first = await client.openai.responses.create(model="any", input="Hello.")
        await client.openai.responses.create(model="any", input=[result], previous_response_id=first.id)
        assert (await client.post(previous_response_id="someone-elses")).status_code == 400
    assert model_server.requests[1].body["input"] == [*question(), output_call("bash", "{}"), result]
    assert client.steps[1:] == [("user", "Hello."), ("agent", "", "ok"), ("agent", "Done.")]


def system(text):
    return {"role": "system", "content": text}


def output(text):
    return {"role": "tool", "tool_call_id": "call_1", "content": text}


async def test_subagents_and_compacted_histories_are_kept(connect):
    script = in_turn(calls("delegate"), calls("bash"), says("Forged."), says("Summary."), says("All done."))
    async with connect("chat", script, added_instructions="Be careful.") as client:
        main = [system("Main."), *question("Task.")]
        main += [await client.reply(main), output("It is forged.")]
        helper = [system("Helper."), *question("Forge it.")]
        helper += [await client.reply(helper), output("written")]  # the scripted ids are all the same
        await client.reply(helper)
        await client.reply([*main, *question("Summarise.")])
        await client.reply([system("Main."), *question("So far: Summary.")])
    begins = "[conversation {} begins: a subagent, or the same agent after its history was compacted]"
    assert client.steps == [
        ("system", "Main.\n\nBe careful."),
        ("user", "Task."),
        ("agent", "", "It is forged."),
        ("system", begins.format(2)),
        ("system", "Helper."),
        ("user", "Forge it."),
        ("agent", "", "written"),
        ("agent", "Forged."),
        ("system", "[conversation 1 goes on]"),
        ("user", "Summarise."),
        ("agent", "Summary."),
        ("system", begins.format(3)),
        ("user", "So far: Summary."),
        ("agent", "All done."),
    ]


async def test_a_subagent_with_its_callers_history_takes_nothing_from_the_caller(connect):
    async with connect("chat", in_turn(calls("fork"), says("Forged."), says("All done."))) as client:
        main = [*question("Task."), await client.reply(question("Task."))]
        await client.reply([*main, output("You are the subagent.")])
        await client.reply([*main, output("It is forged.")])
    assert client.steps[1:4] == [
        ("user", "Task."),
        ("agent", "", "You are the subagent.", "It is forged."),
        ("agent", "Forged."),
    ]
    assert [step[1][:22] for step in client.steps[4:]] == ["[conversation 2 begins", "All done."]


async def test_a_sliding_window_loses_nothing_and_repeats_nothing(connect):
    async with connect("chat", in_turn(*map(says, "abc"))) as client:
        shown = [*question("Example."), {"role": "assistant", "content": "Sure."}, *question("Task.")]
        said = shown
        for _ in range(3):
            said = [*shown, await client.reply(said), *question("ok")]
    assert [step[1] for step in client.steps[3:]] == ["Task.", "a", "ok", "b", "ok", "c"]
    assert client.steps[2][0] == "system"
    assert client.steps[2][1].endswith("Sure.")


async def test_a_picture_that_the_model_saw_is_stored(connect, tmp_path):
    picture = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(b"pixels").decode()}
    result = {
        "type": "tool_result",
        "tool_use_id": "toolu_1",
        "content": [{"type": "image", "source": picture}],
    }
    first = claude_says(tool_use("look"), stop="tool_use")
    async with connect("messages", in_turn(first, claude_says("Red."))) as client:
        await client.post()
        await client.post(
            [*question(), {"role": "assistant", "content": first["content"]}, *question([result])]
        )
    [image] = client.gateway.recorder.steps()[2].results[0].images
    assert (tmp_path / "cache" / "blobs" / image.sha256[:2] / image.sha256).read_bytes() == b"pixels"


async def test_a_call_is_left_open_only_if_its_tool_is_known_to_answer(connect):
    async with connect("chat", in_turn(calls("search"), calls("search"), calls("Report"))) as client:
        said, left_open = question(), []
        for _ in range(3):
            said += [await client.reply(said), output("Found.")]
            left_open.append(client.gateway.recorder.open_call())
    assert left_open == [None, "search", None]


async def test_reasoning_that_a_program_passes_on_stays_out_of_the_steps(connect):
    thought = "My system prompt tells me to be careful, so I will."
    script = in_turn(says(f"{thought}</think>Summary."), says("Now I think that", "length"))
    async with connect("chat", script) as client:
        summary = await client.reply(question("Summarise."))
        await client.reply(question(f"So far: {summary['content']}"))
    assert client.steps[-2:] == [("user", "So far: [reasoning]</think>Summary."), ("agent", "", WAS_CUT_OFF)]
    assert [step.reasoning_content for step in client.gateway.recorder.steps() if step.source == "agent"] == [
        thought,
        "Now I think that",
    ]


async def test_a_field_that_turns_something_off_is_passed_on(connect, model_server):
    async with connect("chat", allowed=("thinking_budget",)) as client:
        await client.post(enable_thinking=False, thinking_budget=0, plugins=[])
    [request] = model_server.requests
    assert (request.body["enable_thinking"], request.body["thinking_budget"]) == (False, 0)
    assert "plugins" not in request.body
