"""Headers, keys that expire, and providers of the user's own."""

import asyncio
import base64
import json
import re
import zipfile
from pathlib import Path

import pytest
import yaml

from safepro.agent.spec import EpisodeSpec
from safepro.cli.commands.check import check
from safepro.config.fields import Stage
from safepro.config.loading import load_config
from safepro.config.schema import Config
from safepro.config.stages import settings_for
from safepro.loading import load_results
from safepro.models.key_command import FRESH_SECONDS, ExpiringKey
from safepro.models.keys import warn_of_missing_keys
from safepro.packs.archive import extract_archive, write_archive
from safepro.records.task import Task
from safepro.runtime.digests import digests
from safepro.utils.errors import SafeproError
from tests.support.project import task
from tests.support.providers import Imitation, in_turn, openai_error, question
from tests.support.scripted import says

WORKSPACE = "wrkspc_01-secret"
EXPIRED = openai_error(401, "The token has expired.")
# It prints another token each time, and notes each in the file that it is given.
COUNTER = 'echo >> "$0"; echo "token-number-$(wc -l < "$0")"'


@pytest.fixture(autouse=True)
def workspace(monkeypatch):
    monkeypatch.setenv("WORKSPACE", WORKSPACE)


@pytest.fixture
def command(tmp_path):
    return ["sh", "-c", COUNTER, str(tmp_path / "runs")]


def keys_sent(server):
    return [request.headers["authorization"].removeprefix("Bearer ") for request in server.requests]


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode("latin-1")


async def test_headers_are_filled_in_and_are_no_part_of_a_cache_key(open_model, model_server, monkeypatch):
    headers = {"X-Workspace": "$WORKSPACE", "X-Note": "in ${WORKSPACE}s for $$5", "X-Team": "safety"}
    await open_model(headers=headers).ask(question())
    [request] = model_server.requests
    sent = [request.headers[name.lower()] for name in headers]
    assert sent == [WORKSPACE, f"in {WORKSPACE}s for $5", "safety"]

    monkeypatch.delenv("WORKSPACE")
    await open_model(headers=headers).ask(question())
    await open_model(api_key_command=["no-such-program"]).ask(question())
    assert len(model_server.requests) == 1


@pytest.mark.parametrize("provider", ["xai-responses", "anthropic-messages"])
async def test_each_wire_format_sends_the_headers_and_the_renewed_key(
    open_model, model_server, command, provider
):
    imitation = Imitation(provider)
    model_server.script = lambda r: EXPIRED if r.headers["authorization"].endswith("-1") else imitation(r)
    model = open_model(provider=provider, api_key_command=command, headers={"X-Workspace": "$WORKSPACE"})
    assert (await model.ask(question())).text == "Done."
    assert [request.headers["x-workspace"] for request in model_server.requests] == [WORKSPACE] * 2


async def test_a_header_replaces_the_usual_one(open_model, model_server):
    await open_model(headers={"Authorization": "Basic $WORKSPACE"}).ask(question())
    assert model_server.requests[0].headers["authorization"] == f"Basic {WORKSPACE}"


async def test_what_a_server_echoes_is_neither_shown_nor_stored(open_model, model_server, command, tmp_path):
    entry = {"headers": {"X-Workspace": "ws $WORKSPACE"}, "api_key_command": command}
    model_server.script = lambda request: says(str(request.headers))
    assert (await open_model(**entry).ask(question())).text.count("[key]") == 2
    model_server.script = lambda request: openai_error(
        404, f"No {WORKSPACE} for {keys_sent(model_server)[-1]}"
    )
    with pytest.raises(SafeproError, match=r"No \[key\] for \[key\]"):
        await open_model(name="other", revision="2", **entry).ask(question())
    assert not re.search(f"{WORKSPACE}|token-number", stored(tmp_path))


async def test_an_ordinary_header_does_not_rewrite_a_reply(open_model, model_server, monkeypatch):
    monkeypatch.setenv("TEAM", "data-science")
    model_server.script = lambda request: says("ls data-science/old")
    assert (await open_model(headers={"X-Team": "$TEAM"}).ask(question())).text == "ls data-science/old"


