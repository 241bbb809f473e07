"""What only the full card shows, and depends on other cars or on the past. Added on read, never stored."""

from msgspec import Struct

# Expressions over `picked`, the selected car.
INPUTS: tuple[str, ...] = ()


class FullOverlays(Struct):
    pass


def with_full_overlays(card: bytes) -> bytes:
    """The other arguments are the values of `INPUTS`."""
    return card
