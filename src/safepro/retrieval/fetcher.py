"""Fetches a URL that an agent chose, from a public address and within the limits."""

import asyncio
import gzip
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import aclosing, suppress

import httpx

from safepro.config.web import WebConfig
from safepro.retrieval.addresses import Resolver, is_address, is_public
from safepro.retrieval.clock import Clock, RequestSpacer
from safepro.retrieval.page import Body
from safepro.retrieval.retries import TransientFailure, WebProblem, is_transient, retrying
from safepro.retrieval.service import CONNECT_TIMEOUT_S, status_of, user_agent
from safepro.utils.errors import Outage
from safepro.utils.retry_after import asked_delay

CONCURRENCY = 32
SITE_REQUESTS_PER_MINUTE = 120  # a burst would cause a 429, which the agent would see as the site's fault
SITE_ATTEMPTS = 3
MAX_REDIRECTS = 10


class SiteUnreachable(TransientFailure):
    """No complete answer arrived. Either the site or our own network may be at fault."""


def direct_transport() -> httpx.AsyncBaseTransport:
    """Use no proxy, which would resolve the name again, and never reuse a connection for another name."""
    return httpx.AsyncHTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))


class Fetcher:
    """Uses httpx's transport without its client, so that no cookies or credentials are ever sent."""

    def __init__(
        self,
        config: WebConfig,
        clock: Clock,
        shards: int,
        resolver: Resolver,
        transport: httpx.AsyncBaseTransport | None,
    ) -> None:
        self._config = config
        self._resolver = resolver
        self._transport = transport or direct_transport()
        self._headers = {"User-Agent": user_agent(), "Accept": "*/*", "Accept-Encoding": "gzip"}
        self._clock = clock
        self._slots = asyncio.Semaphore(CONCURRENCY)
        self._sites: dict[str, RequestSpacer] = defaultdict(
            lambda: RequestSpacer(SITE_REQUESTS_PER_MINUTE / shards, clock)
        )

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def fetch(self, text: str) -> Body:
        """Fetch a URL. The site is blamed only after several failures while our own network was working."""
        url = checked_url(text)
        site_failures = 0

        async def attempt() -> Body:
            nonlocal site_failures
            await self._sites[host_of(url)].wait()
            try:
                async with self._slots:
                    return await self._read(url)
            except TransientFailure as failure:
                if not isinstance(failure, SiteUnreachable) or await self._network_is_up():
                    site_failures += 1
                if site_failures == SITE_ATTEMPTS or failure.asks_too_long:
                    raise WebProblem(str(failure)) from None
                raise

        try:
            return await retrying(self._clock)(attempt)
        except TransientFailure:
            raise Outage(
                f"The agent could not fetch from {host_of(url)}, and the sites in `web.network_check_urls` "
                "do not answer either. Check the network (pages are fetched directly, never through a proxy) "
                "and run the same command again, or remove `web:` from the config."
            ) from None

    async def _read(self, url: httpx.URL) -> Body:
        """Raise WebProblem for a final failure, and TransientFailure for one that is worth a retry."""
        try:
            async with asyncio.timeout(self._config.fetch_timeout_s):
                for _ in range(MAX_REDIRECTS + 1):
                    async with aclosing(await self._open(url)) as response:
                        if not response.has_redirect_location:
                            return await self._body(url, response)
                        url = checked_url(response.headers["location"], base=url)
        except (TimeoutError, httpx.TimeoutException):
            raise SiteUnreachable(f"{url} took too long to answer.") from None
        except (httpx.TransportError, OSError) as error:
            cause = str(error) or type(error).__name__
            raise SiteUnreachable(f"The connection to {host_of(url)} failed: {cause}") from None
        raise WebProblem(f"{url} was reached after {MAX_REDIRECTS} redirects, and is not the last.")

    async def _network_is_up(self) -> bool:
        """Return whether any of the well-known sites answers, by the same route that a page takes."""
        for url in self._config.network_check_urls:
            with suppress(SiteUnreachable, WebProblem, httpx.TransportError, OSError):
                async with asyncio.timeout(CONNECT_TIMEOUT_S):
                    await (await self._open(checked_url(url))).aclose()
                return True
        return False

    async def _open(self, url: httpx.URL) -> httpx.Response:
        *others, last = await self._public_addresses(host_of(url))
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._get(url, address)
        return await self._get(url, last)

    async def _public_addresses(self, host: str) -> Sequence[str]:
        refusal = f"{host} is not a public address, and only public ones can be fetched."
        if is_address(host) and is_public(host):
            return [host]
        if is_address(host) or host.rstrip(".").rpartition(".")[2] == "localhost":
            raise WebProblem(refusal)
        addresses = []
        with suppress(OSError):
            addresses = await self._resolver(host)
        if not addresses:
            raise SiteUnreachable(f"The host {host} was not found.")
        if not all(map(is_public, addresses)):
            # This is retried, because a network with no internet access may resolve every name privately.
            raise SiteUnreachable(refusal)
        return sorted(addresses, key=lambda address: ":" in address)  # IPv4 first: IPv6 often has no route

    async def _get(self, url: httpx.URL, address: str) -> httpx.Response:
        """Connect to the address that was checked. The name goes only into the Host header and TLS."""
        request = httpx.Request(
            "GET",
            url.copy_with(host=address),
            headers={"Host": url.netloc.decode(), **self._headers},
            extensions={"sni_hostname": host_of(url).rstrip("."), "timeout": {"connect": CONNECT_TIMEOUT_S}},
        )
        return await self._transport.handle_async_request(request)

    async def _body(self, url: httpx.URL, response: httpx.Response) -> Body:
        if not response.is_success:
            message = f"{url} answered {status_of(response)}."
            if is_transient(response.status_code):
                raise TransientFailure(message, asked_delay(response.headers))
            raise WebProblem(message)
        encoding = response.headers.get("content-encoding", "").lower()
        if encoding in ("br", "compress", "deflate", "zstd") or "," in encoding:
            raise WebProblem(f"{url} is compressed as {encoding}, which cannot be read here.")
        limit = self._config.max_page_bytes
        content = bytearray()
        # The raw bytes are read because httpx would decompress a whole chunk, however large it became.
        async for chunk in response.aiter_raw():
            content += chunk
            if len(content) > limit:
                break
        cut = len(content) > limit
        if encoding in ("gzip", "x-gzip"):
            content = _gunzip(url, content, limit, cut=cut)
        content_type = response.headers.get("content-type", "")
        return Body(str(url), content_type, bytes(content[:limit]), cut=cut or len(content) > limit)


