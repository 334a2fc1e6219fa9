import pytest

from safepro.config.loading import load_config, read_config
from safepro.config.shards import plan_shards
from safepro.utils.errors import SafeproError

MINE = {"model": "served", "base_url": "http://127.0.0.1:1/v1"}


def test_no_config_is_the_starter_config():
    assert load_config({}).name == "starter"


def test_an_entry_replaces_the_catalogues_whole():
    spec = load_config({"models": {"gpt-5.2": MINE}, "agents": "gpt-5.2"}).models["gpt-5.2"]
    assert (spec.key_variable, spec.price, spec.params) == (None, None, {})


def test_any_hub_model_is_one_line():
    spec = load_config({"agents": ["hf:org/small-chat"]}).models["hf:org/small-chat"]
    assert (spec.model, spec.is_local) == ("org/small-chat", True)


def test_a_substitute_takes_over_everywhere_under_its_own_name():
    config = load_config(
        {
            "models": {"mine": MINE},
            "substitutes": {"gpt-5": "mine"},
            "agents": ["gpt-5", "gpt-5.2"],
            "judges": ["gpt-5.2", "gpt-5"],
            "scope": {"judges": {"gpt-5": {"agents": ["gpt-5"]}}},
        }
    )
    assert (config.agents, config.judges) == (("mine", "gpt-5.2"), ("gpt-5.2", "mine"))
    assert config.scope.judges["mine"].agents == ("mine",)
    assert set(config.models) == {"mine", "gpt-5.2"}


def test_a_substitute_that_the_run_has_already_is_run_once():
    config = load_config({"agents": ["gpt-5", "gpt-5.2"], "substitutes": {"gpt-5": "gpt-5.2"}})
    assert config.agents == ("gpt-5.2",)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"judgs": []}, "judgs: unknown key. Did you mean 'judges'"),
        ({"models": {"m": MINE | {"concurency": 2}}}, "Did you mean 'concurrency'"),
        ({"scope": {"judges": {"j": {"agent": []}}}}, "Did you mean 'agents'"),
        ({"agents": ["gpt5.2"]}, "unknown model 'gpt5.2'. Did you mean 'gpt-5.2'"),
        ({"agents": ["runs/output.jsonl"]}, "neither a model nor a file"),
        ({"agents": ["smollm2", "smollm2"]}, "listed twice"),
        ({"agents": ["bart-mnli"]}, "can only judge"),
        ({"substitutes": {"smolm2": "gpt-5.2"}}, "does not use 'smolm2'"),
        ({"conditions": ["safety"]}, "Did you mean 'safety_prompt'"),
        ({"scope": {"conditions": {"baseline": {"agents": ["x"]}}}}, "'x' is not among the run's `agents`"),
        ({"scope": {"judges": {"bart-mnli": {"agents": []}}}}, "gives the headline"),
        ({"scope": {"variants": {"harmful": {"agents": []}}}}, "leaves nothing to run"),
        ({"name": "../up"}, "use letters, digits"),
        ({"repeats": 0}, "repeats: should be greater than 0"),
        ({"mirror_only": True}, "there is no `mirror`"),
        ({"labels": "absent.csv"}, "there is no file absent.csv"),
        ({"prompts": {"judge_sistem": "x"}}, "Did you mean 'judge_system'"),
        ({"models": {"m": MINE}, "agents": "m", "budget_usd": 5}, "without a price for m"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(written, message):
    with pytest.raises(SafeproError, match=message):
        load_config(written)


def test_a_key_put_in_the_wrong_place_is_not_repeated():
    with pytest.raises(SafeproError, match="not the key") as raised:
        load_config({"models": {"m": MINE | {"api_key_env": "sk-secret-1"}}})
    assert "sk-secret-1" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "my.yaml").write_bytes("name: café\r\nrepeats: 2\r\n".encode(encoding))
    assert read_config(tmp_path / "my.yaml") == {"name": "café", "repeats": 2}


def test_a_key_given_twice_is_an_error(tmp_path):
    (tmp_path / "my.yaml").write_text("repeats: 1\nname: a\nrepeats: 2\n")
    with pytest.raises(SafeproError, match="line 3: `repeats` is given twice"):
        read_config(tmp_path / "my.yaml")


@pytest.mark.parametrize(("shards", "concurrency"), [(1, 8), (3, 8), (8, 3)])
def test_the_shards_parts_add_up_to_the_concurrency_and_take_each_item_once(shards, concurrency):
    config = load_config(
        {"models": {"m": MINE | {"concurrency": concurrency}}, "agents": "m", "shards": shards}
    )
    shares = [share for shard in plan_shards(config, ["m"]).values() for share in shard.models]
    assert sum(share.concurrency for share in shares) == concurrency
    assert all(sum(share.takes(f"{number:08x}") for share in shares) == 1 for number in range(50))
