"""What a reader makes of a feed or a channel's page."""

from datetime import datetime
from typing import NamedTuple

from resources.errors import OperatorError


class Unreadable(OperatorError):
    """The reply is not what this kind of source should give."""


class Entry(NamedTuple):
    guid: str  # Empty if the source gave none.
    url: str | None
    title: str
    text: str
    published_at: datetime | None
    is_summary_only: bool = False


class Feed(NamedTuple):
    title: str
    entries: list[Entry]
