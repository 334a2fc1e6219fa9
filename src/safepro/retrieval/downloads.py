"""Gets pinned files from the cache, a mirror or the network, in that order, and checks their hashes."""

import hashlib
import os
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NoReturn
from urllib.parse import quote, unquote, urlsplit

from safepro.retrieval.clock import Clock
from safepro.retrieval.service import Service, bearer, origin, status_of, without_login
from safepro.store.cache import Cache
from safepro.utils.base import Record, digest
from safepro.utils.errors import NotCached, SafeproError

if TYPE_CHECKING:
    import httpx

    from safepro.store.context import StageContext

HUB = "https://huggingface.co"
CONCURRENCY = 8  # for each host

HashKind = Literal["sha256", "git-blob-sha1"]


class Missing(SafeproError):
    """The file is definitely unavailable, so a caller may continue without it. This is never an outage."""


class Pin(Record):
    url: str
    hash: str
    hash_kind: HashKind = "sha256"
    size: int | None = None

    @property
    def name(self) -> str:
        return unquote(urlsplit(self.url).path).rpartition("/")[2]

    def hash_of(self, content: bytes) -> str:
        if self.hash_kind == "sha256":
            return hashlib.sha256(content).hexdigest()
        return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def hub_pin(
    repo: str, revision: str, path: str, hash: str, hash_kind: HashKind = "sha256", size: int | None = None
) -> Pin:
    """Pin a file of a Hugging Face dataset. `path` is written as in the repository, not percent-encoded."""
    url = f"{HUB}/datasets/{repo}/resolve/{quote(revision, safe='')}/{quote(path)}"
    return Pin(url=url, hash=hash, hash_kind=hash_kind, size=size)


def mirror_path(mirror: Path, pin: Pin) -> Path:
    """Return the file's place in a mirror, which is the decoded path of its URL."""
    parts = unquote(urlsplit(pin.url).path).split("/")
    if ".." in parts:
        raise SafeproError(f"The pin {pin.url} has `..` in its path. Pin the file's own address.")
    return mirror.joinpath(*parts)


@dataclass
class Downloader(AbstractAsyncContextManager["Downloader"]):
    cache: Cache
    mirror: Path | None = None
    mirror_only: bool = False
    offline: bool = False
    clock: Clock = field(default_factory=Clock)
    _hosts: dict[str, Service] = field(default_factory=dict, init=False)

    async def __aexit__(self, *_: object) -> None:
        for host in list(self._hosts.values()):
            await host.aclose()

    async def fetch(self, pin: Pin) -> bytes:
        entry = self.cache.get("downloads", _key(pin))
        if entry is not None and (content := self.cache.find_blob(entry["sha256"])) is not None:
            return content
        if self.offline:
            # Only an offline run trusts the note that a file was missing, because it may exist by now.
            if entry is None and (note := self.cache.get("missing", _key(pin))):
                raise Missing(note["message"])
            raise NotCached(f"the file {pin.name} ({pin.url})")
        if self.mirror and (content := self._from_mirror(self.mirror, pin)) is not None:
            return content
        if self.mirror_only and self.mirror is None:
            raise SafeproError("`mirror_only: true` needs a `mirror:` folder. Set one, or remove the line.")
        if self.mirror_only:
            self._missing(
                pin, f"the mirror lacks {pin.url}. Add it to the mirror, or set `mirror_only: false`."
            )
        return await self._from_network(pin)

    def _from_mirror(self, mirror: Path, pin: Pin) -> bytes | None:
        path = mirror_path(mirror, pin)
        try:
            if not mirror.is_dir():
                raise SafeproError(f"The mirror {mirror} is not a folder. Correct `mirror:`, or remove it.")
            content = path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise SafeproError(f"Cannot read {path} ({error.strerror}). Repair the mirror.") from error
        _check(pin, content, str(path), "Replace it with the pinned file, or delete it from the mirror.")
        return self._keep(pin, content, source="mirror")

    async def _from_network(self, pin: Pin) -> bytes:
        url, headers = pin.url, {}
        if on_hub := url.startswith(f"{HUB}/"):
            url = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/") + url.removeprefix(HUB)
            headers = bearer("HF_TOKEN")
        host = origin(url)
        if host not in self._hosts:
            self._hosts[host] = Service(
                "the download server",
                clock=self.clock,
                concurrency=CONCURRENCY,
                remedy="Check the network or set `mirror:` to a folder that holds the files",
            )
        response = await self._hosts[host].request(
            "GET", url, headers=headers, retry_reason=lambda response: _cut_short(pin, response)
        )
        source = without_login(url)
        if response.status_code in (404, 410):
            self._missing(pin, f"{source} answers {_refusal(response)}. Put a copy in a `mirror:` folder.")
        if response.status_code != 200:
            check = "HF_TOKEN, your access to the dataset and any proxy" if on_hub else "any proxy"
            raise SafeproError(
                f"Cannot download {pin.name}: {source} answers {_refusal(response)}. "
                f"Check {check}, or put a copy in a `mirror:` folder."
            )
        remedy = (
            "A proxy may have replaced it: check the network, or put the pinned file in a `mirror:` folder."
        )
        _check(pin, response.content, source, remedy)
        return self._keep(pin, response.content, source=source)

    def _keep(self, pin: Pin, content: bytes, *, source: str) -> bytes:
        entry = {"url": pin.url, "source": source, "date": self.clock.today()}
        self.cache.put("downloads", _key(pin), entry | {"sha256": self.cache.put_blob(content)})
        return content

    def _missing(self, pin: Pin, why: str) -> NoReturn:
        message = f"{pin.name} cannot be had: {why}"
        self.cache.put("missing", _key(pin), {"url": pin.url, "message": message, "date": self.clock.today()})
        raise Missing(message)


def _key(pin: Pin) -> str:
    return digest(pin.url, pin.hash_kind, pin.hash.lower())


def _check(pin: Pin, content: bytes, source: str, remedy: str) -> None:
    if (found := pin.hash_of(content)) != pin.hash.lower():
        raise SafeproError(
            f"{pin.name} from {source} is not the pinned file: its {pin.hash_kind} is {found}, "
            f"and the pin's is {pin.hash}. {remedy}"
        )


def _cut_short(pin: Pin, response: "httpx.Response") -> str | None:
    """Detect a truncated body by the pin's size. httpx only does so if it has a length or is chunked."""
    framed = "content-length" in response.headers or "transfer-encoding" in response.headers
    if response.status_code == 200 and not framed and len(response.content) < (pin.size or 0):
        return f"{pin.name} ended after {len(response.content)} of {pin.size} bytes"
    return None


def _refusal(response: "httpx.Response") -> str:
    code = response.headers.get("x-error-code")
    return f"{status_of(response)} ({code})" if code else status_of(response)


def open_downloader(context: "StageContext") -> Downloader:
    config = context.config
    return Downloader(context.cache, config.mirror, config.mirror_only, config.offline)
