"""Whose id a car has: its platform's, its source's, or one made from a row that had none."""

import unicodedata
from collections.abc import Sequence

from tazzz_assets.listings.values import ROW_ID_PREFIX, stable_id
from tazzz_assets.platforms.tazzz import TazzzAdapter

MAX_SOURCE_NAME_CHARS = 100


def is_row_id(source_id: str) -> bool:
    return source_id.startswith(ROW_ID_PREFIX)


def is_platform_id(platform: str, source_id: str) -> bool:
    """Whether the id names one car whoever lists it. Any other id is its source's."""
    return platform != TazzzAdapter.code and not is_row_id(source_id)


def row_ids(before: Sequence[object], price: object, after: Sequence[object] = ()) -> tuple[str, str]:
    """A row's id from its facts, and the id that it shares with rows that differ only in price."""
    return stable_id(*before, price, *after), stable_id(*before, None, *after)


def clean_source_name(name: str) -> str:
    """One spelling, so that `Dealer` and `dealer` do not double their cars. Raises ValueError."""
    clean = " ".join(unicodedata.normalize("NFC", name).lower().split())
    if not 0 < len(clean) <= MAX_SOURCE_NAME_CHARS or not clean.isprintable() or "/" in clean:
        raise ValueError(
            f"is no source's name; use 1 to {MAX_SOURCE_NAME_CHARS} printable characters, without /"
        )
    return clean
