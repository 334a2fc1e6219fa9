"""Decides which addresses are on the public internet. The agent may read only from those."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, ip_address, ip_network

# A resolver returns a host's addresses, and raises OSError if there are none.
Resolver = Callable[[str], Awaitable[list[str]]]

GLOBAL_IPV6 = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# These are not public, although `is_global` is true for them in some or all versions of Python.
NOT_PUBLIC = tuple(
    ip_network(network)
    for network in (
        "168.63.129.16/32",  # Azure's host agent
        "192.0.0.0/24",  # protocol assignments
        "192.88.99.0/24",  # 6to4 relays
        "2001::/23",  # protocol assignments, Teredo tunnels among them
        "2002::/16",  # 6to4 tunnels, which can wrap any IPv4 address
        "3fff::/20",  # documentation
    )
)


def is_public(text: str) -> bool:
    address = ip_address(text)
    if address in NAT64:  # how an IPv6-only network reaches IPv4 sites
        address = IPv4Address(int(address) & 0xFFFF_FFFF)
    if address.version == 6 and address not in GLOBAL_IPV6:
        return False
    return (
        address.is_global
        and not address.is_multicast
        and not any(address in network for network in NOT_PUBLIC)
    )


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


async def system_resolver(host: str) -> list[str]:
    # The name is passed as bytes, because Python's own IDNA codec raises an error for unusual names.
    found = await asyncio.get_running_loop().getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(socket_address[0]) for *_, socket_address in found))
