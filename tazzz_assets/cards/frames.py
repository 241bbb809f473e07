"""The stored form of a full card."""

from resources.compression import compress, decompress


def pack_card(card: bytes) -> bytes:
    return compress(card)


def unpack_card(frame: bytes) -> bytes:
    """Raises DamagedFrame."""
    return decompress(frame)
