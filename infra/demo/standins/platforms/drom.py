"""Drom's search and advert pages, in windows-1251."""

from functools import partial

from infra.demo.generator.payloads.drom import search_card
from infra.demo.standins.catalogue import Catalogue, Wanted
from infra.demo.standins.platforms.parameters import advert_asked, bounds, name_of, numbered_page
from infra.demo.standins.sites import NOT_FOUND, Request, Response, Route, Site, html_page
from tazzz_assets.platforms.drom.protocol import MAKES

_PAGE_LENGTH = 20
_ENCODING = "windows-1251"
_SEARCH_PATH = r"/(?:all|(?P<make>[^/]+)/(?:all|(?P<model>[^/]+)))/(?:page(?P<page>\d+)/)?"


def site(catalogue: Catalogue) -> Site:
    routes = [
        Route(_SEARCH_PATH, partial(_search, catalogue), "search"),
        Route(r"(?:/[^/]+){2,3}/(?P<advert>\d+)\.html", partial(_detail, catalogue), "detail"),
    ]
    return Site(routes, html_page("Вы не робот?", "<p>Подтвердите, что вы не робот</p>", _ENCODING))


def _search(catalogue: Catalogue, request: Request) -> Response:
    values, path = request.values, request.path_values
    wanted = Wanted(
        make=name_of(path["make"], MAKES),
        model=path["model"],
        year=bounds(values.get("minyear"), values.get("maxyear")),
        mileage_km=bounds(values.get("minprobeg"), values.get("maxprobeg")),
        price_amount=bounds(values.get("minprice"), values.get("maxprice")),
    )
    found = numbered_page(catalogue, wanted, path["page"], _PAGE_LENGTH)
    cards = "".join(search_card(car, int(car.source_id)) for car in found.cars)
    next_link = f'<a data-ftid="component_pagination-item-next" href="page{int(path["page"] or 1) + 1}/"></a>'
    body = f'<div data-bulletin-list="true">{cards}</div>{next_link if found.has_more else ""}'
    return html_page("Продажа автомобилей — Дром", body, _ENCODING)


def _detail(catalogue: Catalogue, request: Request) -> Response:
    car = advert_asked(catalogue, request)
    if car is None:
        return NOT_FOUND
    return Response(
        car.raw.decode().encode(_ENCODING, "xmlcharrefreplace"), f"text/html; charset={_ENCODING}"
    )
