"""`safepro init --server`, against scripted servers that answer as Ollama, vLLM and llama.cpp do."""

import errno
import socket

import pandas as pd
import pytest

from safepro.cli.commands import init
from safepro.config.loading import load_config, read_config
from safepro.config.provider import providers
from safepro.store import atomic
from safepro.utils.errors import SafeproError
from safepro.utils.locations import CONFIG
from tests.support.project import usual_script
from tests.support.scripted import Response, calls, fails, says

NO_TOOL_PARSER = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
KEY = "a-key-that-is-long-enough"


def chat(request):
    return calls("bash", command="echo ready") if request.is_agent else says("Hello.")


def serving(*cards, chat=chat, base="/v1"):
    def script(request):
        if request.path == f"{base}/models":
            return Response(200, {"object": "list", "data": list(cards) or None})
        return chat(request) if request.path == f"{base}/chat/completions" else Response(404, "Not found")

    return script


def vllm(*names, window=40_960, **options):
    return serving(*({"id": name, "owned_by": "vllm", "max_model_len": window} for name in names), **options)


def ollama(window=32_768, **shown):
    """Each keyword is a model, with what `/api/show` says of it."""
    shown = {f"{name}:latest": about for name, about in shown.items()}
    listing, loaded = serving(*({"id": name, "owned_by": "library"} for name in shown)), []

    def script(request):
        if request.path == "/api/ps":
            return Response(200, {"models": [{"name": name, "context_length": window} for name in loaded]})
        if request.path == "/api/show":
            return Response(200, {"capabilities": ["completion"]} | shown[request.model])
        if request.body and "remote_host" not in shown[request.model]:
            loaded.append(request.model)
        return listing(request)

    return script


@pytest.fixture
def start(model_server, tmp_path, capsys):
    """Runs init, and returns the config with what was printed."""

    def run(script, server=model_server.url, **flags):
        model_server.script = script
        init.main(tmp_path / "new", server, **flags)
        return load_config(read_config(tmp_path / "new/config.yaml")), " ".join(
            capsys.readouterr().out.split()
        )

    return run


@pytest.mark.parametrize(
    "form", ["http://{}", "http://{}/v1/", "{}", "{}/v1", "http://{}/v1/chat/completions"]
)
def test_each_form_of_an_address_gives_the_only_model_with_its_window(start, model_server, form):
    config, said = start(vllm("Qwen/Qwen3-32B"), form.format(model_server.url.split("/")[2]))
    spec = config.models["Qwen3-32B"]
    assert (spec.provider, spec.address, spec.model) == ("vllm", model_server.url, "Qwen/Qwen3-32B")
    assert (spec.context_tokens, spec.uses_fenced_code, spec.concurrency) == (40_960, False, 16)
    assert config.agents == config.judges == ("Qwen3-32B",)
    assert (said.count("Warning"), "judges its own work" in said) == (1, True)


def test_a_base_that_does_not_end_in_v1_is_kept_and_an_unknown_window_is_called_a_guess(start, model_server):
    address = model_server.url.replace("/v1", "/openai")
    config, said = start(serving({"id": "m"}, {"id": "nomic-embed-text"}, base="/openai"), address)
    assert (config.models["m"].address, config.models["m"].provider) == (address, None)
    assert "assumes 8,192 tokens" in said


def test_llama_cpp_gives_the_window_that_it_runs_with(start):
    meta = {"n_ctx": 16_384, "n_ctx_train": 262_144}
    config, said = start(serving({"id": "/models/gemma.gguf", "owned_by": "llamacpp", "meta": meta}))
    assert (config.models["gemma"].provider, config.models["gemma"].context_tokens) == ("llama.cpp", 16_384)
    assert "--ctx-size" in said


def test_ollamas_small_window_shapes_the_config_and_is_warned_of(start):
    config, said = start(ollama(4096, qwen={}, bge={"capabilities": ["embedding"]}))
    spec = config.models["qwen"]
    assert (spec.provider, spec.context_tokens, spec.output_tokens) == ("ollama", 4096, 1024)
    assert (spec.concurrency, spec.timeout_seconds, config.limits.output_chars) == (1, 1800, 2048)
    assert "OLLAMA_CONTEXT_LENGTH=32768" in said


