"""Reading a source's reply within limits. The parsers take the square of the size on some broken markup."""

from collections.abc import Callable
from typing import TypeVar

from resources.parsing import PastLimit
from resources.parsing.isolation import run_isolated
from tazzz_assets.news.collecting.entries import Unreadable

T = TypeVar("T")


def read_within(processor_seconds: float, read: Callable[..., T], data: bytes, *arguments: object) -> T:
    """`read(data, *arguments)`, where `read` is a module's own function."""
    try:
        return run_isolated(processor_seconds, read, data, *arguments)
    except PastLimit as error:
        raise Unreadable(f"The reply is past a limit: {error}.") from None
