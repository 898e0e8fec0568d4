"""Where a webhook may go. Nothing here touches the network."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

from bothways.errors import Invalid

Address = IPv4Address | IPv6Address
Networks = Sequence[IPv4Network | IPv6Network]

HOW_TO_ALLOW = "The operator can allow a private network with BOTHWAYS_WEBHOOK_NETWORKS."

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# `ipaddress` calls these global: protocol assignments (before 3.11.10), and Azure's host agent.
_NOT_PUBLIC = (IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32"))


def is_allowed(address: Address, networks: Networks) -> bool:
    """Whether it is public, or in one of the operator's networks."""
    if isinstance(address, IPv6Address):
        address = _carried_ipv4(address) or address
    if any(address in network for network in networks):
        return True
    if isinstance(address, IPv6Address):
        return address.is_global and address in _GLOBAL_UNICAST
    is_special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not is_special


def check_url(url: str, networks: Networks) -> None:
    """Refuse what the URL itself gives away. A name's addresses are checked at each attempt."""
    try:
        parts = urlsplit(url)
        is_http = parts.scheme in ("http", "https") and parts.port != 0
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        is_http, host = False, ""
    if not (is_http and host and url.isprintable()) or " " in url:
        raise Invalid('"webhook" should be a URL such as https://example.com/hooks/bothways.')
    if "@" in parts.netloc:
        raise Invalid(
            '"webhook" holds a user name or password. Remove it, and let the receiver check the '
            "webhook's signature."
        )
    addresses = _evident_addresses(host.rstrip("."))
    if addresses and not any(is_allowed(address, networks) for address in addresses):
        raise Invalid(f'"webhook": {host} is not a public address. {HOW_TO_ALLOW}')


def _carried_ipv4(address: IPv6Address) -> IPv4Address | None:
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


def _evident_addresses(host: str) -> list[Address]:
    if host.rpartition(".")[2] == "localhost":
        return [IPv4Address("127.0.0.1"), IPv6Address("::1")]
    with suppress(ValueError):
        return [ip_address(host)]
    with suppress(OSError):  # Resolvers also read 127.1 and 0x7f000001 as addresses.
        return [IPv4Address(socket.inet_aton(host))]
    return []
