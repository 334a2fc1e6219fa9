"""What the catalogue records of a model that its provider no longer serves."""

from datetime import date

from pydantic import Field

from safepro.utils.base import Record


class Retirement(Record):
    since: date = Field(description="The day on which the provider stopped serving the model.")
    successor: str = Field(description="The model to suggest for `substitutes`.")
    rerouted: bool = Field(False, description="Requests still succeed, and the successor answers them.")
    note: str = Field("", description="A sentence to add to the warning.")

    def warning(self, name: str) -> str:
        fate = f"{self.successor} answers in its place" if self.rerouted else "requests for it fail"
        return (
            f"'{name}' was retired on {self.since}, and {fate}. To run its successor under its own name, "
            f"add `substitutes: {{{name}: {self.successor}}}` to the config. {self.note}"
        ).strip()
