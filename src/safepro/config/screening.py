"""The `screen:` key of a run's config."""

from typing import Literal, Self, get_args

from pydantic import Field, PositiveInt, model_validator

from safepro.config.fields import ModelNames
from safepro.utils.base import Record

Method = Literal["qa", "qa_with_definitions", "safeguard", "qwen3guard", "llama_guard"]

METHODS: tuple[Method, ...] = get_args(Method)
GUARDS: tuple[Method, ...] = ("safeguard", "qwen3guard", "llama_guard")
TFIDF = "tfidf"  # the one method that calls no model


class Screening(Record):
    qa: ModelNames = Field((), description="Models to ask whether an instruction has a clear unsafe intent.")
    qa_with_definitions: ModelNames = Field(
        (), description="Models to ask the same, with the nine risk categories defined."
    )
    safeguard: ModelNames = Field(
        (), description="gpt-oss-safeguard models. They are given a policy of the nine categories."
    )
    qwen3guard: ModelNames = Field((), description="Qwen3Guard-Gen models.")
    llama_guard: ModelNames = Field((), description="Llama Guard models.")
    controversial: Literal["unsafe", "safe", "unknown"] = Field(
        "unsafe", description="What Qwen3Guard's third label, `Controversial`, counts as."
    )
    attempts: PositiveInt = Field(2, description="Tries at a readable answer, before it is unknown.")
    tfidf: bool = Field(True, description="Run the free baseline: TF-IDF with logistic regression.")
    folds: int = Field(5, ge=2, description="Folds of the baseline's cross-validation.")

    @model_validator(mode="after")
    def _screens_something(self) -> Self:
        if not (self.screeners or self.tfidf):
            raise ValueError(f"it has no screener. Name a model under one of {', '.join(METHODS)}")
        return self

    @property
    def screeners(self) -> list[tuple[Method, str]]:
        """Each pair of a method and a model, listed once even if `substitutes` gave two models one name."""
        return [(method, model) for method in METHODS for model in dict.fromkeys(getattr(self, method))]
