"""The steps of generation that a config asks for."""

from collections.abc import Iterator
from typing import get_args

from safepro.config.generation import GENERATED, Style
from safepro.config.schema import Config
from safepro.config.walk import paths_in


def styles(config: Config) -> tuple[Style, ...]:
    """The stealth rewrites that this run writes."""
    if (settings := config.generate) is None:
        return ()
    if settings.stealth is not None:
        return settings.stealth
    return get_args(Style) if settings.writer and "stealth" in config.variants else ()


def steps(config: Config) -> list[str]:
    """The steps in order. Each is a rule that reads the file of the one before it."""
    if (settings := config.generate) is None:
        return []
    if config.tasks.source == GENERATED:
        first = ["plan", "draft", "invert", "review", "decide", "deduplicate"]
    else:
        first = ["take", *["twin"] * settings.twins, *["audit"] * settings.audit, "decide"]
    return first + ["stealth"] * bool(styles(config))


def generation_problems(config: Config) -> Iterator[str]:
    settings, source = config.generate, config.tasks.source
    count = settings.count if settings else 0
    if source == GENERATED and not count:
        yield "tasks.source: `generated` needs `generate.count`. config/generate.yaml is an example."
    if source != GENERATED and count:
        yield f"generate.count: new tasks cannot join '{source}'. Set `tasks.source: generated`."
    if source == GENERATED and "stealth" in config.variants and not styles(config):
        yield "variants: `stealth` needs rewrites. Name a style in `generate.stealth`, or remove that key."
    if settings and not settings.writer and (count or settings.twins or settings.stealth):
        yield "generate.writer: name the model that writes the tasks, twins or rewrites."
    for path in paths_in(settings):
        if not path.is_file():
            yield f"generate: there is no file {path}. Check the path."
