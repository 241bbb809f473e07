"""Resolves hosts, and tells the public addresses that an untrusted link may lead to from the others."""

import ipaddress
import socket
from collections.abc import Callable, Sequence

# A resolver returns a host's IP addresses. It runs in a thread, and raises socket.gaierror.
Resolver = Callable[[str], Sequence[str]]

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
# Older Pythons take most of this network for global.
_PROTOCOL_ASSIGNMENTS = ipaddress.ip_network("192.0.0.0/24")


def system_resolver(host: str) -> list[str]:
    found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS
    translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
    if wrapped := translated or address.ipv4_mapped or address.sixtofour:
        return is_public(str(wrapped))
    return address.is_global and address in _GLOBAL_UNICAST


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
