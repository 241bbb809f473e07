"""What an export may be asked for. Dagster's definitions read this, so it must not load Polars."""

from collections.abc import Iterable
from enum import StrEnum

from resources.errors import UsageError
from tazzz_assets.catalog.query import BadParameter, CarFilter, parse_query

FILTER_NAMES = CarFilter.__struct_fields__


class Locale(StrEnum):
    """Excel takes the separator and the decimal mark from the system, and a `sep=` line voids the BOM."""

    EN = "en"
    RU = "ru"


def parse_filters(given: Iterable[tuple[str, str]]) -> CarFilter:
    """By the rules of GET /cars."""
    pairs = list(given)
    for name, text in pairs:
        if name not in FILTER_NAMES:
            raise UsageError(f"There is no filter {name!r}; use {', '.join(FILTER_NAMES)}.")
        if text != text.encode(errors="replace").decode():
            raise UsageError(f"Bad filter {name}: it is not UTF-8 text.")
    try:
        return parse_query(pairs)
    except BadParameter as error:
        raise UsageError(f"Bad filter {error}.") from error