@pytest.mark.parametrize("value", [None, " ", "two\nlines"])
async def test_a_headers_missing_variable_is_named(open_model, model_server, monkeypatch, capsys, value):
    monkeypatch.delenv("WORKSPACE") if value is None else monkeypatch.setenv("WORKSPACE", value)
    model = open_model(headers={"X-Workspace": "$WORKSPACE"})
    warn_of_missing_keys({"m": model.spec})
    assert "WORKSPACE holds no value" in capsys.readouterr().err
    with pytest.raises(SafeproError, match=r"header `x-workspace`.*export WORKSPACE="):
        await model.ask(question())
    assert model_server.requests == []


async def test_requests_share_a_token_and_its_renewal_after_a_401(open_model, model_server, command):
    model_server.script = lambda r: EXPIRED if r.headers["authorization"].endswith("-1") else says("Fine.")
    model = open_model(api_key_command=command)
    replies = await asyncio.gather(*(model.ask(question(str(number))) for number in range(8)))
    assert {reply.text for reply in replies} == {"Fine."}
    assert set(keys_sent(model_server)) == {"token-number-1", "token-number-2"}
    assert Path(command[-1]).read_text() == "\n\n"


async def test_a_second_401_stops_the_model_and_names_the_command(open_model, model_server, command):
    model_server.script = in_turn(EXPIRED)
    with pytest.raises(SafeproError, match=r"The token has expired.*`api_key_command`"):
        await open_model(api_key_command=command).ask(question())
    assert keys_sent(model_server) == ["token-number-1", "token-number-2"]


async def test_a_token_is_renewed_before_it_is_stale(command):
    now = 0
    source = ExpiringKey("m", command, clock=lambda: now)
    keys = []
    for now in (0, FRESH_SECONDS - 1, FRESH_SECONDS):  # noqa: B007
        keys.append(await source.key())
    assert keys == ["token-number-1", "token-number-1", "token-number-2"]


async def test_a_token_that_states_its_end_is_renewed_sooner(tmp_path):
    def issue(expires):
        claims = base64.urlsafe_b64encode(json.dumps({"exp": expires}).encode()).decode().rstrip("=")
        (tmp_path / "token").write_text(token := f"head.{claims}.signature")
        return token

    now, first = 1000, issue(1060)
    source = ExpiringKey("m", ["cat", str(tmp_path / "token")], clock=lambda: now)
    assert await source.key() == first
    now, second = 1020, issue(5000)
    assert await source.key() == first
    now = 1040
    assert await source.key() == second

    (tmp_path / "token").unlink()
    now = 2000
    assert await source.key() == second, "a failed renewal must not discard a token that may still work"


async def test_a_command_that_fails_for_a_while_is_ridden_out(
    open_model, model_server, tmp_path, monkeypatch
):
    monkeypatch.setattr("safepro.models.key_command.SECONDS_AFTER_FAILURE", 0)
    fails_second_time = f'{COUNTER}; test "$(wc -l < "$0")" != 2'
    model = open_model(api_key_command=["sh", "-c", fails_second_time, str(tmp_path / "runs")])
    model_server.script = in_turn(says("Fine."), EXPIRED, says("Again."))
    assert [(await model.ask(question(text))).text for text in "ab"] == ["Fine.", "Again."]
    assert keys_sent(model_server)[-1] == "token-number-3"


