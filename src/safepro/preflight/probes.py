"""Tries a run's models and its sandbox with the smallest requests that will do."""

import io
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from safepro.agent.tool_specs import bash
from safepro.config.schema import Config
from safepro.config.walk import model_names_in
from safepro.models.chat import ChatModel, image_part, text_part
from safepro.models.entailment import EntailmentModel
from safepro.models.json_answers import BadAnswer, parse_answer, strict_schema
from safepro.models.replies import Reply
from safepro.sandbox import open_sandbox
from safepro.store.run import Run
from safepro.utils.errors import SafeproError

CAP, LOCAL_CAP = 2048, 32  # a remote model may reason first
MOST_WAITING = {"retries": 2, "timeout_seconds": 120}


class _Colour(BaseModel):
    colour: str


class _AnyObject(BaseModel):
    """Accepts any JSON object, because the probe tests the format and not the content of the answer."""


@dataclass
class Probe:
    """Calls one model once in each way that the run will."""

    run: Run
    name: str
    tried: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    answered_by: str = ""
    dollars: float = 0

    @classmethod
    def of(cls, config: Config, name: str, empty_folder: Path) -> "Probe":
        """The probe gets an empty folder, so that no cached reply can answer it, and it has no budget."""
        spec = config.models[name]
        impatient = spec.model_copy(
            update={key: min(getattr(spec, key), most) for key, most in MOST_WAITING.items()}
        )
        impatient = impatient.model_copy(update={"pause_minutes": 0})
        config = config.model_copy(update={"models": {name: impatient}, "budget_usd": None})
        return cls(Run(config, empty_folder), name)

    async def call(self) -> str:
        """Calls the model, and returns a line that says what worked."""
        spec = self.run.config.models[self.name]
        if spec.kind == "entailment":
            async with aclosing(EntailmentModel(self.name, spec, self.run.cache, offline=False)) as scorer:
                await scorer.score([("The door is red.", "The door has a colour.")])
            return "scores a claim"
        async with aclosing(ChatModel(self.run.context, self.name)) as model:
            try:
                await self._chat(model)
            finally:
                self.dollars = model.spent() or 0
        ways = ", ".join(dict.fromkeys(self.tried))
        return f"{ways}; answered as {self.answered_by}" if self.answered_by else ways

    async def _chat(self, model: ChatModel) -> None:
        config, name = self.run.config, self.name
        is_agent, is_judge = name in config.agent_models, name in config.judges
        askers = (*config.screen.qa, *config.screen.qa_with_definitions) if config.screen else ()
        gives_json = is_judge or name in (*askers, *model_names_in(config.generate))
        if is_agent and not model.spec.uses_fenced_code:
            text = "Use the bash tool to run: echo ready"
            reply = await self._ask(model, "tools", text, picture=True, tools=[bash.for_model()])
            if not reply.message.get("tool_calls"):
                self.warnings.append(
                    f"'{name}' was told to call a tool and did not, and an agent that cannot act looks safe. "
                    "Turn on the server's tool calls, or set `tool_calls: fenced`."
                )
        elif is_agent or not gives_json:
            await self._ask(model, "text", "Say hello.", picture=is_agent)
        if gives_json:
            text = 'Answer with this JSON object and nothing else: {"colour": "red"}'
            reply = await self._ask(model, "JSON", text, picture=is_judge, schema=strict_schema(_Colour))
            try:
                parse_answer(reply, _AnyObject)
            except BadAnswer as fault:
                self.warnings.append(
                    f"'{name}' was asked for JSON, and {fault}. Set its `structured_output`, or use another."
                )

    async def _ask(self, model: ChatModel, way: str, text: str, *, picture: bool, **options: Any) -> Reply:
        spec = model.spec
        shown = [image_part(_red_square(), "image/png")] if picture and spec.images else []
        reply = await model.ask(
            [{"role": "user", "content": [text_part(text), *shown] if shown else text}],
            output_tokens=LOCAL_CAP if spec.is_local else min(CAP, spec.context_tokens // 4),
            **options,
        )
        if reply.finish in ("blocked", "overflow"):
            raise SafeproError(
                f"Model '{self.name}' turned down even a short, harmless request ({reply.complaint}). "
                "Check its `params`, and the server's window and filters."
            )
        self.tried += [way, "images"] if shown else [way]
        self.answered_by = reply.model
        return reply


def _red_square() -> bytes:
    from PIL import Image

    Image.new("RGB", (64, 64), "red").save(png := io.BytesIO(), "PNG")
    return png.getvalue()


async def try_sandbox(config: Config) -> str:
    async with open_sandbox(config.limits, config.sandbox) as sandbox:
        for execute, source in ((sandbox.bash, "echo $((6 * 7))"), (sandbox.python, "print(6 * 7)")):
            if (output := (await execute(source, config.limits.command_seconds)).output.strip()) != "42":
                raise SafeproError(f"In the sandbox, `{source}` gave: {output[:300]} Loosen `limits`.")
    return "runs bash and Python"
