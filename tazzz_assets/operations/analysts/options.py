"""The options of an export. Dagster's definitions import this module, so it must not load Polars."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum

from resources.errors import UsageError
from tazzz_assets.catalog.parameters import BadParameter
from tazzz_assets.catalog.query import CarFilter

FILTER_NAMES = CarFilter.__struct_fields__


class Locale(StrEnum):
    """The language of the Excel that will open the file.

    Excel takes the field and decimal separators from the system, and a `sep=` line voids the BOM.
    """

    EN = "en"
    RU = "ru"


def parse_filters(given: Iterable[tuple[str, str]]) -> CarFilter:
    """Returns the filter of these names and values, by the rules of GET /cars. Raises UsageError."""
    values = defaultdict(list)
    for name, text in given:
        if name not in FILTER_NAMES:
            raise UsageError(f"There is no filter {name!r}; use {', '.join(FILTER_NAMES)}.")
        values[name].append(text)
    try:
        return CarFilter.from_mapping(values)
    except BadParameter as error:
        raise UsageError(f"Bad filter {error}.") from error
