"""Avito's search page, and its mobile advert page."""

from functools import partial
from urllib.parse import quote_from_bytes

from infra.demo.generator.payloads.avito import search_card
from infra.demo.generator.payloads.russian import spaced
from infra.demo.standins.catalogue import Catalogue, Wanted
from infra.demo.standins.platforms.parameters import advert_asked, bounds, is_sold, name_of, numbered_page
from infra.demo.standins.sites import NOT_FOUND, Request, Response, Route, Site, html_page
from tazzz_assets.platforms.avito.protocol import MAKES

_PAGE_LENGTH = 50
_TITLE = "Автомобили — Авито"


def site(catalogue: Catalogue) -> Site:
    routes = [
        Route(
            "/all/avtomobili(?:/(?P<make>[^/]+)(?:/(?P<model>[^/]+))?)?",
            partial(_search, catalogue),
            "search",
        ),
        Route(r"/(?:[^/]+/avtomobili/[^/]*_)?(?P<advert>\d+)", partial(_detail, catalogue), "detail"),
    ]
    return Site(routes, html_page("Доступ ограничен: проблема с IP", "<h2>Подтвердите, что вы не робот</h2>"))


def _search(catalogue: Catalogue, request: Request) -> Response:
    values = request.values
    wanted = Wanted(
        make=name_of(request.path_values["make"], MAKES),
        model=request.path_values["model"],
        price_amount=bounds(values.get("pmin"), values.get("pmax")),
    )
    found = numbered_page(catalogue, wanted, values.get("p"), _PAGE_LENGTH)
    cards = "".join(search_card(car, int(car.source_id)) for car in found.cars)
    next_link = f'<a data-marker="pagination-button/nextPage" href="?p={int(values.get("p", 1)) + 1}"></a>'
    return html_page(
        _TITLE,
        f'<span data-marker="page-title/count">{spaced(found.total)}</span>'
        f'<div data-marker="catalog-serp">{cards}</div>{next_link if found.has_more else ""}',
    )


def _detail(catalogue: Catalogue, request: Request) -> Response:
    car = advert_asked(catalogue, request)
    if car is None:
        return NOT_FOUND
    if is_sold(car):
        return html_page(
            _TITLE, '<div data-marker="item-view/closed-warning">Объявление снято с публикации</div>'
        )
    data = quote_from_bytes(b'{"item":{"item":%b}}' % car.raw, safe="")
    return html_page(_TITLE, f'<script>window.__initialData__ = "{data}" || {{}};</script>')
