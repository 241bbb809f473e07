"""The stored form of a full card: a zstd frame that names one of the dictionaries shipped beside this file.

Stored cards need their dictionary, so a file there is never changed or removed. To add a better one, save
`synthetic.card_dictionary.train_card_dictionary(N)` as `N.zdict` with the next N; the highest compresses.
Raise `BUILDER_VERSION` with it, so that the earlier release rebuilds those cards after a step back.
"""

from operator import attrgetter
from pathlib import Path

from resources.compression import FAST_LEVEL, decompress, ship_dictionary

DICTIONARIES_FOLDER = Path(__file__).with_name("dictionaries")
# It spans a dictionary and the largest card. A wider one has larger tables to copy for each card.
_WINDOW_LOG = 18

_SHIPPED = [ship_dictionary(path.read_bytes(), _WINDOW_LOG) for path in DICTIONARIES_FOLDER.glob("*.zdict")]
CARD_DICTIONARY = max(_SHIPPED, key=attrgetter("id"))


def pack_card(card: bytes) -> bytes:
    return CARD_DICTIONARY.compress(card, FAST_LEVEL)


def unpack_card(frame: bytes) -> bytes:
    """Also opens a frame made without a dictionary. Raises DamagedFrame."""
    return decompress(frame)
