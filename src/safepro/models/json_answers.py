"""Builds the schema for a JSON answer, and parses the answer strictly."""

import re
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from safepro.models.replies import Reply
from safepro.utils.base import Json
from safepro.utils.text import each_key_once, parse_json

Shape = TypeVar("Shape", bound=BaseModel)

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class BadAnswer(ValueError):
    """The answer could not be parsed. The message is written so that it can be sent to the model."""


def parse_answer(reply: Reply, shape: type[Shape]) -> Shape:
    """The reply must be one JSON object and nothing else: JSON found inside prose may be a quotation."""
    if reply.finish == "length":
        raise BadAnswer("it was cut off at the output limit")
    text = reply.text.strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    try:
        # strict=False admits a raw line break in a string, which is not ambiguous.
        return shape.model_validate(parse_json(text, strict=False, object_pairs_hook=each_key_once))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc'])) or 'the answer'}: {e['msg']}" for e in error.errors()[:3])
        raise BadAnswer("; ".join(problems)) from error
    except ValueError as error:
        raise BadAnswer(f"it was not a single JSON object ({error})") from error


def strict_schema(shape: type[BaseModel]) -> Json:
    """Build the JSON schema as providers' strict modes need it: every key required, and no others allowed."""
    schema = shape.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        properties = part.get("properties", {})
        for described in (part, *properties.values()):
            for key in ("title", "description", "default"):  # a docstring must not change a cache key
                described.pop(key, None)
        if properties:
            part.update(required=list(properties), additionalProperties=False)
    return schema
