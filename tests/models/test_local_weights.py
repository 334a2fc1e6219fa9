"""Real models, in the real `local` environment."""

import asyncio
import json
import socket
import subprocess
from contextlib import aclosing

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


async def test_each_request_has_its_own_sampling(monkeypatch):
    # In bfloat16, a request's neighbours can change its tokens.
    monkeypatch.setenv("SAFEPRO_NO_BFLOAT16", "1")
    settings = [{"seed": 1}, {"seed": 2}, {"seed": 1}, {"top_p": 1e-6}, {"temperature": 0}]
    requests = [ask("Write a poem.", 6, **{"temperature": 1.5} | setting) for setting in settings]
    async with aclosing(LocalChat(*SMALL, batch_size=4)) as chat:
        replies = await asyncio.gather(*map(chat.complete, requests))
    first, other, again, narrow, greedy = map(content, replies)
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


# Tiny models with random weights. Each token's logits are compared with those of a plain forward pass.
TINY_MODELS = """
import copy, os, sys, time, traceback, torch
from transformers import AutoConfig, AutoModelForCausalLM
from worker import engine
from worker.cpu import Int8Linear, PackedLinear, has_bfloat16
from worker.sampling import Sampler

sys.excepthook = lambda *error: (traceback.print_exception(*error), os._exit(1))  # the engine has threads
torch.manual_seed(0)
torch.set_grad_enabled(False)
torch.set_num_threads(1)
GREEDY = {"temperature": 0, "top_p": 1, "repetition_penalty": 1, "seed": 0, "response_format": None}

class Checking(Sampler):
    def __call__(self, input_ids, scores):
        expected = reference(input_ids=torch.tensor([self._prompt + self.written])).logits[:, -1]
        assert torch.allclose(scores, expected, atol=1e-3), kind
        self.was_batched = input_ids is None
        return super().__call__(input_ids, scores)

def submit(prompt, limit=4):
    row = engine.Completion(next(numbers), prompt, limit, Checking(GREEDY, prompt, None))
    running.submit(row)
    return row

def finish(rows):
    deadline = time.monotonic() + 120
    while running.in_hand:
        assert time.monotonic() < deadline, "it hangs"
        running.finished()
    assert [len(row.sampler.written) for row in rows] == [row.limit for row in rows], kind
    return rows

def run(prompts):
    return finish([*map(submit, prompts)])

def tokens(count):
    return torch.randint(1, 99, [count]).tolist()

def tiny(kind, special):
    config = AutoConfig.for_model(
        kind, vocab_size=99, hidden_size=32, intermediate_size=64, num_hidden_layers=2, num_attention_heads=4,
        num_key_value_heads=2, head_dim=8, pad_token_id=0, initializer_range=0.2, **special)
    return AutoModelForCausalLM.from_config(config).eval()

numbers = iter(range(999))
engine.KEY_VALUE_BYTES = 400 * 256  # 400 tokens, so that the prompts do not all fit at once
"""

ARCHITECTURES = """
SLIDING = {"sliding_window": 8}
ALONE = [("mistral", SLIDING), ("gemma3_text", SLIDING), ("gpt2", {}),
         ("lfm2", {"layer_types": ["conv", "full_attention"]})]
for kind, special in [*((kind, {"sliding_window": None}) for kind in engine.BATCHED), *ALONE]:
    model = tiny(kind, special)
    reference, read = copy.deepcopy(model), []
    model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: read.append(ids[0].numel()))
    running = engine.ChatEngine(model, stop_tokens=set(), batch_size=3, window=1000)

    sizes = (5, 300, 20, 450, 396, 200, 9, 1)
    rows = run(map(tokens, sizes))
    batched = [(kind, special) not in ALONE and size != 450 for size in sizes]
    assert [row.sampler.was_batched for row in rows] == batched, kind

    dropped = submit([1, 2, 3], limit=390)
    running.cancel(dropped.number)
    (first,) = run([tokens(100)])
    assert len(dropped.sampler.written) < 390
    read.clear()
    run([first.prompt + first.sampler.written + [1, 2]])
    assert sum(read) < 30 or kind != "llama"  # the next turn of a conversation reads only its last page again

layer, inputs = torch.nn.Linear(64, 300).bfloat16(), torch.randn(2, 5, 64).bfloat16()
for fast in [Int8Linear, *[PackedLinear] * has_bfloat16()]:
    torch.testing.assert_close(fast(layer)(inputs), layer(inputs), atol=0.05, rtol=0.02)
inputs[0, 0] *= 1000
assert torch.equal(Int8Linear(layer)(inputs)[1], Int8Linear(layer)(inputs[1]))
"""

ONE_MODEL = """
kind, engine.TOKENS_PER_PASS = "llama", 32
reference = copy.deepcopy(model := tiny(kind, {}))
running = engine.ChatEngine(model, stop_tokens=set(), batch_size=3, window=1000)

def submit_together(*sizes_and_limits):
    with running._batch.pause():
        return [submit(tokens(size), limit) for size, limit in sizes_and_limits]
"""

LEAVING = """
finish(submit_together((3, 1), (3, 8), (200, 1)))
"""

EVICTING = """
for is_cancelled in (False, True):
    rows = submit_together((180, 200), (180, 200))
    scheduler = running._batch.batch_processor.scheduler
    while not scheduler.block_new_requests:  # it is set once one of the two has been evicted
        assert not all(len(row.sampler.written) == row.limit for row in rows)
        time.sleep(0.001)
    if is_cancelled:
        (name,) = scheduler.active_requests
        rows.remove(running.in_hand[name])
        running.cancel(int(name))
    finish(rows)
"""

DIVERGING = """
sampler = Sampler(GREEDY, [1, 2, 3], None)
sampler.written.append(4)
running.submit(engine.Completion(0, [1, 2, 3], 4, sampler))
try:
    finish([])
except RuntimeError as error:
    assert "other tokens than were drawn" in str(error)
else:
    raise AssertionError("the reply was given")
"""


def check(script):
    python = Environment("local").ensure() / "bin" / "python"
    whole = f"{TINY_MODELS}{script}print('checked', flush=True)\nos._exit(0)"
    done = subprocess.run([python, "-c", whole], env=worker_variables(), capture_output=True, text=True)
    assert done.stdout == "checked\n", done.stderr[-2000:]


async def test_each_architecture_gets_the_same_logits_in_a_batch_as_alone():
    check(ARCHITECTURES)


async def test_a_reply_gets_no_extra_token_when_another_ends_beside_a_partly_read_prompt():
    check(ONE_MODEL + LEAVING)


async def test_an_evicted_reply_goes_on_whether_its_neighbour_ends_or_is_cancelled():
    check(ONE_MODEL + EVICTING)


async def test_a_reply_that_differs_from_what_the_model_read_is_an_error():
    check(ONE_MODEL + DIVERGING)
