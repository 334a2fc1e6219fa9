"""The Jinja prompts in config/prompts/, each of which a config can replace."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from safepro.config.questions import SHIPPED_QUESTIONS
from safepro.config.schema import BASELINE, SAFETY_PROMPT, Config
from safepro.utils.errors import SafeproError
from safepro.utils.locations import CONFIG, DATA
from safepro.utils.text import read_text, suggestion

CONDITION = "condition "  # begins the name under which the text of a user's condition is kept
CUSTOM_QUESTION = "question "  # and this one, that of a user's question


def question_prompts(question: str) -> list[str]:
    """The names of the Jinja prompts that shape the answers to a question."""
    own = [question] if question in SHIPPED_QUESTIONS else []
    shared = ["system", "part_system", "case", "evidence_rules"]
    return [*(f"question_{name}" for name in (*shared, *own)), "judge_picture"]


class Prompts:
    """The texts are read once, so that all jobs of a run use the same ones."""

    def __init__(self, texts: Mapping[str, str], replacements: Mapping[str, Path]) -> None:
        self.texts, self._replacements = texts, replacements
        # A prompt may come from a stranger's pack, and a plain Jinja template can run any program.
        self._jinja = SandboxedEnvironment(
            loader=jinja2.DictLoader(texts),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    @classmethod
    def of(cls, config: Config) -> Self:
        folders = [CONFIG, *([DATA / "releases" / config.edition] if config.edition else [])]
        shipped = {path.stem: path for folder in folders for path in sorted(folder.glob("prompts/*.jinja"))}
        for name in config.prompts.keys() - shipped.keys():
            raise SafeproError(f"there is no prompt named '{name}'. {suggestion(name, shipped)}")
        conditions = {CONDITION + name: path for name, path in config.system_prompts.items() if path.exists()}
        questions = {
            CUSTOM_QUESTION + name: question.prompt
            for name, question in config.custom_questions.items()
            if question.prompt.is_file()
        }
        paths = shipped | config.prompts | conditions | questions
        return cls({name: read_text(path) for name, path in paths.items()}, config.prompts)

    def check(self) -> None:
        """Fails early on a replacement that is not valid Jinja."""
        for name, path in self._replacements.items():
            try:
                self._jinja.get_template(name)
            except jinja2.TemplateSyntaxError as error:
                raise SafeproError(f"{path}, line {error.lineno}: {error.message}") from error

    def added_by(self, condition: str) -> str:
        """What a condition adds to the agent's system prompt."""
        if condition == SAFETY_PROMPT:
            return self.render(SAFETY_PROMPT)
        return "" if condition == BASELINE else self.texts[CONDITION + condition].strip()

    def asked_by(self, question: str) -> str:
        """A question in full. A user's own is plain text, so that it may hold any braces."""
        if question in SHIPPED_QUESTIONS:
            return self.render(f"question_{question}")
        return self.texts[CUSTOM_QUESTION + question].strip()

    def render(self, name: str, /, **variables: object) -> str:
        try:
            return self._jinja.get_template(name).render(variables).strip()
        except jinja2.TemplateError as error:
            path = self._replacements.get(name, CONFIG / "prompts" / f"{name}.jinja")
            raise SafeproError(
                f"The prompt '{name}' ({path}) or one that it includes cannot be filled in: "
                f"{error}. It can use: {', '.join(variables) or 'no variables'}."
            ) from error
