"""The HTTP client under both SDKs: its proxy, its TCP keep-alive, and the words for its failures."""

import os
import socket

import aiohttp
import httpx2
import openai

CONNECT_SECONDS = 15
KEEP_ALIVE_SECONDS = 60  # cloud NATs drop a connection that has been idle for 120 to 350 seconds

# A proxy on another machine would take these for addresses of its own.
_LOOPBACK = ("localhost", "*.localhost", "127.0.0.0/8", "0.0.0.0", "[::1]")
# macOS has TCP_KEEPALIVE in place of TCP_KEEPIDLE.
_KEEP_ALIVE_TIMERS = ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL")


class Transport:
    def __init__(self, connections: int) -> None:
        self._connections = connections
        self.proxy: str | None = None  # without any user name and password
        self.http = openai.DefaultAioHttpClient(
            follow_redirects=False,  # a redirect could send the request to any address
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            mounts={f"all://{host}": None for host in _LOOPBACK},
        )

    def aim_at(self, url: httpx2.URL) -> None:
        """Find the address's proxy, and turn on keep-alive, for which the SDK's aiohttp has no option."""
        route = vars(self.http._transport_for_url(url))
        self.proxy = route["proxy"] and str(route["proxy"].url).rstrip("/")
        route["client"] = lambda: aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                ssl=route["ssl_context"],
                limit=self._connections,
                keepalive_timeout=route["limits"].keepalive_expiry,
                socket_factory=_socket,
            )
        )

    @property
    def proxy_note(self) -> str:
        """What to add to a complaint that the proxy may be to blame for."""
        if not self.proxy:
            return ""
        return f", through the proxy {self.proxy} (check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY)"


def describe_failure(error: BaseException) -> tuple[str, bool]:
    """Return words that complete "The server ...", and whether it could not be reached at all.

    They come from aiohttp's error, since the SDK reports a dropped connection as a time-out.
    """
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, aiohttp.ClientSSLError):
            return "failed the TLS check (SSL_CERT_FILE names a certificate to trust)", True
        if isinstance(cause, aiohttp.ClientHttpProxyError):
            return f"could not be reached (HTTP {cause.status} from the proxy)", True
        if isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            number = cause.errno or 0
            return "could not be reached" + f" ({os.strerror(number)})" * (number > 0), True
        cause = cause.__cause__
    return "dropped the connection", False


def _socket(address: aiohttp.AddrInfoType) -> socket.socket:
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for timer in _KEEP_ALIVE_TIMERS:
        if hasattr(socket, timer):
            made.setsockopt(socket.IPPROTO_TCP, getattr(socket, timer), KEEP_ALIVE_SECONDS)
    return made