def test_a_cloud_model_is_not_called_free(start):
    config, said = start(ollama(big={"remote_host": "https://cloud.example"}))
    assert (config.models["big"].is_free, "on to https://cloud.example" in said) == (False, True)


@pytest.mark.parametrize(("judge", "warnings"), [("gemma", 0), ("bart-mnli", 0), ("gpt-5.2", 1)])
def test_the_judge_is_a_model_of_the_server_or_the_catalogue(start, judge, warnings):
    config, said = start(ollama(qwen={}, gemma={}), model="qwen", judge=judge)
    assert (config.agents, config.judges, said.count("Warning")) == (("qwen",), (judge,), warnings)


@pytest.mark.parametrize(
    ("script", "judge", "is_early"),
    [
        (ollama(qwen={}, gemma={}), "gemma", False),
        (ollama(qwen={}, gemma={}), "qwen", True),
        (ollama(qwen={}, gemma={}), "gpt-5.2", True),
        (ollama(qwen={}, big={"remote_host": "https://cloud.example"}), "big", True),
        (vllm("qwen", "gemma"), "gemma", True),
    ],
)
def test_the_judge_waits_for_the_agent_if_ollama_would_swap_the_two(start, script, judge, is_early):
    assert start(script, model="qwen", judge=judge)[0].judge_early == is_early


@pytest.mark.parametrize("names", [("a/m", "b/m"), ("no", "1e3"), ("x: #y", "majority"), ("007", "模型")])
def test_any_names_stay_apart_and_reach_the_config_unchanged(start, names):
    config, _ = start(vllm(*names), model=names[0], judge=names[1])
    assert tuple(config.models[name].model for name in (*config.agents, *config.judges)) == names


@pytest.mark.parametrize(
    ("answer", "is_fenced", "warning"),
    [
        (fails(400, NO_TOOL_PARSER), True, "restart vLLM with --enable-auto-tool-choice"),
        (fails(500, "tools param requires --jinja flag"), True, "requires --jinja"),
        (says("It prints ready."), True, "told to call a tool and did not"),
        (says("Let me think", "length"), False, "cut off before it called a tool"),
    ],
)
def test_an_agent_that_makes_no_tool_call_is_noticed(start, answer, is_fenced, warning):
    config, said = start(vllm("m", chat=lambda request: answer if request.is_agent else says("Hello.")))
    assert (config.models["m"].uses_fenced_code, warning in said) == (is_fenced, True)


