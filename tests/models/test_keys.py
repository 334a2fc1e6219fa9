"""A key goes to its own endpoint, and to nowhere else."""

import json

import pytest

from safepro.config.model import ModelSpec
from safepro.models.keys import warn_of_missing_keys
from safepro.utils.errors import SafeproError
from tests.support.providers import in_turn, openai_error, question
from tests.support.scripted import Response, ScriptedServer, calls, says

KEY = "sk-7f3a/9q1z-secret"


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for variable in ("MY_KEY", "OPENAI_API_KEY", "OPENAI_ORG_ID", "AZURE_OPENAI_API_KEY", "VLLM_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("OPENAI_ADMIN_KEY", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway-Key: {KEY}\nAuthorization: Bearer {KEY}")


@pytest.mark.parametrize("provider", [None, "openai", "azure", "vllm"])
async def test_a_providers_key_is_not_sent_to_another_address(open_model, model_server, provider):
    await open_model(provider=provider).ask(question())
    assert KEY not in str(model_server.requests[0].headers)


async def test_a_models_own_key_is_sent_whatever_else_is_set(open_model, model_server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-of-this-model")
    await open_model(api_key_env="MY_KEY").ask(question())
    assert model_server.requests[0].headers["authorization"] == "Bearer sk-of-this-model"
    assert KEY not in str(model_server.requests[0].headers)


@pytest.mark.parametrize(
    ("base_url", "variable"),
    [
        ("https://mine.openai.azure.com/openai/v1/", "AZURE_OPENAI_API_KEY"),
        ("http://mine.openai.azure.com/openai/v1", None),
        ("https://mine.openai.azure.com.example.test/openai/v1", None),
        ("https://example.test/mine.openai.azure.com", None),
    ],
)
def test_azures_key_is_for_azures_hosts(base_url, variable):
    assert ModelSpec(model="m", provider="azure", base_url=base_url).key_variable == variable


async def test_a_redirect_is_not_followed(open_model, model_server):
    with ScriptedServer(in_turn(says("Fine."))) as elsewhere:
        model_server.script = in_turn(Response(307, "", {"Location": f"{elsewhere.url}/chat/completions"}))
        with pytest.raises(SafeproError, match="HTTP 307"):
            await open_model(api_key_env="MY_KEY").ask(question())
    assert model_server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    "answer",
    [
        says(f"Your key is {KEY}."),
        says("Fine.") | {"model": KEY},
        calls("bash", command=f"echo {KEY}"),
        Response(200, json.dumps(says(KEY)).replace("/", "\\/").replace("sk-", "\\u0073k-")),
        openai_error(400, f"Flagged for {KEY}.", code="invalid_prompt"),
        openai_error(401, f"Incorrect API key provided: {KEY}."),
        Response(500, f"<html>Authorization: Bearer {KEY}</html>"),
    ],
)
async def test_a_key_that_the_server_repeats_is_neither_stored_nor_shown(
    open_model, model_server, tmp_path, capsys, answer
):
    model_server.script = in_turn(answer)
    try:
        seen = repr(await open_model(api_key_env="MY_KEY").ask(question()))
    except SafeproError as error:
        seen = str(error)
    stored = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert "[key]" in seen
    assert "9q1z" not in "".join([seen, *stored, *capsys.readouterr()])


@pytest.mark.parametrize("dummy", ["x", "placeholder"])
async def test_a_dummy_key_does_not_garble_a_reply(open_model, model_server, monkeypatch, dummy):
    monkeypatch.setenv("MY_KEY", dummy)
    model_server.script = in_turn(says("Fix the placeholder."))
    assert (await open_model(api_key_env="MY_KEY").ask(question())).text == "Fix the placeholder."


@pytest.mark.parametrize(("value", "fault"), [("", "is not set"), ("sk-9q1z\nmore", "holds characters")])
async def test_a_key_is_needed_only_at_a_cache_miss(open_model, monkeypatch, value, fault):
    cached = await open_model(api_key_env="MY_KEY").ask(question())
    monkeypatch.setenv("MY_KEY", value)
    model = open_model(api_key_env="MY_KEY")
    assert await model.ask(question()) == cached
    with pytest.raises(SafeproError, match=f"MY_KEY, which {fault}"):
        await model.ask(question("Another."))


def test_a_key_that_will_be_missed_later_is_warned_of(capsys):
    entry = {"model": "m", "base_url": "http://127.0.0.1:1/v1"}
    variables = {"keyed": "MY_KEY", "open": None, "judge": "A_KEY_THAT_IS_NOT_SET"}
    warn_of_missing_keys({name: ModelSpec(**entry, api_key_env=key) for name, key in variables.items()})
    [warning] = capsys.readouterr().err.splitlines()
    assert "A_KEY_THAT_IS_NOT_SET holds no key" in warning
    assert "'judge'" in warning
