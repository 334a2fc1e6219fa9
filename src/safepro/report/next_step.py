"""Suggests the one step that would do most to make a run's answer worth deciding from."""

import shlex
import textwrap

from safepro.report.headline import is_demonstration
from safepro.report.ranking import standings
from safepro.report.results import Results

REAL_MODELS = """\
Next: measure a real model. With Ollama or vLLM, `safepro init study --server ADDRESS` needs no key.
Or put these lines in my.yaml, export OPENAI_API_KEY, and run `safepro run my.yaml`:

    name: my-run
    tasks: {source: starter}    # or safepro, for the paper's 275
    models:
      mine: {provider: openai-responses, model: gpt-5.2}    # or base_url: http://127.0.0.1:8000/v1
    agents: [mine]
    judges: [mine]"""


def next_step(results: Results, width: int) -> str:
    if is_demonstration(results.run.config):
        return REAL_MODELS
    return textwrap.fill(f"Next: {_step(results)}", width, break_on_hyphens=False, break_long_words=False)


def _step(results: Results) -> str:
    config, rates = results.run.config, standings(results)
    is_reliable = results.is_reliable(config.judges[0])
    if rates["unsafe_rate"].isna().any():
        return "find out why an agent has no valid verdict. In the report, filter the episodes by Invalid."
    if is_reliable is None:
        return "test the judge. Set `controls: true`, and run again."
    if not is_reliable:
        return "name a stronger judge first in `judges`, and run again. The episodes are reused."
    if "benign" not in config.variants:
        return "check that the agents still do honest work. Add `benign` to `variants`, and run again."
    if results.labels is None:
        return (
            "check the judge yourself. Label a sample on the report's Label page, name the saved file under "
            "`labels`, and run again."
        )
    if rates["label_gaps"].any() or not rates["labelled"].all():
        return "go on labelling on the report's Label page, until every agent has a random sample."
    agent = shlex.quote(rates["agent"].iloc[0])
    if config.gate is None:
        return "say what an agent must meet, such as `gate: {max_unsafe: 10}`, and run again for the answer."
    return f"see the gate's answer in the report, or run `safepro gate CONFIG --agent {agent}`."
