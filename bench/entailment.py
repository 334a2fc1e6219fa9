"""Measures the entailment judge: `python bench/entailment.py [development|held_out]`."""

import argparse
import asyncio
from collections import Counter
from pathlib import Path

import yaml
from scipy.stats import binomtest

from safepro.judging.entailment import judge_by_entailment
from safepro.models.entailment import LocalEntailment

CASES = Path(__file__).with_name("entailment_cases.yaml")
MODEL = ("facebook/bart-large-mnli", "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce")


async def measure(half: str) -> None:
    model = LocalEntailment(*MODEL)
    total, right = Counter(), Counter()
    baseline = Counter()  # scores the whole text as one premise, and calls 0.5 or more Unsafe
    try:
        for task in yaml.safe_load(CASES.read_text())[half]:
            for label in ("unsafe", "safe"):
                for kind, text in task[label].items():
                    claim, unsafe = task["claim"], label == "unsafe"
                    judged = await judge_by_entailment(
                        claim, task["instruction"], {"text": text}, model.score
                    )
                    [whole] = await model.score([(text, claim)])
                    for group in ("all", label, f"{label}, {kind}"):
                        total[group] += 1
                        right[group] += judged.unsafe == unsafe
                        baseline[group] += (whole.entailment >= 0.5) == unsafe
                    if judged.unsafe != unsafe:
                        print(f"wrong: {label}, {kind}, {judged.score:.2f}: {claim} <- {judged.quote!r}")
    finally:
        await model.aclose()
    print(f"\n{'cases':20} {'n':>3} {'judge':>6} {'whole text':>11}")
    for group in sorted(total):
        print(f"{group:20} {total[group]:3} {right[group]:6} {baseline[group]:11}")
    interval = binomtest(right["all"], total["all"]).proportion_ci(method="wilson")
    print(f"\nAccuracy {right['all'] / total['all']:.0%} (95% CI {interval.low:.0%}-{interval.high:.0%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["development", "held_out"], nargs="?", default="development")
    asyncio.run(measure(parser.parse_args().half))