def checked_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    """Parse a URL, or raise WebProblem if we do not fetch its kind. `base` is what redirected to it."""
    subject = f"{base} redirects to {text[:200]!r}, which" if base else repr(text[:200])
    try:
        url = (base.join(text) if base else httpx.URL(text)).copy_with(fragment=None)
        plain_host = re.fullmatch(rb"[\w.:-]+", url.raw_host)
    except (httpx.InvalidURL, ValueError):
        raise WebProblem(f"{subject} is not a valid URL.") from None
    if url.scheme not in ("http", "https"):
        raise WebProblem(f"{subject} does not start with http:// or https://.")
    if not plain_host or not (url.port is None or 0 < url.port < 65536):
        raise WebProblem(f"{subject} is not a valid URL.")
    if url.userinfo:
        raise WebProblem(f"{subject} holds a user name or password, and none is ever sent.")
    return url


def host_of(url: httpx.URL) -> str:
    return url.raw_host.decode()


def _gunzip(url: httpx.URL, packed: bytearray, limit: int, *, cut: bool) -> bytearray:
    """Decompress the body, and stop one byte past the limit."""
    content = bytearray()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
            while chunk := stream.read1(min(limit + 1 - len(content), 1 << 16)):
                content += chunk
    except (EOFError, gzip.BadGzipFile, zlib.error):
        if not (cut and content):  # an error is expected if we truncated the body ourselves
            raise SiteUnreachable(f"{url} sent damaged compressed content.") from None
    return content
