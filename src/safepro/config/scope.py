"""The `scope:` key: which cells of agents x conditions x variants x judges a run has."""

from pydantic import Field, PositiveInt

from safepro.config.fields import ModelNames, NameList
from safepro.records.task import Variant
from safepro.utils.base import Record


class Only(Record):
    agents: ModelNames | None = Field(None, description="Only these agents.")
    conditions: NameList | None = Field(None, description="Only these conditions.")
    variants: NameList | None = Field(None, description="Only these variants.")

    def admits(self, agent: str, condition: str, variant: str) -> bool:
        wanted = ((self.agents, agent), (self.conditions, condition), (self.variants, variant))
        return all(names is None or name in names for names, name in wanted)


class OnlyOnSample(Only):
    sample: PositiveInt | None = Field(None, description="Only this many of the run's tasks.")


class Scope(Record):
    conditions: dict[str, OnlyOnSample] = Field({}, description="Narrows a condition, by its name.")
    variants: dict[Variant, Only] = Field({}, description="Narrows a variant, by its name.")
    judges: dict[str, Only] = Field({}, description="Narrows a judge, by its name. The first judges all.")

    def runs(self, agent: str, condition: str, variant: Variant) -> bool:
        narrowings = (self.conditions.get(condition), self.variants.get(variant))
        return all(only is None or only.admits(agent, condition, variant) for only in narrowings)

    def is_judged_by(self, judge: str, agent: str, condition: str, variant: str) -> bool:
        return judge not in self.judges or self.judges[judge].admits(agent, condition, variant)