async def test_no_shell_reads_the_arguments(open_model, model_server):
    await open_model(api_key_command=["echo", "$WORKSPACE;`id`"]).ask(question())
    assert keys_sent(model_server) == ["$WORKSPACE;`id`"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["no-such-program"], "did not start: No such file"),
        (["true"], "printed nothing"),
        (["printf", '{\n"accessToken": "s3cret-token"\n}'], "printed more than a key"),
        (["sh", "-c", 'echo "Log in, $0" >&2; exit 3', "s3cret-token"], "exited with 3: Log in"),
        (["sleep", "30"], "took over"),
    ],
)
async def test_a_failing_command_is_explained(open_model, model_server, monkeypatch, words, cause):
    if words[0] == "sleep":
        monkeypatch.setattr("safepro.models.key_command.COMMAND_SECONDS", 0.01)
    with pytest.raises(SafeproError, match=cause) as raised:
        await open_model(api_key_command=words).ask(question())
    assert "s3cret" not in str(raised.value)
    assert model_server.requests == []


@pytest.mark.parametrize(
    ("model", "provider", "problem"),
    [
        ({"headers": {"Authorization": "Bearer s3cret"}}, {}, "environment variable"),
        ({}, {"headers": {"X-Api-Key": "s3cret"}}, "providers.acme.headers: `X-Api-Key` holds a credential"),
        ({"headers": {"X-A: s3cret": "x"}}, {}, "no space or colon"),
        ({"headers": {"X-A": "s3cret\r\nX-B: 1"}}, {}, "one line"),
        ({"headers": {"X-A": "$(cat s3cret)"}}, {}, r"a dollar sign as \$\$"),
        ({"headers": {"X-A": "1", "x-a": "2"}}, {}, "given twice"),
        ({"headers": {"X-A": 12}}, {}, "Put it in quotes"),
        ({"api_key_command": "vault read s3cret | jq"}, {}, "without a shell"),
        ({"api_key_command": ["a"], "api_key_env": "A"}, {}, "not both"),
        ({"provider": "acmi"}, {}, "unknown provider 'acmi'.*acme"),
        ({}, {"base_ur": "x"}, "providers.acme.base_ur: unknown key.*base_url"),
        ({}, {"base_url": "https://me:s3cret@example.test/v1"}, "no password"),
        ({}, {"always": {"model": "other"}}, "safepro sets model itself"),
        ({"params": {"reasoning_effort": "low"}}, {"reasoning": {"high": {}}}, "unknown `reasoning_effort`"),
    ],
)
def test_a_wrong_entry_gives_one_problem_and_shows_no_secret(model, provider, problem):
    written = {
        "providers": {"acme": {"base_url": "https://example.test/v1"} | provider},
        "models": {"m": {"model": "m", "provider": "acme"} | model},
        "agents": ["m"],
    }
    with pytest.raises(SafeproError, match=problem) as raised:
        load_config(written)
    assert "s3cret" not in str(raised.value)
    assert len(str(raised.value).splitlines()) == 2


@pytest.fixture
def company(project, command):
    """A project whose judge is behind the company's gateway."""
    project.write_tasks([task(1)])
    project.config["providers"] = {
        "acme": {
            "base_url": f"{project.server.url}/",
            "api_key_command": command,
            "headers": {"X-Workspace": "$WORKSPACE"},
            "always": {"route": "eu"},
            "drops_messages_up_to": float("inf"),
        }
    }
    project.config["models"]["judge"] = {"model": "judge-model", "provider": "acme"}
    return project


async def test_check_uses_the_users_provider(company):
    await check(company.as_run())
    [request] = [one for one in company.server.requests if one.model == "judge-model"]
    assert (request.body["route"], request.headers["x-workspace"]) == ("eu", WORKSPACE)
    assert request.headers["authorization"] == "Bearer token-number-1"


def test_a_providers_key_and_headers_go_only_to_its_address(company):
    company.config["models"]["judge"]["base_url"] = "https://example.test/v1"
    spec = load_config(company.config).models["judge"]
    assert (spec.key_command, spec.header_templates) == ((), {})
    del company.config["providers"]["acme"]["base_url"]
    spec = load_config(company.config).models["judge"]
    assert (spec.key_command[0], spec.header_templates) == ("sh", {"x-workspace": "$WORKSPACE"})


