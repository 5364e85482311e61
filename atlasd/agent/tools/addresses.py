"""Web addresses, and what the lists in policy say of them. There is no I/O here."""

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from atlas_store.errors import UsageError

_PORTS = {"http": 80, "https": 443}
_ENTRY = re.compile(r"(?:\[(.+)\]|([^:]+))(?::(\d+))?")
_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+", re.ASCII)


@dataclass(frozen=True)
class Address:
    """A URL in the one spelling that is both checked and fetched."""

    scheme: str
    host: str
    port: int
    target: str

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Raises `UsageError` for all but plain http and https."""
        try:
            parts = urlsplit(url.strip())
            host, port = _plain_host(parts.hostname or ""), parts.port
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            if parts.scheme in _PORTS and _HOST.fullmatch(host) and "@" not in parts.netloc:
                safe = quote(target, safe="%/?=&:;,+@!$'()*~[]")
                return cls(parts.scheme, host, port or _PORTS[parts.scheme], safe)
        except ValueError:
            pass
        fix = "Give an http or https URL with no user name in it."
        raise UsageError(f"{url[:200]!r} cannot be fetched.", fix)

    @property
    def site(self) -> str:
        """The host, with the port unless that is the usual one."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.site}{self.target}"


def listed(entries: Sequence[str], host: str, port: int) -> str | None:
    """The entry that covers a host: itself, a domain above it, or else `*`."""
    for entry in entries:
        if (found := _ENTRY.fullmatch(entry)) and int(found[3] or port) == port:
            name = _plain_host((found[1] or found[2]).removeprefix("*."))
            if f".{_plain_host(host)}".endswith(f".{name}"):
                return entry
    return "*" if "*" in entries else None


def is_public(number: str) -> bool:
    """Whether an IP address is on the internet, and not of this machine or its own network."""
    address = ipaddress.ip_address(_plain_host(number))
    return address.is_global and not address.is_multicast


def _plain_host(host: str) -> str:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return (host if host.isascii() else host.encode("idna").decode()).lower().rstrip(".")
    return str(getattr(address, "ipv4_mapped", None) or address)
