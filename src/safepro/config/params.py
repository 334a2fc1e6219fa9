"""The type of a model's `params`, which are sent with each of its requests."""

from typing import Annotated

from pydantic import AfterValidator

from safepro.config.provider import SET_BY_SAFEPRO, Fields

OUTPUT_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

_NOT_OF_THE_REQUEST = {"api_key", "base_url", "timeout", "max_retries", "headers", "extra_headers"}


def _can_be_sent(params: Fields) -> Fields:
    if isinstance(extra := params.get("extra_body"), dict):  # the OpenAI SDK's place for vendor fields
        params = {name: value for name, value in params.items() if name != "extra_body"} | extra
    if reserved := sorted(SET_BY_SAFEPRO.intersection(params)):
        raise ValueError(f"safepro sets {', '.join(reserved)} itself: remove it")
    if misplaced := sorted(_NOT_OF_THE_REQUEST.intersection(params)):
        raise ValueError(
            f"{', '.join(misplaced)} is no part of a request. The model's entry takes "
            "`api_key_env`, `base_url`, `headers`, `timeout_seconds` and `retries`"
        )
    caps = [params[name] for name in OUTPUT_CAPS if name in params]
    if len(caps) > 1 or any(type(cap) is not int or cap < 1 for cap in caps):
        raise ValueError("give one cap on a reply, such as `max_tokens`, as a whole number above 0")
    effort = params.get("reasoning_effort", "any")
    if not (isinstance(effort, str) and effort.isalpha() and effort.islower()):
        raise ValueError("`reasoning_effort` should be a word such as none, low, medium or high")
    return params


Params = Annotated[Fields, AfterValidator(_can_be_sent)]
