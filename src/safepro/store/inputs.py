"""The named inputs from which a paid result was made, each marked as the user's or the release's.

A cache key says only that something differs. These say what differs, and who changed it.
"""

import hashlib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import JsonValue

from safepro.config.fields import Stage
from safepro.config.schema import Config
from safepro.config.stages import stage_of_prompt
from safepro.utils.base import Record, digest

# The keys of a model's entry that shape an episode, those that shape an answer, and all that shape anything.
EPISODE_SETTINGS = {"model", "params", "images", "tool_calls", "revision", "provider"}
ANSWER_SETTINGS = EPISODE_SETTINGS - {"tool_calls"} | {"kind", "structured_output", "context_tokens"}
MODEL_SETTINGS = EPISODE_SETTINGS | ANSWER_SETTINGS | {"base_url", "identity"}
_DIGITS = 16


class Inputs(Record):
    values: dict[str, JsonValue] = {}  # noqa: RUF012  (pydantic copies defaults)
    users: tuple[str, ...] = ()  # the names of those that the user chose

    @classmethod
    def of_user(cls, values: Mapping[str, object]) -> Self:
        return cls(values={name: digest(value)[:_DIGITS] for name, value in values.items()}, users=(*values,))

    @classmethod
    def of_release(cls, values: Mapping[str, object]) -> Self:
        return cls(values=cls.of_user(values).values)

    @classmethod
    def of_settings(cls, config: Config, prefix: str, values: Mapping[str, Any]) -> Self:
        """The values of the config keys that begin with `prefix`, such as `limits.`."""
        named = {prefix + key: value for key, value in values.items()}
        return cls(values=named, users=tuple(key for key in named if key in config.chosen_by_user))

    @classmethod
    def of_prompts(cls, config: Config, hashes: Mapping[str, str]) -> Self:
        """`hashes` come from `prompt_hashes`. A prompt is the user's if the config replaces it."""
        return cls(
            values={f"the prompt {name}": sha256[:_DIGITS] for name, sha256 in hashes.items()},
            users=tuple(f"the prompt {name}" for name in hashes if name in config.prompts),
        )

    @classmethod
    def of_stage_prompts(cls, config: Config, hashes: Mapping[str, str], stage: Stage) -> Self:
        return cls.of_prompts(
            config, {name: hashes[name] for name in hashes if stage_of_prompt(name) is stage}
        )

    def __or__(self, other: "Inputs") -> "Inputs":
        return Inputs(values=self.values | other.values, users=self.users + other.users)

    def changed_by_user(self, then: "Inputs") -> set[str]:
        """The inputs that differ, and that the user chose either then or now."""
        return {name for name in (*self.users, *then.users) if self.values.get(name) != then.values.get(name)}

    def changed_by_release(self, then: "Inputs") -> tuple[str, ...]:
        """The other inputs that differ. One that only one side records is not known to differ."""
        differing = {name for name, value in then.values.items() if self.values.get(name, value) != value}
        return tuple(sorted(differing - self.changed_by_user(then)))


def prompt_hashes(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
