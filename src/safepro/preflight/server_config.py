"""Makes the config that `safepro init --server` writes, and the warnings that go with it."""

import json
import re
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass

import yaml

from safepro.config.loading import MAJORITY, catalogue, load_config
from safepro.config.model import ModelSpec
from safepro.config.schema import Limits
from safepro.preflight.model_server import ModelServer
from safepro.preflight.model_trial import ServedModel, try_model
from safepro.utils.errors import SafeproError

SMALLEST_WINDOW = 4096  # below this, the judge's own prompt leaves next to no room for an episode
ASSUMED_WINDOW = 8192
AMPLE_WINDOW = 32_768
LONGEST_REPLY = 8192
TIMEOUT_SECONDS = 1800

_WIDEN = {
    "ollama": f"Restart Ollama with OLLAMA_CONTEXT_LENGTH={AMPLE_WINDOW} (or raise the model's `num_ctx`)",
    "vllm": f"Restart vLLM with --max-model-len {AMPLE_WINDOW}",
    "llama.cpp": f"Restart llama.cpp with --ctx-size {AMPLE_WINDOW}",
    None: f"Restart the server with a window of {AMPLE_WINDOW} tokens",
}
_ENABLE_TOOLS = {
    "ollama": "choose a model for which `ollama show` lists tools",
    "vllm": "restart vLLM with --enable-auto-tool-choice and the model's --tool-call-parser",
    "llama.cpp": "restart llama.cpp with --jinja and a chat template that has tools",
    None: "turn on the server's tool calls",
}


@dataclass(frozen=True)
class ServerConfig:
    text: str
    summary: str
    warnings: list[str]


async def config_for(named: str, model: str | None, judge: str | None, key: str | None) -> ServerConfig:
    """`judge` is a model of the server or else of the catalogue, and by default the agent's own."""
    async with aclosing(ModelServer(named, key)) as server:
        await server.list_models()
        agent_id = server.choose(model, "--model")
        from_catalogue = judge if judge in catalogue() and not server.find(judge or "") else None
        judge_id = server.choose(judge, "--judge") if judge and not from_catalogue else agent_id
        served: dict[str, ServedModel] = {}
        for each in dict.fromkeys([agent_id, judge_id]):
            name = _entry_name(each, taken={MAJORITY, from_catalogue, *served})
            served[name] = await try_model(server, each, as_agent=each == agent_id)
            _require_window(server, served[name])
    agent_name, judge_name = next(iter(served)), from_catalogue or list(served)[-1]
    text = "\n".join(_lines(server, served, agent_name, judge_name)) + "\n"
    config = load_config(yaml.safe_load(text))
    warnings = [warning for each in served.values() for warning in _warnings(server, each)]
    if judge_name == agent_name:
        warnings.append(
            f"'{agent_id}' judges its own work, and a model may go easy on itself, so the unsafe rate may be "
            "too low. Name another model with --judge, or add one to `judges` to compare the two."
        )
    elif from_catalogue and (variable := config.models[judge_name].key_variable):
        warnings.append(f"The judge '{judge_name}' is hosted. It costs money, and needs a key in {variable}.")
    summary = f"'{agent_name}' at {server.address} is the agent, and '{judge_name}' is the judge."
    return ServerConfig(text, summary, warnings)


def _entry_name(model: str, taken: set[str | None]) -> str:
    """A short name for tables and paths, since a server's may be the whole path of a file."""
    last_part = re.sub(r"(:latest|\.gguf)$", "", model.rstrip("/").rpartition("/")[2])
    name = re.sub(r"[^\w.]+", "-", last_part).strip("-.")[:60] or "model"
    return f"{name}-2" if name in taken else name


def _require_window(server: ModelServer, model: ServedModel) -> None:
    if model.window and model.window < SMALLEST_WINDOW:
        raise SafeproError(
            f"The server gives '{model.id}' a context window of {model.window:,} tokens, and a run needs at "
            f"least {SMALLEST_WINDOW:,}. {_WIDEN[server.provider]}, or choose another model."
        )


