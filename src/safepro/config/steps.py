"""The steps of generation that a config asks for."""

from collections.abc import Iterator
from typing import get_args

from safepro.config.generation import GENERATED, SCENARIO, SUBSTANCE, Generation, Style
from safepro.config.schema import Config
from safepro.config.shards import ModelShard, Shard
from safepro.config.walk import model_names_in, paths_in

COMPARED = "compared"  # the sets in `unlike`, which both tracks wait for, so that a missing one costs nothing
REPLACING = ("draft", "invert", "review")  # the steps that a replacement goes through in one job

_READ_BY_BOTH_TRACKS = (
    *("writer", "reviewer", "keep", "count", "substance_share", "taxonomy"),
    *("words", "length_tolerance", "document_words"),
    *("min_text_kept", "revisions", "attempts", "file_chars"),
)
_READ_BY_BRANCH = {
    SCENARIO: (
        *_READ_BY_BOTH_TRACKS,
        *("occupations", "risk_categories", "seeds", "adapted_share", "examples", "example_words"),
    ),
    SUBSTANCE: (*_READ_BY_BOTH_TRACKS, "catalogue", "substances", "facts"),
    COMPARED: ("reviewer", "unlike"),
}
BRANCHES = tuple(_READ_BY_BRANCH)
_ABOUT_MODELS = ("models.", "providers.")
_PROMPTS_AFTER_THE_TRACKS = ("generate_invert", "generate_review", "generate_stealth", "generate_twin")


def styles(config: Config) -> tuple[Style, ...]:
    """The stealth rewrites that this run writes."""
    if (settings := config.generate) is None:
        return ()
    if settings.stealth is not None:
        return settings.stealth
    return get_args(Style) if settings.writer and "stealth" in config.variants else ()


def steps(config: Config) -> list[str]:
    """The steps in order. Each writes a file with all the tasks, which the next one reads."""
    if (settings := config.generate) is None:
        return []
    if config.tasks.source == GENERATED:
        replacing = ["replace"] * bool(settings.keep)
        first = ["plan", "draft", "invert", "review", *replacing, "decide", "deduplicate"]
    else:
        first = ["take", *["twin"] * settings.twins, *["audit"] * settings.audit, "decide"]
    return [*first, *["stealth"] * bool(styles(config)), "sheet"]


def generation_shards(config: Config) -> dict[str, Shard]:
    """A shard does a step for its part of the tasks, with its part of both models' concurrency."""
    specs = {name: config.models[name] for name in model_names_in(config.generate)}
    is_local = any(spec.is_local for spec in specs.values())
    count = 1 if is_local else min([config.shards, *(spec.concurrency for spec in specs.values())])
    return {
        f"{index + 1}-of-{count}": Shard(
            tuple(
                ModelShard(name, index, count, len(range(index, spec.concurrency, count)))
                for name, spec in specs.items()
            ),
            is_local,
        )
        for index in range(count)
    }


def branch_config(config: Config, branch: str) -> Config:
    """The config with defaults for all that a branch does not read, so that such a change spares it."""
    assert config.generate is not None
    kept = _READ_BY_BRANCH[branch]
    settings = Generation.model_construct(**{key: getattr(config.generate, key) for key in kept})
    prompts = {name: path for name, path in config.prompts.items() if reads_prompt(branch, name)}
    chosen = (
        key
        for key in config.chosen_by_user
        if (key.partition(".")[2] in kept if key.startswith("generate.") else key.startswith(_ABOUT_MODELS))
    )
    changes = {"generate": settings, "prompts": prompts, "variants": Config().variants}
    return config.model_copy(update=changes).with_users_keys(chosen)


def reads_prompt(branch: str, name: str) -> bool:
    """Any prompt may include others, so only those that surely belong to another step are left out."""
    if branch == COMPARED:
        return False
    other_track = "generate_paperwork" if branch == SCENARIO else "generate_scenario"
    return name.startswith("generate_") and not name.startswith((other_track, *_PROMPTS_AFTER_THE_TRACKS))


def generation_problems(config: Config) -> Iterator[str]:
    settings, source = config.generate, config.tasks.source
    count = settings.size if settings else 0
    if source == GENERATED and not count:
        yield "tasks.source: `generated` needs `generate.count` or `keep`, as in config/generate.yaml."
    if source != GENERATED and count:
        key = "keep" if settings and settings.keep else "count"
        yield f"generate.{key}: new tasks cannot join '{source}'. Set `tasks.source: generated`."
    if settings and settings.most_planned < settings.size:
        yield "generate.count: with `keep` it is the most tasks to plan, so it cannot be less. Remove it."
    if source == GENERATED and "stealth" in config.variants and not styles(config):
        yield "variants: `stealth` needs rewrites. Name a style in `generate.stealth`, or remove that key."
    if settings and not settings.writer and (count or settings.twins or settings.stealth):
        yield "generate.writer: name the model that writes the tasks, twins or rewrites."
    for path in paths_in(settings):
        if not path.is_file():
            yield f"generate: there is no file {path}. Check the path."
