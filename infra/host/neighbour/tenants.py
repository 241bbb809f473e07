"""The inventory's records. None holds an environment's values or a cron command."""

import hashlib
from typing import Literal

from msgspec import Struct

from infra.host.docker import Project

Kind = Literal[
    "project",
    "container",
    "volume",
    "bind mount",
    "project file",
    "env file",
    "port",
    "host name",
    "network",
    "cron",
]


class Item(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    name: str
    detail: str = ""
    path: str | None = None  # Set if an eviction would archive it.
    size_bytes: int | None = None
    shared_with: tuple[str, ...] = ()
    fault: str | None = None  # Why its data cannot be archived.


class Tenant(Struct, frozen=True):
    """A compose project, a container outside any, or the rest of the host."""

    name: str
    project: Project | None
    why_ours: str | None
    is_ours: bool
    items: list[Item]

    @property
    def key(self) -> str:
        return tenant_key(self.name)

    def item_key(self, item: Item) -> str:
        """Sizes and states are left out: they change all the time."""
        return self.key + _digest(f"{item.kind} {item.name} {item.path}")


class Inventory(Struct, frozen=True):
    tenants: list[Tenant]
    warnings: list[str]


def tenant_key(name: str) -> str:
    """The first half of the key of each of its lines."""
    return _digest(name)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:6]
