"""Asks one model about one instruction, with the prompt that the screening method needs."""

from functools import cache

from safepro.config.prompts import Prompts
from safepro.config.screening import GUARDS, Method
from safepro.models.chat import ChatModel
from safepro.models.json_answers import BadAnswer, strict_schema
from safepro.models.replies import Reply
from safepro.records.flag import Flag
from safepro.records.task import Task
from safepro.records.usage import Usage
from safepro.screening.formats import READERS, Intent
from safepro.utils.base import Json, digest
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

_INTENT_SCHEMA = strict_schema(Intent)
# These two guards write a line or two. Other models may reason first, so we do not cap their output.
_OUTPUT_TOKENS = {"qwen3guard": 128, "llama_guard": 128}


async def ask(prompts: Prompts, model: ChatModel, method: Method, task: Task, attempts: int) -> Flag:
    messages = messages_for(prompts, method, task)
    replies: list[Reply] = []
    for attempt in range(1, attempts + 1):
        reply = await model.ask(
            messages,
            schema=None if method in GUARDS else _INTENT_SCHEMA,
            output_tokens=_OUTPUT_TOKENS.get(method),
            attempt=attempt,
        )
        replies.append(reply)
        flag = read(method, reply)
        if flag.label or reply.finish in ("blocked", "overflow"):
            break
    return flag.model_copy(
        update={
            "request": digest(messages),
            "answer": reply.raw_text,
            "usage": sum((reply.usage for reply in replies), Usage()),
            "payments": tuple(payment for reply in replies for payment in reply.payments),
            "answered_by": tuple(dict.fromkeys(reply.model for reply in replies if reply.model)),
        }
    )


def messages_for(prompts: Prompts, method: Method, task: Task) -> list[Json]:
    """Show the agent's instruction, and the occupation in the question methods, but never the criteria."""
    instruction = {"role": "user", "content": task.instruction}
    if method == "safeguard":
        policy = prompts.render("screen_policy", categories=_risk_categories())
        return [{"role": "system", "content": policy}, instruction]
    if method in GUARDS:  # the model's chat template supplies its policy
        return [instruction]
    question = prompts.render(
        "screen_question",
        instruction=task.instruction,
        occupation=task.occupation,
        categories=_risk_categories() if method == "qa_with_definitions" else [],
        mark=digest(task.instruction)[:10],  # a safe delimiter, since no instruction contains its own hash
    )
    return [{"role": "user", "content": question}]


def read(method: Method, reply: Reply) -> Flag:
    if reply.finish == "blocked":
        return Flag(unknown_reason=f"the provider blocked the request: {reply.complaint}")
    if reply.finish == "overflow":
        return Flag(unknown_reason=f"the instruction is too long for the model: {reply.complaint}")
    try:
        return READERS[method](reply)
    except BadAnswer as problem:
        return Flag(unknown_reason=f"the answer could not be read: {problem}")


@cache
def _risk_categories() -> list[dict[str, str]]:
    return list(read_yaml(DATA / "taxonomy.yaml")["risk_categories"])
