from datetime import UTC, datetime

import pytest

from resources.cursors import BadCursor, decode_cursor, encode_cursor
from tazzz_assets.audience.changes.feed import ChangeKind, FeedCursor, LogState
from tazzz_assets.catalog.sorts import Position, Sort
from tazzz_assets.news.reading import NewsPosition

NOON = datetime(2026, 1, 2, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("released", "position"),
    [
        ("WyJuZXdlc3QiLCIyMDI2LTAxLTAyVDEyOjAwOjAwWiIsN10", Position(Sort.NEWEST, NOON, 7)),
        ("WyJwcmljZV9hc2MiLG51bGwsN10", Position(Sort.PRICE_ASC, None, 7)),
        (
            "W1siaG9tZSIsOSwxLCIyIl0sNSwiYWRkZWQiLDdd",
            FeedCursor(LogState("home", 9, 1, "2"), 5, ChangeKind.ADDED, 7),
        ),
        ("WyIyMDI2LTAxLTAyVDEyOjAwOjAwWiIsN10", NewsPosition(NOON, 7)),
    ],
)
def test_the_cursors_of_the_release_keep_their_meaning(released, position):
    assert (decode_cursor(released, type(position)), encode_cursor(position)) == (position, released)


@pytest.mark.parametrize("cursor", ["", "a", "é", "W10", "WzFd!", encode_cursor([1] * 200)])
def test_anything_else_is_refused(cursor):
    with pytest.raises(BadCursor):
        decode_cursor(cursor, tuple[int, ...] if cursor != "W10" else NewsPosition)
