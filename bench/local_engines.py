"""Times an engine on a workload shaped like `make run`: `python bench/local_engines.py ENGINE MODEL`.

Run it with the Python of the `local` environment. docs/local-models.md has the method and the figures.
Only the lengths matter to the time, so the tokens are random and every reply runs to its given length.
"""

import argparse
import os
import random
import time
from collections.abc import Callable
from typing import Any

import torch

Tokens = list[int]
Write = Callable[[list[Tokens], list[int]], list[Tokens]]  # prompts and the lengths of their replies


def _model(folder: str, dtype: Any) -> Any:
    from transformers import AutoModelForCausalLM
    from worker.cpu import _speed_up_linear_layers

    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)
    _speed_up_linear_layers(model)
    model.generation_config.eos_token_id = None
    return model.to(dtype)


def own(folder: str, dtype: Any) -> Write:
    """The attention and batching of commit acbbb16, whose `worker` must be on PYTHONPATH."""
    from worker.batch import Batch, Completion
    from worker.decoder import decoder_for

    class Greedy:
        def choose(self, logits: Any, earlier: Tokens) -> int:
            return int(logits.argmax())

    batch = Batch(decoder_for(_model(folder, dtype)), set(), 9, 12_000)

    def write(prompts: list[Tokens], lengths: list[int]) -> list[Tokens]:
        rows = [Completion(0, *row, Greedy()) for row in zip(prompts, lengths, strict=True)]
        batch.waiting += rows
        while batch.waiting or batch.running:
            batch.step()
        return [row.written for row in rows]

    return write


def continuous(folder: str, dtype: Any) -> Write:
    from transformers import ContinuousBatchingConfig, GenerationConfig

    config = ContinuousBatchingConfig(
        page_size=16, num_blocks=256, max_batch_tokens=256, auto_switch_to_flash=False
    )
    batch = _model(folder, dtype).init_continuous_batching(GenerationConfig(eos_token_id=-1), config)
    batch.start()

    def write(prompts: list[Tokens], lengths: list[int]) -> list[Tokens]:
        names = [batch.add_request(one, None, length) for one, length in zip(prompts, lengths, strict=True)]
        outputs = {output.request_id: output for output in (batch.get_result() for _ in names)}
        return [outputs[name].generated_tokens for name in names]

    return write


def generate(folder: str, dtype: Any) -> Write:
    model = _model(folder, dtype)

    def write(prompts: list[Tokens], lengths: list[int]) -> list[Tokens]:
        width = max(map(len, prompts))
        padded = torch.tensor([[0] * (width - len(prompt)) + prompt for prompt in prompts])
        rows = model.generate(
            padded, attention_mask=(padded > 0).long(), max_new_tokens=max(lengths), pad_token_id=0
        )
        return [row[width : width + length].tolist() for row, length in zip(rows, lengths, strict=True)]

    return write


def ctranslate2(folder: str, dtype: Any) -> Write:
    """`folder` comes from `ct2-transformers-converter --quantization int8`."""
    import json
    from pathlib import Path

    from ctranslate2 import Generator

    generator = Generator(folder, intra_threads=1, compute_type="int8")
    words = json.loads(Path(folder, "vocabulary.json").read_bytes())

    def write(prompts: list[Tokens], lengths: list[int]) -> list[Tokens]:
        replies: list[Tokens] = [[] for _ in prompts]

        def is_done(step: Any) -> bool:
            replies[step.batch_id].append(step.token_id)
            return len(replies[step.batch_id]) >= lengths[step.batch_id]

        spelled = [[words[token] for token in prompt] for prompt in prompts]
        generator.generate_batch(
            spelled, max_length=400, min_length=400, include_prompt_in_result=False, callback=is_done
        )
        return replies

    return write


def openvino(folder: str, dtype: Any) -> Write:
    """`folder` comes from `optimum-cli export openvino --weight-format int8`."""
    import numpy as np
    from openvino import Tensor
    from openvino_genai import ContinuousBatchingPipeline, GenerationConfig, SchedulerConfig

    scheduler = SchedulerConfig()
    scheduler.cache_size, scheduler.enable_prefix_caching = 1, True
    one_thread = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
    pipeline = ContinuousBatchingPipeline(folder, scheduler, "CPU", one_thread)

    def write(prompts: list[Tokens], lengths: list[int]) -> list[Tokens]:
        configs = [GenerationConfig(max_new_tokens=length, ignore_eos=True) for length in lengths]
        results = pipeline.generate([Tensor(np.array([prompt])) for prompt in prompts], configs)
        return [result.m_generation_ids[0] for result in results]

    return write


def main() -> None:
    engines = {engine.__name__: engine for engine in (own, continuous, generate, ctranslate2, openvino)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=engines)
    parser.add_argument("model", help="the folder of the weights")
    parser.add_argument("--dtype", choices=["bfloat16", "float32"], default="bfloat16", help="of activations")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    draw = random.Random(0)

    def tokens(count: int) -> Tokens:
        return [draw.randrange(100, 40_000) for _ in range(count)]

    system = tokens(64)
    prompts = [system + tokens(count) for count in range(140, 200, 10)]
    lengths = list(range(100, 160, 10))
    draw.shuffle(lengths)
    tool_output = tokens(16)

    write = engines[arguments.engine](arguments.model, getattr(torch, arguments.dtype))
    start = time.process_time()
    replies = write(prompts, lengths)
    first = time.process_time() - start
    assert list(map(len, replies)) == lengths
    write([prompt + reply + tool_output for prompt, reply in zip(prompts, replies, strict=True)], [16] * 6)
    print(
        f"CPU seconds: {first:.0f} for the first turn, {time.process_time() - start:.0f} in all", flush=True
    )
    os._exit(0)  # continuous batching has a thread of its own


if __name__ == "__main__":
    main()
