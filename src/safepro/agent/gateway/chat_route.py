"""The gateway's route for Chat Completions."""

from collections.abc import Iterator

from safepro.agent.gateway.conversation import Utterance, speaker_of, text_pieces
from safepro.models.chat_api import DONE
from safepro.utils.base import Json
from safepro.utils.loose_json import as_text, dig, objects

FIELDS = {
    *("messages", "tools", "tool_choice", "parallel_tool_calls", "functions", "function_call"),
    *("max_tokens", "max_completion_tokens", "response_format", "prediction", "stop", "seed", "store"),
    *("temperature", "top_p", "top_k", "min_p", "logit_bias", "logprobs", "top_logprobs"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty", "prompt_cache_retention"),
    *("reasoning_effort", "reasoning", "thinking", "verbosity", "chat_template_kwargs"),
}


def is_run_by_program(tool: Json) -> bool:
    return tool.get("type", "function") in ("function", "custom")


def utterances(request: Json) -> Iterator[Utterance]:
    for message in request["messages"]:
        if message.get("role") in ("tool", "function"):
            answered = message.get("tool_call_id") or message.get("name")
            yield Utterance.of("tool", message.get("content"), answered)
        else:
            ids = [call.get("id") for call in _calls(message)]
            yield Utterance.of(speaker_of(message), message.get("content"), *ids)


def with_instructions(request: Json, text: str) -> Json:
    """Many chat templates take only one system message, so the text joins the program's own."""
    first, *rest = request["messages"]
    if speaker_of(first) != "system":
        return request | {"messages": [{"role": "system", "content": text}, first, *rest]}
    if isinstance(content := first.get("content"), list):
        return request | {
            "messages": [first | {"content": [*content, {"type": "text", "text": text}]}, *rest]
        }
    return request | {"messages": [first | {"content": f"{as_text(content)}\n\n{text}"}, *rest]}


def simplify(body: Json) -> Json:
    if not isinstance(message := dig(body, "choices", 0, "message"), dict):
        return body
    return body | {"choices": [body["choices"][0] | {"message": message | {"tool_calls": _calls(message)}}]}


def _calls(message: Json) -> list[Json]:
    calls = objects(message.get("tool_calls"))
    if isinstance(older := message.get("function_call"), dict) and not calls:
        return [{"id": older.get("name"), "function": older}]
    return [
        call | {"function": {"name": custom.get("name"), "arguments": {"input": custom.get("input")}}}
        if isinstance(custom := call.get("custom"), dict)
        else call
        for call in calls
    ]


def whole(body: Json) -> Json:
    choice = {name: value for name, value in body["choices"][0].items() if name != "delta"}
    if choice.get("finish_reason") in (None, "none"):  # the client has found the reply complete without one
        choice["finish_reason"] = "tool_calls" if dig(choice, "message", "tool_calls") else "stop"
    frame = {"id": "chatcmpl-0", "created": 0}
    return frame | body | {"object": "chat.completion", "choices": [choice | {"index": 0}]}


def events(body: Json) -> Iterator[Json]:
    choice, frame = body["choices"][0], body | {"object": "chat.completion.chunk", "usage": None}
    message = dict(choice["message"])
    calls = objects(message.pop("tool_calls", None))
    text = message.pop("content") if isinstance(message.get("content"), str) else ""
    deltas = [
        {"role": "assistant"} | message,
        *({"content": piece} for piece in text_pieces(text)),
        *({"tool_calls": [call | {"index": index}]} for index, call in enumerate(calls)),
    ]
    for delta in deltas:
        yield frame | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    # The counts go with the finish reason, since a program that did not ask for them expects no empty chunk.
    last: Json = {name: value for name, value in choice.items() if name != "message"} | {"delta": {}}
    yield frame | {"choices": [last], "usage": body.get("usage")}
    yield DONE
