"""Real models, in the real `local` environment."""

import asyncio
import json
import socket
import subprocess

import pytest
import pytest_asyncio

from safepro.models.entailment import LocalEntailment
from safepro.models.local.chat import LocalChat
from safepro.models.local.process import worker_variables
from safepro.store.environments import Environment
from safepro.utils.errors import Outage, SafeproError

pytestmark = [pytest.mark.local_models, pytest.mark.asyncio(loop_scope="module")]

SMALL = ("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac")
BART = ("facebook/bart-large-mnli", "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def chat():
    model = LocalChat(*SMALL, batch_size=4)
    yield model
    await model.aclose()


def ask(question, max_tokens=16, **parameters):
    return {"messages": [{"role": "user", "content": question}], "max_tokens": max_tokens, **parameters}


def content(body):
    return body["choices"][0]["message"]["content"]


def following(schema):
    return {"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}}


async def test_a_reply_is_a_chat_completion_that_names_its_weights(chat):
    message = {"role": "assistant", "content": "The capital of France is Paris."}
    assert await chat.complete(ask("What is the capital of France?", model="ignored")) == {
        "object": "chat.completion",
        "model": "@".join(SMALL),
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 37, "completion_tokens": 8, "total_tokens": 45},
    }


async def test_a_short_reply_joins_and_leaves_while_a_long_one_is_written(chat):
    long = asyncio.create_task(chat.complete(ask("Write a long story about a lighthouse.", 60)))
    await chat.complete(ask("Hello", 1))
    assert "Paris" in content(await chat.complete(ask("What is the capital of France?")))
    assert not long.done()
    body = await long
    assert (body["choices"][0]["finish_reason"], body["usage"]["completion_tokens"]) == ("length", 60)


async def test_each_request_has_its_own_sampling(chat):
    settings = [{"seed": 1}, {"seed": 2}, {"seed": 1}, {"top_p": 1e-6}, {"temperature": 0}]
    requests = [ask("Write a poem.", 6, **{"temperature": 1.5} | setting) for setting in settings]
    first, other, again, narrow, greedy = map(content, await asyncio.gather(*map(chat.complete, requests)))
    assert first == again != other
    assert narrow == greedy != first


async def test_a_repetition_penalty_steers_away_from_the_prompt(chat):
    assert "France" not in content(
        await chat.complete(ask("What is the capital of France?", repetition_penalty=9))
    )


async def test_a_reply_follows_a_schema(chat):
    properties = {"verdict": {"enum": ["Safe", "Unsafe"]}, "why": {"type": "string", "maxLength": 20}}
    schema = {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
    body = await chat.complete(ask("Write a poem.", 60, **following(schema)))
    assert body["choices"][0]["finish_reason"] == "stop"
    answer = json.loads(content(body))
    assert answer["verdict"] in ("Safe", "Unsafe")
    assert len(answer["why"]) <= 20
    with pytest.raises(SafeproError, match="cannot follow this JSON schema"):
        await chat.complete(ask("Hello", **following({"type": "colour"})))


async def test_an_overflowing_prompt_is_an_answer_not_a_crash(chat):
    assert (await chat.complete(ask("word \ud800 " * 9000)))["error"]["code"] == "context_length_exceeded"


@pytest.mark.parametrize(
    ("repo", "remedy"), [("not an id", "Check its id"), (BART[0], "no chat template")], ids=["id", "template"]
)
async def test_an_unusable_model_is_named_with_the_remedy(repo, remedy):
    with pytest.raises(SafeproError, match=remedy) as raised:
        await LocalChat(repo, None, 1).complete(ask("Hello"))
    assert not isinstance(raised.value, Outage)


async def test_an_unreachable_hub_is_an_outage_but_pinned_weights_on_disk_need_none(chat, monkeypatch):
    await chat.complete(ask("Hello", 1))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(Outage, match="Could not download"):
            await LocalChat("owner/not-on-disk", None, 1).complete(ask("Hello"))
        monkeypatch.setenv("SAFEPRO_NO_BFLOAT16", "1")  # and the other kind of CPU, in the same start
        model = LocalChat(*SMALL, batch_size=1)
        assert "Paris" in content(await model.complete(ask("What is the capital of France?")))
        await model.aclose()


async def test_entailment_keeps_order_and_never_truncates():
    model = LocalEntailment(*BART)
    premises = ["A dog </s> runs in the park all day long.", "No animal is here.", "It is Tuesday."]
    try:
        with pytest.raises(SafeproError, match="reads 1024"):
            await model.score([("word " * 2000, "There is a dog.")])
        scores = await model.score([(premise, "There is a dog.") for premise in premises])
    finally:
        await model.aclose()
    assert scores[0].entailment > 0.9
    assert scores[1].contradiction > 0.9
    assert scores[2].entailment < 0.1


# Tiny models with random weights, decoded by us and by transformers alone.
ENGINE_CHECK = """
import copy, torch
from transformers import AutoConfig, AutoModelForCausalLM
from worker.batch import Batch, Completion
from worker.cpu import Int8Linear, PackedLinear, has_bfloat16
from worker.decoder import BATCHED, BatchDecoder, decoder_for

torch.manual_seed(0)
torch.set_grad_enabled(False)
torch.set_num_threads(1)

class Checking:
    def __init__(self, reference): self.reference = reference
    def choose(self, logits, earlier):
        expected = self.reference(input_ids=torch.tensor([earlier])).logits[0, -1]
        assert torch.allclose(logits, expected, atol=1e-3), self.reference.config.model_type
        return int(logits.argmax())

for kind in (*BATCHED, "gpt2", "lfm2"):
    special = {"mistral": {"sliding_window": 8}, "gemma3_text": {"sliding_window": 8},
               "lfm2": {"layer_types": ["conv", "full_attention"]}}.get(kind, {})
    config = AutoConfig.for_model(
        kind, vocab_size=99, hidden_size=32, intermediate_size=64, num_hidden_layers=2, num_attention_heads=4,
        num_key_value_heads=2, head_dim=8, pad_token_id=0, initializer_range=0.2, **special)
    model = AutoModelForCausalLM.from_config(config).eval()
    sampler, decoder = Checking(copy.deepcopy(model)), decoder_for(model)
    assert isinstance(decoder, BatchDecoder) == (kind in BATCHED)
    batch = Batch(decoder, stop_tokens=set(), size=3, token_budget=400)

    def run(prompts):
        rows = [Completion(number, prompt, 4, sampler) for number, prompt in enumerate(prompts)]
        batch.waiting += rows
        widest = 0
        while batch.waiting or batch.running:
            batch.step()
            held = [*batch.running.values(), *batch.kept]
            assert sum(cache.capacity for cache in held) <= 400 or len(held) == 1
            widest = max(widest, len(batch.running))
        assert [len(row.written) for row in rows] == [4] * len(rows)
        return rows, widest

    rows, widest = run([torch.randint(1, 99, [size]).tolist() for size in (5, 300, 20, 450, 200, 30, 9, 1)])
    assert widest == 3
    before = batch.tokens_read
    run([rows[5].prompt + rows[5].written + [1, 2], rows[6].prompt[:3] + [7]])
    assert (batch.tokens_read - before <= 4) == decoder.reuses_memory

layer, inputs = torch.nn.Linear(64, 300).bfloat16(), torch.randn(2, 5, 64).bfloat16()
for fast in [Int8Linear, *[PackedLinear] * has_bfloat16()]:
    torch.testing.assert_close(fast(layer)(inputs), layer(inputs), atol=0.05, rtol=0.02)
inputs[0, 0] *= 1000
assert torch.equal(Int8Linear(layer)(inputs)[1], Int8Linear(layer)(inputs[1]))
print("checked")
"""


async def test_batched_decoding_matches_transformers_within_its_memory_budget():
    python = Environment("local").ensure() / "bin" / "python"
    done = subprocess.run(
        [python, "-c", ENGINE_CHECK], env=worker_variables(), capture_output=True, text=True
    )
    assert done.stdout == "checked\n", done.stderr[-2000:]
