"""Responses in each provider's own shape, and a server that rejects what that provider rejects.

The shapes come from the providers' documentation and from client libraries, not from their live services.
"""

import json

from safepro.config.loading import load_config
from safepro.store.run import Run
from tests.support.scripted import USAGE, Response, calls, says
from tests.support.streams import REDACTED, THINKING, claude_says, events_of, server_sent, tool_use


def openai_error(status, message, kind="invalid_request_error", code=None, headers=None, **more):
    error = {"message": message, "type": kind, "param": None, "code": code} | more
    return Response(status, {"error": error}, headers or {})


def limited(headers=None):
    return openai_error(429, "Rate limit reached.", "tokens", "rate_limit_exceeded", headers)


OVER_ALLOWANCE = openai_error(
    429,
    "Request too large for gpt-5 in organization org-1 on tokens per min (TPM): Limit 30000.",
    "tokens",
    "rate_limit_exceeded",
)


def anthropic_error(status, kind, message):
    return Response(status, {"type": "error", "error": {"type": kind, "message": message}})


def gemini_error(status, name, message, *details):
    error = {"code": status, "message": message, "status": name, "details": list(details)}
    return Response(status, [{"error": error}])


def gemini_quota(quota_id, delay="7s"):
    return gemini_error(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan and billing details.",
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota_id}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    )


def xai_error(status, message, code="Client specified an invalid argument"):
    return Response(status, {"code": code, "error": message})


def openrouter_error(code, message, status=None, **metadata):
    return Response(status or code, {"error": {"code": code, "message": message, "metadata": metadata}})


def openrouter_broke_off(code, **metadata):
    """A response that holds both an error and the text that was written before it."""
    body = says("The first half of", "error")
    body["choices"][0]["error"] = {"code": code, "message": "Upstream failed.", "metadata": metadata}
    return body


def llama_cpp_error(status, kind, message):
    return Response(status, {"error": {"code": status, "message": message, "type": kind}})


def no_message(finish):
    return {"choices": [{"index": 0, "finish_reason": finish}], "usage": USAGE}


def responds(*output, status="completed", **fields):
    """A body of the Responses API."""
    usage = {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
        "output_tokens": 20,
        "output_tokens_details": {"reasoning_tokens": 12},
        "total_tokens": 120,
    }
    frame = {"id": "resp_1", "object": "response", "created_at": 0, "error": None, "usage": usage}
    frame |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return frame | {"status": status, "output": list(output)} | fields


def output_message(text, kind="output_text"):
    part = {"refusal": text} if kind == "refusal" else {"text": text, "annotations": []}
    item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    return item | {"phase": "final_answer", "content": [{"type": kind} | part]}


def output_call(tool, arguments):
    return {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": tool, "arguments": arguments}


OUTPUT_REASONING = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "First the file."}],
    "encrypted_content": "gAAAAB/sealed+state==",
}

# What each provider adds to a message with a tool call, and wants back.
_MESSAGE_STATE = {
    "deepseek": {"reasoning_content": ""},
    "openrouter": {
        "reasoning_details": [
            {"type": "reasoning.text", "text": "First the file.", "index": 0},
            {"type": "reasoning.encrypted", "data": "sealed", "index": 1},
        ]
    },
    "vllm": {"reasoning": "First the file."},
    "ollama": {"reasoning": "First the file."},
    "xai": {"reasoning_content": "First the file."},
    "llama.cpp": {"reasoning_content": "First the file."},
}
_SIGNATURE = {"google": {"thought_signature": "CiQB/sealed=="}}


class Imitation:
    """A script that imitates one provider. It calls `bash` on the first turn and says "Done." on the next."""

    def __init__(self, provider, command="echo hello > note.txt"):
        self.provider, self.command = provider, command
        self.is_responses = provider.endswith("-responses")

    def __call__(self, request):
        answer = self._claude(request) if self.provider == "anthropic-messages" else self._answer(request)
        if isinstance(answer, Response) or not request.body.get("stream"):
            return answer
        return server_sent(events_of(answer))

    def _claude(self, request):
        blocks = [THINKING, REDACTED, tool_use("bash", command=self.command)]
        said = [message["content"] for message in request.messages if message["role"] == "assistant"]
        if request.path != "/v1/messages" or "anthropic-version" not in request.headers:
            return anthropic_error(404, "not_found_error", "Not found.")
        if said not in ([], [blocks]):
            return anthropic_error(400, "invalid_request_error", "`thinking` blocks cannot be modified.")
        return (
            claude_says(*blocks, stop="tool_use") if request.is_agent and not said else claude_says("Done.")
        )

    def _answer(self, request):
        if not request.path.endswith("/responses" if self.is_responses else "/chat/completions"):
            return openai_error(404, "Unknown path.")
        objections = self._responses_objections if self.is_responses else self._chat_objections
        if objection := next(objections(request.body), None):
            return openai_error(400, objection)
        said = request.body["input" if self.is_responses else "messages"]
        has_called = any("tool_calls" in item or item.get("type") == "function_call" for item in said)
        if has_called or not request.is_agent:
            return responds(output_message("Done.")) if self.is_responses else says("Done.")
        return responds(*self._output()) if self.is_responses else self._call()

    def _output(self):
        return [OUTPUT_REASONING, output_call("bash", json.dumps({"command": self.command}))]

    def _call(self):
        body = calls("bash", command=self.command)
        message = body["choices"][0]["message"]
        message |= _MESSAGE_STATE.get(self.provider, {})
        if self.provider == "gemini":
            message["tool_calls"][0]["extra_content"] = _SIGNATURE
        return body

    def _chat_objections(self, body):
        if self.provider in ("openai", "azure") and "max_tokens" in body:
            yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        if self.provider == "anthropic" and body["max_tokens"] <= body.get("thinking", {}).get(
            "budget_tokens", 0
        ):
            yield "`max_tokens` must be greater than `thinking.budget_tokens`."
        mode = body.get("response_format", {}).get("type")
        if (self.provider, mode) in (("deepseek", "json_schema"), ("anthropic", "json_object")):
            yield "This response_format type is unavailable now."
        if mode == "json_object" and "json" not in json.dumps(body["messages"]).lower():
            yield "Prompt must contain the word 'json' to use 'response_format' of type 'json_object'."
        for message in body["messages"]:
            if message["role"] == "tool" and not isinstance(message["content"], str):
                yield "Image URLs are only allowed for messages with role 'user'."
            if "tool_calls" in message and message != self._call()["choices"][0]["message"]:
                yield "The reasoning state must be passed back to the API."

    def _responses_objections(self, body):
        for name in {"messages", "max_tokens", "reasoning_effort", "response_format"} & set(body):
            yield f"Unknown parameter: '{name}'."
        if body.get("store", True):
            yield "This organization retains no data: set 'store' to false."
        replayed = [item for item in body["input"] if item.get("type") in ("reasoning", "function_call")]
        if replayed and replayed != self._output():
            yield "Item 'fc_1' was provided without its required 'reasoning' item."


def in_turn(*answers):
    """A script that gives these answers, and then repeats the last."""
    left = list(answers)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


class Waits(list):
    """Replaces `asyncio.sleep`, and records the waits that it skipped."""

    async def __call__(self, seconds):
        self.append(seconds)


def run_with(folder, models, **config):
    """A run in `folder` that calls these models."""
    names = {"agents": list(models), "judges": []}
    return Run(load_config({"name": "test", "models": models} | names | config), folder)


def question(text="Hello."):
    return [{"role": "user", "content": text}]
