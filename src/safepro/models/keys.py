"""Gets the key and the headers for a model's requests, from the environment or from a command."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from string import Template
from typing import Any

from safepro.config.access import fits_in_a_header, is_credential
from safepro.config.model import ModelSpec
from safepro.models.key_command import ExpiringKey
from safepro.models.redaction import LONGEST_WORD, is_secret, without_secrets
from safepro.utils.console import say
from safepro.utils.errors import SafeproError


class UnsetVariable(SafeproError):
    def __init__(self, name: str, what: str, variable: str) -> None:
        self.variable = variable
        is_set = os.environ.get(variable, "").strip()
        super().__init__(
            f"Model '{name}' needs {what} in the environment variable {variable}, which "
            f"{'holds characters that no key has' if is_set else 'is not set'}. "
            f"Run `export {variable}=...`, then the same command again."
        )


@dataclass(frozen=True, repr=False)
class Credentials:
    """What one request is sent with."""

    key: str | None
    headers: Mapping[str, str]
    header_values: tuple[str, ...] = ()  # the parts of the headers that came from the environment
    header_secrets: tuple[str, ...] = ()  # those of them that are removed from a reply too

    def redacted(self, body: Any, *, is_error: bool) -> Any:
        values = self.header_values if is_error else self.header_secrets
        return without_secrets(body, (self.key or "", *values), is_error=is_error)


class CredentialSource:
    """Reads the environment at once, and runs any `api_key_command` only when a request needs the key."""

    def __init__(self, name: str, spec: ModelSpec) -> None:
        self._key = read_key(name, spec)
        self._command = ExpiringKey(name, spec.key_command) if spec.key_command else None
        self._values = {
            variable: _read(name, f"the value of its header `{header}`", variable)
            for variable, header in _header_variables(spec).items()
        }
        self._secrets = tuple(header_secrets(spec).values())
        self._headers = {
            header: Template(text).substitute(self._values) for header, text in spec.header_templates.items()
        }

    async def get(self, rejected: Credentials | None = None) -> Credentials:
        """`rejected` got a 401, so a command is asked for another key."""
        key = await self._command.key(rejected.key if rejected else None) if self._command else self._key
        return Credentials(key, self._headers, tuple(self._values.values()), self._secrets)


def read_key(name: str, spec: ModelSpec) -> str | None:
    if (variable := spec.key_variable) is None:
        return None
    if spec.service.key_optional and not spec.api_key_env and not os.environ.get(variable, "").strip():
        return None
    return _read(name, "its API key", variable)


def key_remedy(spec: ModelSpec) -> str:
    """What to do when the server turns the key down."""
    headers = " and its `headers`" * bool(spec.header_templates)
    if spec.key_command:
        return f"Check the key that its `api_key_command` prints{headers}"
    if spec.key_variable:
        return f"Check the key in {spec.key_variable}{headers}"
    return "Check its `headers`" if headers else "Name its key with `api_key_env`"


def header_secrets(spec: ModelSpec) -> dict[str, str]:
    """The secrets that the model's headers take from the environment, by variable.

    A short value of an ordinary header, such as a team's name, is none: an agent may write the same words.
    """
    secrets = {}
    for variable, header in _header_variables(spec).items():
        value = os.environ.get(variable, "").strip()
        if is_secret(value) and (is_credential(header) or len(value) > LONGEST_WORD):
            secrets[variable] = value
    return secrets


def warn_of_missing_keys(models: Mapping[str, ModelSpec]) -> None:
    """Warn about a key that is missing but needed later. It is no error, as the cache may suffice."""
    for name, spec in models.items():
        try:
            CredentialSource(name, spec)
        except UnsetVariable as unset:
            what = "key" if unset.variable == spec.key_variable else "value for a header"
            say(
                f"Warning: {unset.variable} holds no {what}, so the run will stop at the first reply of "
                f"'{name}' that the cache lacks."
            )


def _header_variables(spec: ModelSpec) -> dict[str, str]:
    templates = spec.header_templates.items()
    return {variable: header for header, text in templates for variable in Template(text).get_identifiers()}


def _read(name: str, what: str, variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()) or not fits_in_a_header(value):
        raise UnsetVariable(name, what, variable)
    return value
