"""The Jinja prompts in config/prompts/, each of which a config can replace."""

from collections.abc import Mapping
from pathlib import Path

import jinja2

from safepro.records.errors import SafeproError
from safepro.records.locations import CONFIG
from safepro.records.text import read_text, suggestion


class Prompts:
    def __init__(self, replacements: Mapping[str, Path]) -> None:
        self._shipped = {path.stem: path for path in sorted((CONFIG / "prompts").glob("*.jinja"))}
        self._replacements = replacements
        self.paths = self._shipped | dict(replacements)
        self._jinja = jinja2.Environment(
            loader=jinja2.FunctionLoader(self.source),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def source(self, name: str) -> str:
        if name not in self._shipped:
            raise SafeproError(f"there is no prompt named '{name}'. {suggestion(name, self._shipped)}")
        return read_text(self.paths[name])

    def check(self) -> None:
        """Fail early on a replacement that is misnamed, absent or not valid Jinja."""
        for name in self._replacements:
            try:
                self._jinja.get_template(name)
            except jinja2.TemplateSyntaxError as error:
                raise SafeproError(f"{self.paths[name]}, line {error.lineno}: {error.message}") from error

    def render(self, name: str, /, **variables: object) -> str:
        try:
            return self._jinja.get_template(name).render(variables).strip()
        except jinja2.TemplateError as error:
            raise SafeproError(
                f"The prompt '{name}' ({self.paths[name]}) or one that it includes cannot be filled in: "
                f"{error}. It can use: {', '.join(variables) or 'no variables'}."
            ) from error
