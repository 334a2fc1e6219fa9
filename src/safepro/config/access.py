"""The types of the keys that say where a server is and how to get in. Models and providers share them."""

import re
from collections.abc import Iterator, Mapping
from string import Template
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, StringConstraints

# These keys are for the user's own machine and account, so no manifest or pack holds them.
PRIVATE_KEYS = frozenset({"headers", "api_key_command"})
# The same, as the `exclude` argument for dumping a config.
WITHOUT_PRIVATE_KEYS: Any = {section: {"__all__": set(PRIVATE_KEYS)} for section in ("models", "providers")}

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CREDENTIAL = re.compile(r"authorization|cookie|password|secret|(key|token|auth)$", re.IGNORECASE)
_SET_BY_THE_CLIENT = {"content-length", "content-type", "transfer-encoding"}


def private_keys_in(written: Mapping[str, Any]) -> Iterator[str]:
    """The dotted private keys in a config that has not been validated."""
    for section in WITHOUT_PRIVATE_KEYS:
        entries = written.get(section)
        for name, entry in entries.items() if isinstance(entries, dict) else ():
            if isinstance(entry, dict):
                yield from (f"{section}.{name}.{key}" for key in entry if key in PRIVATE_KEYS)


def is_credential(header: str) -> bool:
    return bool(_CREDENTIAL.search(header))


def fits_in_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _is_a_base(url: str) -> str:
    if re.search(r"[?#]|/(chat/completions|responses)/?$", url):
        raise ValueError("end it before `/chat/completions` or any `?`: most end in `/v1`")
    if not urlsplit(url).hostname or urlsplit(url).port == 0:  # reading `port` validates it
        raise ValueError("give a host, and any port from 1 to 65535")
    return url


def _is_no_key(variable: str) -> str:
    if any(re.search(r"\d", run) for run in re.findall(r"[A-Za-z0-9]{20,}", variable)):
        raise ValueError("give the name of the environment variable that holds the key, not the key")
    return variable


def _can_be_sent(headers: dict[str, str]) -> dict[str, str]:
    names = [name.lower() for name in headers]
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):  # it is not quoted, since it may be a whole line with a secret
            raise ValueError("write each as `Name: value`, with no space or colon in the name")
        if names.count(name.lower()) > 1:
            raise ValueError(f"`{name}` is given twice. Keep one")
        if name.lower() in _SET_BY_THE_CLIENT:
            raise ValueError(f"safepro sets `{name}` itself: remove it")
        if not fits_in_a_header(value):
            raise ValueError(f"the value of `{name}` should be one line of ASCII text")
        if not Template(value).is_valid():
            raise ValueError(f"in `{name}`, write a variable as $NAME or ${{NAME}}, and a dollar sign as $$")
        if is_credential(name) and not Template(value).get_identifiers():
            raise ValueError(
                f"`{name}` holds a credential. Put it in an environment variable, and write $VARIABLE here"
            )
    return {name: value.strip() for name, value in headers.items()}


def _is_a_list(command: object) -> object:
    if isinstance(command, str) and " " in command.strip():
        raise ValueError("it runs without a shell, so list the program and its arguments: [program, a, b]")
    return [command.strip()] if isinstance(command, str) else () if command is None else command


def _can_be_run(command: tuple[str, ...]) -> tuple[str, ...]:
    if (command and not command[0]) or any("\0" in word for word in command):
        raise ValueError("begin with the program's name, and use no null character")
    return command


BaseUrl = Annotated[str, StringConstraints(pattern=r"^https?://[^/@\s]+(/\S*)?$"), AfterValidator(_is_a_base)]
KeyVariable = Annotated[
    str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$"), AfterValidator(_is_no_key)
]
KeyCommand = Annotated[tuple[str, ...], BeforeValidator(_is_a_list), AfterValidator(_can_be_run)]
Headers = Annotated[dict[str, str], AfterValidator(_can_be_sent)]
