"""Which private hosts a source's links and redirects may lead to."""

import ipaddress

import httpx

from resources.http import host_of, parse_url
from resources.http.addresses import is_loopback, is_public


def own_hosts(url: httpx.URL, first_url: str | None) -> set[str]:
    """The host that the operator typed. One that a public source has moved to is a stranger's choice."""
    added = parse_url(first_url) if first_url else url
    return {host_of(added), host_of(url)} if is_local(added.host) else {host_of(added)}


def is_local(host: str) -> bool:
    """By its spelling alone: what a name resolves to is up to the name's owner."""
    try:
        return not is_public(str(ipaddress.ip_address(host)))
    except ValueError:
        return is_loopback(host)
