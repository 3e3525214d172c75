"""Keep a submitter's URL away from the addresses that only our own machines can reach."""

import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

import httpx

Resolver = Callable[[str, int], Sequence[str]]
"""Gives a host's addresses, or raises OSError."""

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Azure's platform services answer on this address, from inside its machines only.
_CLOUD_INTERNAL = IPv4Address("168.63.129.16")
_EXAMPLE = "Write it as in https://api.example.com/v1."


class AddressRefused(Exception):
    """The URL may not be called. The message says why, and never quotes more than its host."""


class HostNotFound(AddressRefused):
    """The host has no address, which may pass."""


@dataclass(frozen=True, slots=True)
class CheckedUrl:
    url: httpx.URL
    addresses: tuple[str, ...]
    """Connect to these: a second look-up of the name may give others."""


def resolve(host: str, port: int) -> list[str]:
    return [str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def check_url(
    url: str, *, allowed_hosts: frozenset[str], allow_private: bool = False, resolver: Resolver = resolve
) -> CheckedUrl:
    """Refuse a URL unless all its host's addresses are public, or the host (or `host:port`) is allowed."""
    parsed = _parse(url)
    host = parsed.raw_host.decode("ascii")
    port = parsed.port or (443 if parsed.scheme == "https" else 80)
    addresses = _addresses(host, port, resolver)
    allowed = {entry.strip().lower() for entry in allowed_hosts}
    names = {host, host.rstrip("."), f"[{host}]", f"[{host}]:{port}" if ":" in host else f"{host}:{port}"}
    if not (allow_private or allowed & names or all(map(_is_public, addresses))):
        raise AddressRefused(
            f"{host} is a private or loopback address, which this site does not call. Use a public endpoint, "
            "run `countboard eval` on your own machine, or ask the site's operator to list the host in "
            "COUNTBOARD_ALLOWED_ENDPOINT_HOSTS."
        )
    return CheckedUrl(parsed, tuple(dict.fromkeys(map(str, addresses))))


def _parse(url: str) -> httpx.URL:
    # The parser that connects is the one that checks, so the two cannot disagree on the host.
    try:
        parsed = httpx.URL(url.strip())
        host = parsed.host
    except (httpx.InvalidURL, ValueError):
        raise AddressRefused(f"The endpoint's URL is malformed. {_EXAMPLE}") from None
    if parsed.scheme not in ("http", "https"):
        raise AddressRefused(f"The endpoint's URL must start with https:// or http://. {_EXAMPLE}")
    if parsed.userinfo:
        raise AddressRefused("The endpoint's URL must not hold credentials. Give the key as api_key.")
    if "?" in url or "#" in url:
        raise AddressRefused("The endpoint's URL must not have a query or fragment. Give a key as api_key.")
    if not host or not (parsed.port is None or 0 < parsed.port < 65536):
        raise AddressRefused(f"The endpoint's URL has no valid host and port. {_EXAMPLE}")
    return parsed


def _addresses(host: str, port: int, resolver: Resolver) -> list[IPv4Address | IPv6Address]:
    try:
        return [ip_address(host)]
    except ValueError:
        pass
    try:
        found = [ip_address(address) for address in resolver(host, port)]
    except (OSError, ValueError):
        found = []
    if not found:
        raise HostNotFound(f"The host {host} was not found. Check the spelling of the endpoint's URL.")
    return found


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address != _CLOUD_INTERNAL
    if address in _NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    if wrapped := address.ipv4_mapped or address.sixtofour:
        return _is_public(wrapped)
    return address in _GLOBAL_UNICAST and address.is_global
