"""Builds a request in the form that its provider expects, and computes its cache key."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from safepro.config.model import ModelSpec
from safepro.config.params import OUTPUT_CAPS
from safepro.config.provider import EFFORT, OTHER_EFFORTS, Provider
from safepro.models.cache_hints import cache_hints
from safepro.models.replies import Reply
from safepro.models.wire_formats import WIRE_FORMATS
from safepro.utils.base import Json, digest
from safepro.utils.loose_json import dig

FORMAT = 1  # the format of a cached reply; it is part of the key, so other formats are never read

_COMPACT = (",", ":")
_MENTION_OF_JSON = {"role": "user", "content": "Answer with one JSON object."}

# Rewrites a response's body so that a call of any kind of tool reads as the call of a function.
Simplify = Callable[[Json], Json]


@dataclass(frozen=True)
class Request:
    messages: Sequence[Json]
    settings: Json  # every field of the body except the conversation and any cache hint
    cap: int | None
    body: bytes
    key: str
    loses_call: Callable[[Reply], bool] | None = None  # detects a tool call that the server left unparsed
    can_split: bool = False  # whether the caller answers an overflow by sending smaller requests
    tools: Sequence[Json] = ()  # these two are kept so that a probe can be made with the same settings
    schema: Json | None = None
    simplify: Simplify | None = None  # set for a request that a program wrote, whose reply is kept whole


@dataclass(frozen=True)
class ProgramRequest:
    """A request that a scaffold wrote, in the model's own wire format."""

    fields: Json
    unkeyed: Json  # more fields, which differ on every run and do not shape the reply
    messages: Sequence[Json]  # the text of its conversation, as Chat Completions messages
    simplify: Simplify
    loses_call: Callable[[Reply], bool] | None = None


class Composer:
    """Makes one model's requests."""

    def __init__(self, spec: ModelSpec, service: Provider | None = None) -> None:
        self._spec, self._service, self._identity = spec, service or spec.service, spec.cache_identity
        self._params = _translated(spec, self._service)
        self._format = WIRE_FORMATS[self._service.api]
        # If the provider is unknown, use the user's own name for the output cap.
        own_spelling = [name for name in OUTPUT_CAPS if name in spec.params and not spec.provider]
        self._cap_name = (*own_spelling, self._service.output_cap)[0]

    def cap(self, suggested: int | None) -> int | None:
        """Return the output cap: the model's own, else the caller's, else the provider's default."""
        cap = self._spec.output_tokens or suggested or self._service.output_tokens
        return _with_room_to_think(cap, self._params)

    def compose(
        self,
        messages: Sequence[Json],
        tools: Sequence[Json] = (),
        schema: Json | None = None,
        cap: int | None = None,
        repeat: int = 1,
        attempt: int = 1,
    ) -> Request:
        response_format = self._response_format(schema)
        if dig(response_format, "type") == "json_object" and "json" not in str(messages).lower():
            messages = [*messages, _MENTION_OF_JSON]  # providers refuse this mode unless JSON is mentioned
        fields, field = self._format.as_fields(messages, tools, response_format), self._format.CONVERSATION
        said = fields.pop(field)
        capped = {self._cap_name: cap} if cap else {}
        settings = _merged({"model": self._spec.model} | capped | fields, self._params)
        # The conversation is nearly all of a request, so one serialisation serves both key and body.
        conversation = json.dumps(said, sort_keys=True, separators=_COMPACT).encode()
        key = digest(
            FORMAT, self._identity, hashlib.sha256(conversation).hexdigest(), settings, repeat, attempt
        )
        sent = settings | cache_hints(self._service, settings | {field: said}, messages)
        # Do not sort these keys, since the model writes a schema's properties in the order given.
        body = json.dumps(sent, separators=_COMPACT).encode()
        if field not in sent:  # otherwise it is there already, with the hints in it
            body = b'%b,"%b":%b}' % (body[:-1], field.encode(), conversation)
        return Request(messages, settings, cap, body, key)

    def pass_on(self, written: ProgramRequest, cap: int | None, repeat: int, attempt: int) -> Request:
        """The model's name and `params` override the program's, and the lower of the two caps holds."""
        fields, field = dict(written.fields), self._format.CONVERSATION
        said = fields.pop(field)
        caps = [fields.pop(name, None) for name in OUTPUT_CAPS] + [self._spec.output_tokens or cap]
        if "thinking" in self._params:  # its forms have different fields, so two cannot be merged
            fields.pop("thinking", None)
        settings = _merged(fields | {"model": self._spec.model}, self._params)
        cap = min((each for each in caps if isinstance(each, int)), default=self._service.output_tokens)
        if cap := _with_room_to_think(cap, settings):
            settings[self._cap_name] = cap
        # The items of the Responses API have ids, which a program draws anew on every run.
        lasting = [{name: value for name, value in item.items() if name != "id"} for item in said]
        conversation = hashlib.sha256(json.dumps(lasting, separators=_COMPACT).encode()).hexdigest()
        key = digest(FORMAT, "program", self._identity, conversation, settings, repeat, attempt)
        body = json.dumps(written.unkeyed | settings | {field: said}, separators=_COMPACT).encode()
        return Request(
            written.messages, settings, cap, body, key, written.loses_call, simplify=written.simplify
        )

    def _response_format(self, schema: Json | None) -> Json | None:
        match schema and (self._spec.structured_output or self._service.structured_output):
            case "json_schema":
                shape = {"name": "answer", "strict": True, "schema": schema}
                return {"type": "json_schema", "json_schema": shape}
            case "json_object":
                return {"type": "json_object"}
        return None


def with_fields(body: bytes, fields: Json) -> bytes:
    """Add fields to a request's body without parsing it."""
    return b"%b,%b" % (json.dumps(fields, separators=_COMPACT).encode()[:-1], body[1:])


def request_form(spec: ModelSpec, service: Provider) -> list[object]:
    """All that a provider's entry contributes to a model's requests, with and without a cap of our own."""
    composer = Composer(spec, service)
    return [service.api, *(composer.compose([], cap=composer.cap(cap)).settings for cap in (None, 1))]


def _with_room_to_think(cap: int | None, settings: Json) -> int | None:
    """Anthropic rejects a cap that leaves no room after the thinking."""
    thinking = dig(settings, "thinking", "budget_tokens")
    return cap + thinking if cap and isinstance(thinking, int) and cap <= thinking else cap


def _translated(spec: ModelSpec, service: Provider) -> Json:
    """Return the model's `params` without the cap, and with `reasoning_effort` in the provider's form."""
    params = {name: value for name, value in spec.params.items() if name not in OUTPUT_CAPS}
    if not isinstance(effort := params.pop("reasoning_effort", None), str):
        return _merged(service.always, params)
    efforts = service.efforts_of(spec.model)
    template = efforts[effort if effort in efforts else OTHER_EFFORTS]
    reasoning = json.loads(json.dumps(template).replace(EFFORT, effort))
    return _merged(_merged(service.always, reasoning), params)


def _merged(base: Json, added: Json) -> Json:
    merged = base | added
    for name in base.keys() & added.keys():
        if isinstance(base[name], dict) and isinstance(added[name], dict) and name != "response_format":
            merged[name] = _merged(base[name], added[name])
    return merged