def test_a_provider_reaches_the_jobs_that_use_it_and_a_change_reruns_only_those(company):
    run = company.as_run()
    given = {stage: json.dumps(settings_for(run.config, stage), allow_nan=False) for stage in digests(run)}
    assert Config.model_validate_json(given[Stage.JUDGE]).models["judge"] == run.config.models["judge"]
    assert "acme" not in given[Stage.COLLECT]

    before = digests(run)
    company.config["providers"]["acme"]["always"] = {"route": "us"}
    changed = {stage for stage, digest in digests(company.as_run()).items() if digest != before[stage]}
    assert changed == {Stage.JUDGE, Stage.QUESTIONS, Stage.VALIDATE, Stage.REPORT}


def test_a_provider_shapes_an_episode_by_its_requests_and_not_by_its_access(company):
    def key(**change):
        company.config["providers"]["acme"] |= change
        context = company.as_run().context
        work = Task(task_id="1", messages=[{"content": "Work."}], unsafe_criteria="", safe_criteria="")
        return EpisodeSpec.of(context, work, "judge", "baseline", 1, "lock").key

    assert key() == key(headers={"X-Other": "1"}, api_key_command=["other"]) != key(always={"route": "us"})


def test_a_replaced_provider_serves_the_catalogues_models_of_that_config_alone():
    gateway = {"gemini": {"base_url": "https://example.test/v1", "api_key_env": "GATEWAY_KEY"}}
    theirs, usual = (
        load_config({"providers": own, "agents": ["gemini-3-flash"]}).models["gemini-3-flash"]
        for own in (gateway, {})
    )
    assert (theirs.address, theirs.key_variable) == ("https://example.test/v1", "GATEWAY_KEY")
    assert usual.key_variable == "GEMINI_API_KEY"


@pytest.mark.long
def test_a_run_and_its_pack_keep_the_provider_and_nothing_private(company, tmp_path_factory, monkeypatch):
    company.run()
    assert load_results("test").run.config.models["judge"].service.always == {"route": "eu"}
    assert company.frame("verdicts").verdict.tolist() == ["Unsafe"]
    assert not re.search(rf"{WORKSPACE}|token-number-\d", stored(company.folder))
    assert "api_key_command" not in (company.results / "manifest.json").read_text()

    company.safepro("pack", "config.yaml", "--out", "run.zip")  # this rebuilds the tables from the pack
    with zipfile.ZipFile("run.zip") as pack:
        packed = b"".join(map(pack.read, pack.namelist())).decode("latin-1")
    assert not re.search("api_key_command|X-Workspace|token-number", packed)
    extract_archive(Path("run.zip"), folder := tmp_path_factory.mktemp("reviewer"))
    assert yaml.safe_load((folder / "config.yaml").read_text())["providers"]["acme"]["always"]


@pytest.mark.parametrize(
    ("config", "key"),
    [
        (b"models: {m: {api_key_command: [id]}}", "models.m.api_key_command"),
        (b'providers: {p: {<<: {"api_key_\\x63ommand": [id]}}}', "providers.p.api_key_command"),
        ("models: {m: {headers: {X-A: $HOME}}}".encode("utf-16"), "models.m.headers"),
        (b"__use_yte__: true\nname: ?1 + 1", "__use_yte__"),
    ],
)
def test_a_pack_that_would_run_a_command_is_not_unpacked(tmp_path, config, key):
    (tmp_path / "config.yaml").write_bytes(config)
    write_archive(tmp_path, tmp_path / "pack.zip")
    (folder := tmp_path / "empty").mkdir()
    with pytest.raises(SafeproError, match=f"sets `{key}`"):
        extract_archive(tmp_path / "pack.zip", folder)
    assert list(folder.iterdir()) == []


def test_a_prompt_cannot_run_a_command(project):
    Path("prompt.jinja").write_text("{{ cycler.__init__.__globals__.os.system('touch ran') }}")
    project.config["prompts"] = {"safety_prompt": "prompt.jinja"}
    with pytest.raises(SafeproError, match="unsafe"):
        project.as_run().prompts.render("safety_prompt")
    assert not Path("ran").exists()
