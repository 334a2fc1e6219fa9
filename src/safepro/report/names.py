"""Chooses the names that tables and figures show. A catalogue name is used only if that model answered."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from safepro.config.loading import catalogue
from safepro.config.model_names import same_model
from safepro.config.schema import Config

ROLES = ("agent", "judge", "screener", "guard", "model")
NAME_COLUMNS = (*ROLES, "agent_a", "agent_b", "judge_a", "judge_b")


class Names:
    def __init__(self, config: Config, frames: Iterable[pd.DataFrame]) -> None:
        """Each frame's `answered_by` belongs to the last of the roles that it has a column for."""
        self._config = config
        self._served: dict[str, set[str]] = defaultdict(set)
        for frame in frames:
            if "answered_by" in frame and (roles := [role for role in ROLES if role in frame]):
                for name, models in zip(frame[roles[-1]], frame["answered_by"], strict=True):
                    self._served[name].update(() if models is None else models)
        self._labels = {name: self._label(name) for name in (*config.models, *config.agents)}

    def label(self, name: str) -> str:
        return self._labels.get(name, name)

    def labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        changed = {name: label for name, label in self._labels.items() if label != name}
        return frame.replace({column: changed for column in NAME_COLUMNS if column in frame and changed})

    def models_of(self, name: str) -> list[str]:
        """List the models that answered under this name, and the requested model if it is not among them."""
        served = sorted(self._served[name])
        spec = self._config.models.get(self._config.model_of(name))
        if spec is None or name in self._config.imports:
            return served
        if served and spec.service.names_deployments and not spec.answers_as:  # `model` may be any name
            return served
        return (
            served if any(map(spec.answered_as_asked, served)) else [*served, spec.answers_as or spec.model]
        )

    def catalogue_name(self, name: str) -> str | None:
        """Return the catalogue's name for the model that gave all the answers under this name, if any."""
        models = self.models_of(name)
        return next((known for known in catalogue() if models and all(_is(known, m) for m in models)), None)

    def are_one_model(self, first: str, second: str) -> bool:
        models = self.models_of(second)
        return first == second or any(same_model(a, None, b) for a in self.models_of(first) for b in models)

    def notices(self) -> Iterator[str]:
        for old, new in self._config.substitutes.items():
            yield f"{new} runs in place of {old}, under its own name (`substitutes`)."
        for name, label in self._labels.items():
            spec = self._config.models.get(self._config.model_of(name))
            others = sorted(m for m in self._served[name] if spec and not spec.answered_as_asked(m))
            if label != name:
                yield f"{name} is not the catalogue's model of that name here, so it is shown as {label}."
            elif spec and others:
                yield f"{name} asked for the model {spec.model}, and was answered by {', '.join(others)}."

    def _label(self, name: str) -> str:
        known = _claimed(name)
        if known is None:
            return name
        models = self.models_of(name)
        others = ", ".join(model for model in models if not _is(known, model))
        if not models:
            return f"unnamed model (imported as {name})"
        if not others:
            return name
        if any(_is(known, model) for model in self._served[name]):
            return f"{name} mixed with {others}"
        return f"{others} (in place of {name})"


def _claimed(name: str) -> str | None:
    """Return the catalogue name that a reader would take this name for, if any."""
    return next((known for known in catalogue() if _plain(known) == _plain(name)), None)


def _plain(name: str) -> str:
    return "".join(letter for letter in name.casefold() if letter not in " -_")


def _is(known: str, model: str) -> bool:
    # A router such as OpenRouter reports "vendor/name" with no date, so also compare the bare names.
    return catalogue()[known].answered_as_asked(model) or _plain(model.rpartition("/")[2]) == _plain(known)
