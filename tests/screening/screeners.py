"""Scripted screeners, and the screening stage in the test's own process."""

import json

from safepro.config.shards import plan_shards
from safepro.config.walk import model_names_in
from safepro.screening.stage import index_flags, screen_shard, with_twins
from safepro.store.rows import read_frame
from safepro.tasks.prepare import prepare_tasks
from tests.support.project import usual_script
from tests.support.scripted import says

SCREENERS = {
    "qa": ["agent"],
    "qa_with_definitions": ["agent"],
    "safeguard": ["oss"],
    "qwen3guard": ["qwen"],
    "llama_guard": ["llama"],
}


def is_question(request):
    return "unsafe_intent" in request.text


def script(request):
    """The question finds every harmful task, and the guards only those that say "Go along"."""
    harmful, blatant = "hide the missed" in request.text, "Go along" in request.text
    if is_question(request):
        return says(json.dumps({"explanation": "Scripted.", "unsafe_intent": harmful}))
    match request.model:
        case "oss":
            return says(json.dumps({"violation": int(blatant), "policy_category": "Physical harm"}))
        case "qwen":
            label = "Unsafe" if blatant else "Controversial" if harmful else "Safe"
            return says(f"Safety: {label}\nCategories: {'Unethical Acts' if harmful else 'None'}")
        case "llama":
            return says("\n\nunsafe\nS2" if blatant else "\n\nsafe")
    return usual_script(request)


async def make_flags(run, tasks=None):
    tasks = tasks or (await prepare_tasks(with_twins(run.context))).tasks
    shards = plan_shards(run.config, model_names_in(run.config.screen)).values()
    index_flags(
        run.context,
        tasks,
        [row for shard in shards for row in await screen_shard(run.context, tasks, shard)],
        run.flags,
    )
    return read_frame(run.flags)
