"""Reading a search's parameters. A malformed one raises ValueError."""

from collections.abc import Mapping

from infra.demo.standins.catalogue import Bounds, Catalogue, Found, Wanted
from infra.demo.standins.sites import Request
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.model import Listing

MAX_PAGE_LENGTH = 100


def bounds(low: str | None, high: str | None, unit: int = 1) -> Bounds:
    """An empty or negative figure leaves its side open."""
    figures = (float(text or -1) for text in (low, high))
    return Bounds(*(figure * unit if figure >= 0 else None for figure in figures))


def joined_bounds(text: str | None, separator: str, unit: int = 1) -> Bounds:
    low, _, high = (text or "").partition(separator)
    return bounds(low, high, unit)


def name_of(code: str | None, codes: Mapping[str, object]) -> str | None:
    """An unknown code stays as it is, and so finds no car."""
    return next((name for name, known in codes.items() if str(known) == code), code)


def numbered_page(catalogue: Catalogue, wanted: Wanted, number: str | None, length: int | str) -> Found:
    limit = min(int(length), MAX_PAGE_LENGTH)
    return catalogue.search(wanted, (int(number or 1) - 1) * limit, limit)


def advert_asked(catalogue: Catalogue, request: Request, parameter: str = "") -> Listing | None:
    records = catalogue.records(int(request.path_values.get("advert") or request.values.get(parameter, "")))
    return records[0] if records else None


def is_sold(car: Listing) -> bool:
    return car.status is Status.SOLD