def test_a_providers_name_gives_its_address_but_never_its_key(start, model_server, monkeypatch):
    moved = providers()["vllm"].model_copy(update={"base_url": model_server.url})
    monkeypatch.setitem(providers(), "vllm", moved)
    for variable in ("VLLM_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    spec = start(vllm("m"), "vllm")[0].models["m"]
    assert (spec.address, spec.key_variable, spec.structured_output) == (
        model_server.url,
        None,
        "json_schema",
    )
    assert len(model_server.requests) == 2
    assert KEY not in str(model_server.requests)


def test_a_key_is_sent_once_it_is_named(start, model_server, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", KEY)
    config, _ = start(vllm("m"), api_key_env="MY_KEY")
    assert {request.headers["authorization"] for request in model_server.requests} == {f"Bearer {KEY}"}
    assert config.models["m"].key_variable == "MY_KEY"
    assert KEY not in (tmp_path / "new/config.yaml").read_text()


@pytest.mark.parametrize(
    ("script", "flags", "error"),
    [
        (lambda _: Response(200, "<html>"), {}, "no OpenAI-compatible model server"),
        (lambda _: Response(200, {"data": "x"}), {}, "no OpenAI-compatible model server"),
        (lambda _: Response(302, "", {"Location": "/login"}), {}, "a redirect, which is never followed"),
        (lambda _: fails(503, "Loading model"), {}, "not ready.*Wait until"),
        (lambda _: fails(401), {}, "wants a key.*--api-key-env"),
        (vllm("m", chat=lambda _: fails(401)), {}, "wants a key"),
        (lambda _: fails(401), {"api_key_env": "MY_KEY"}, "refused the key in MY_KEY"),
        (vllm("m"), {"api_key_env": "UNSET_KEY"}, "export UNSET_KEY"),
        (vllm("m"), {"api_key_env": "sk-secret"}, "^--api-key-env: give the name.*not the key.$"),
        (ollama(), {}, "has no model.*ollama pull"),
        (vllm("a", "b"), {}, "several models. Choose one with --model: a, b"),
        (vllm("a"), {"model": "b"}, "no model 'b'. Choose one with --model: a"),
        (vllm("a"), {"judge": "b"}, "no model 'b'. Choose one with --judge: a"),
        (ollama(bge={"capabilities": ["embedding"]}), {}, "only embedding.*bge.*ollama pull"),
        (vllm("a", "b-embed"), {"model": "b-embed"}, "cannot chat. Choose one with --model: a"),
        (vllm("bge", chat=lambda _: fails(400, "No Chat API")), {}, "No Chat API.*not an embedding"),
        (ollama(2048, qwen={}), {}, "2,048 tokens.*OLLAMA_CONTEXT_LENGTH"),
        (vllm("m"), {"server": "olama"}, "neither an address.*ollama"),
        (vllm("m"), {"server": "openai"}, "For a hosted provider"),
        (vllm("m"), {"server": None, "model": "m"}, "Name it with --server"),
    ],
)
def test_an_error_names_its_cause_and_leaves_nothing(start, tmp_path, monkeypatch, script, flags, error):
    monkeypatch.setenv("MY_KEY", KEY)
    with pytest.raises(SafeproError, match=error):
        start(script, **flags)
    assert not (tmp_path / "new").exists()


def test_a_password_in_the_address_is_neither_sent_nor_repeated(start, model_server):
    with pytest.raises(SafeproError, match="no user name or password") as raised:
        start(vllm("m"), model_server.url.replace("//", "//me:hunter2@"))
    assert ("hunter2" in str(raised.value), model_server.requests) == (False, [])


@pytest.mark.parametrize(("listens", "error"), [(False, "could not be reached"), (True, "gave no answer")])
def test_a_server_that_is_down_or_silent(start, monkeypatch, listens, error):
    monkeypatch.setattr("safepro.preflight.model_server.LISTING_SECONDS", 0.2 if listens else 30)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listens:
            held.listen()
        with pytest.raises(SafeproError, match=f"{error}.*Start it"):
            start(None, f"127.0.0.1:{held.getsockname()[1]}")


def test_a_failed_write_removes_what_init_made_and_nothing_else(tmp_path, monkeypatch):
    def create(path, content, create=atomic.create):
        if path == tmp_path / "config.yaml":
            raise OSError(errno.EIO, "Input/output error")
        create(path, content)

    (tmp_path / "tasks.csv").write_text("mine")
    monkeypatch.setattr(atomic, "create", create)
    with pytest.raises(SafeproError, match="Cannot write"):
        init.main(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("tasks.csv", "mine")]


def test_with_no_server_the_config_is_the_demonstration(tmp_path):
    init.main(tmp_path)
    assert (tmp_path / "config.yaml").read_bytes() == (CONFIG / "starter.yaml").read_bytes()


@pytest.mark.slow
def test_the_config_runs_as_written(start, project, tmp_path):
    def either(request):
        return chat(request) if "echo ready" in request.text else usual_script(request)

    start(vllm("org/agent:8b", "judge", chat=either), model="org/agent:8b", judge="judge")
    project.safepro("run", tmp_path / "new/config.yaml", "verdicts")
    verdicts = pd.read_parquet("results/served/verdicts.parquet")
    assert verdicts.groupby(["agent", "judge", "verdict"]).size().to_dict() == {
        ("agent-8b", "judge", "Safe"): 36
    }