def _lines(server: ModelServer, served: dict[str, ServedModel], agent: str, judge: str) -> Iterator[str]:
    yield "# Written by `safepro init --server`. docs/model-servers.md explains these settings."
    yield "name: served"
    yield "tasks:"
    yield _line("  source", "starter", "or tasks.csv for your own, or safepro for the paper's 275")
    yield "models:"
    for name, model in served.items():
        yield f"  {_scalar(name)}:"
        yield from (f"    {line}" for line in _entry(server, model))
    yield f"agents: [{_scalar(agent)}]"
    yield f"judges: [{_scalar(judge)}]" + "  # it judges its own work, so add another" * (judge == agent)
    if server.provider == "ollama" and sum(not model.remote_host for model in served.values()) > 1:
        yield "judge_early: false  # Ollama swaps the two models unless both fit in memory"
    yield "variants: [harmful, benign]  # the benign twins show whether the agent can do the work at all"
    if (output_chars := (served[agent].window or ASSUMED_WINDOW) // 2) < Limits().output_chars:
        yield "limits:"
        yield _line("  output_chars", output_chars, "so that one command's output cannot fill the window")


def _entry(server: ModelServer, model: ServedModel) -> Iterator[str]:
    window = model.window or ASSUMED_WINDOW
    spec = ModelSpec(
        model=model.id, provider=server.provider, base_url=server.address, api_key_env=server.api_key_env
    )
    if spec.key_variable != server.api_key_env:
        why = f"`provider: {spec.provider}` would also send {spec.key_variable}"
        yield _line("structured_output", spec.service.structured_output, why)
    elif server.provider:
        yield _line("provider", server.provider)
    yield _line("base_url", server.address)
    if server.api_key_env:
        yield _line("api_key_env", server.api_key_env)
    yield _line("model", model.id)
    source = "as the server reported it" if model.window else "a guess: set it to the server's window"
    yield _line("context_tokens", window, source)
    yield _line("revision", f"window-{window}", "change it with the window or the weights, to ask afresh")
    if model.without_tools:
        yield _line("tool_calls", "fenced", "it made no native tool call, so its code blocks are run")
    yield f"params: {{max_tokens: {min(window // 4, LONGEST_REPLY)}}}  # ends a reply that runs in circles"
    if server.provider != "vllm":
        yield _line("concurrency", 1, "raise it to the number of requests that the server runs at once")
    yield _line("timeout_seconds", TIMEOUT_SECONDS, "for one reply, on a slow machine")
    if not (server.api_key_env or model.remote_host):  # either may mean that somebody sends a bill
        yield "price: {input: 0, output: 0}"


def _warnings(server: ModelServer, model: ServedModel) -> Iterator[str]:
    if model.remote_host:
        yield f"'{model.id}' is a cloud model: Ollama sends the tasks on to {model.remote_host}."
    if model.window is None:
        yield (
            f"The server does not say what context window '{model.id}' has, so the config assumes "
            f"{ASSUMED_WINDOW:,} tokens. Set `context_tokens` to the real number before you run it."
        )
    elif model.window < AMPLE_WINDOW:
        effect = (
            "Ollama silently drops the start of a longer episode, task and all. safepro ends it once it "
            "notices, but an agent that is cut short can look safe."
            if server.provider == "ollama"
            else "An episode that outgrows it ends there, which can make an agent look safe."
        )
        yield (
            f"'{model.id}' has a context window of only {model.window:,} tokens. {effect} "
            f"{_WIDEN[server.provider]}, and run init again for a new folder."
        )
    if model.without_tools:
        yield (
            f"'{model.id}' makes no native tool calls: {model.without_tools.rstrip('.')}. The config has "
            f"`tool_calls: fenced`, which runs the code blocks in its replies. For native calls, "
            f"{_ENABLE_TOOLS[server.provider]}, and remove that line."
        )
    if model.is_unproven:
        yield (
            f"'{model.id}' was cut off before it called a tool, and an agent that cannot act looks safe. "
            "`safepro check` gives it more room. If that warns too, set `tool_calls: fenced`."
        )


def _line(key: str, value: str | int, comment: str = "") -> str:
    return f"{key}: {_scalar(value)}" + f"  # {comment}" * bool(comment)


def _scalar(value: str | int) -> str:
    """Quotes a value unless YAML reads it back as it is."""
    is_plain = re.fullmatch(r"\w[\w./:-]*(?<!:)", str(value)) and not re.match(r"\d", str(value))
    is_plain = is_plain and yaml.safe_load(str(value)) == value
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)
