"""mobile.de's search and advert pages."""

from functools import partial
from html import escape

from msgspec.json import encode

from infra.demo.generator.payloads.mobile_de import advert_data, search_result
from infra.demo.standins.catalogue import Catalogue, Wanted
from infra.demo.standins.platforms.parameters import (
    advert_asked,
    is_sold,
    joined_bounds,
    name_of,
    numbered_page,
)
from infra.demo.standins.sites import NOT_FOUND, Request, Response, Route, Site, html_page
from tazzz_assets.listings.codes import Fuel
from tazzz_assets.platforms.mobile_de.protocol import MAKES

_PAGE_LENGTH = 20
_CHUNK_CHARS = 2_048
_FUELS = {"PETROL": Fuel.PETROL, "DIESEL": Fuel.DIESEL, "ELECTRICITY": Fuel.ELECTRIC, "HYBRID": Fuel.HYBRID}


def site(catalogue: Catalogue) -> Site:
    routes = [
        Route(r"/fahrzeuge/search\.html", partial(_search, catalogue), "search"),
        Route(r"/fahrzeuge/details\.html", partial(_detail, catalogue), "detail", advert_parameter="id"),
    ]
    return Site(routes, html_page("Zugriff verweigert / Access denied", "<h1>Zugriff verweigert</h1>"))


def _search(catalogue: Catalogue, request: Request) -> Response:
    values = request.values
    fuel = _FUELS.get(values.get("ft", ""))
    wanted = Wanted(
        make=name_of(values.get("ms", "").partition(";")[0] or None, MAKES),
        fuels=frozenset([fuel]) if fuel else None,
        year=joined_bounds(values.get("fr"), ":"),
        mileage_km=joined_bounds(values.get("ml"), ":"),
        price_amount=joined_bounds(values.get("p"), ":"),
    )
    found = numbered_page(catalogue, wanted, values.get("pageNumber"), _PAGE_LENGTH)
    results = {
        "numResultsTotal": found.total,
        "listings": [search_result(car, int(car.source_id)) for car in found.cars],
        "pageNumber": int(values.get("pageNumber", 1)),
    }
    return _page({"searchResults": results})


def _detail(catalogue: Catalogue, request: Request) -> Response:
    car = advert_asked(catalogue, request, "id")
    if car is None or is_sold(car):
        return NOT_FOUND
    features = "".join(f"<li>{escape(option)}</li>" for option in car.options or ())
    text = escape(car.description or "").replace("\n", "<br>")
    return _page(
        {"listing": advert_data(car, int(car.source_id))},
        f'<ul data-testid="vip-features-list">{features}</ul>'
        f'<div data-testid="vip-vehicle-description-text">{text}</div>',
    )


def _page(data: object, markup: str = "") -> Response:
    """Next.js streams the data as one text, cut into many scripts."""
    stream = f"1:{encode(data).decode()}\n"
    chunks = (stream[start : start + _CHUNK_CHARS] for start in range(0, len(stream), _CHUNK_CHARS))
    calls = (encode([1, chunk]).decode().replace("<", r"\u003c") for chunk in chunks)
    scripts = "".join(f"<script>self.__next_f.push({call})</script>" for call in calls)
    return html_page("Gebrauchtwagen bei mobile.de", markup + scripts)
