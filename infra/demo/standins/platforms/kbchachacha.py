"""KB Chachacha's search fragment and detail page."""

from functools import partial

from infra.demo.generator.payloads.kbchachacha import search_card
from infra.demo.standins.catalogue import Catalogue, Wanted
from infra.demo.standins.platforms.parameters import advert_asked, joined_bounds, name_of, numbered_page
from infra.demo.standins.sites import NOT_FOUND, Request, Response, Route, Site, html_page
from tazzz_assets.platforms.kbchachacha.protocol import MAKES, MODELS

_PAGE_LENGTH = 40


def site(catalogue: Catalogue) -> Site:
    routes = [
        Route(r"/public/search/list\.empty", partial(_search, catalogue), "search"),
        Route(r"/public/car/detail\.kbc", partial(_detail, catalogue), "detail", advert_parameter="carSeq"),
    ]
    return Site(routes, html_page("KB차차차", "<h1>로봇 여부 확인</h1>"))


def _search(catalogue: Catalogue, request: Request) -> Response:
    values = request.values
    make = name_of(values.get("makerCode"), MAKES)
    wanted = Wanted(
        make=make,
        model=name_of(values.get("classCode"), MODELS.get(make or "", {})),
        year=joined_bounds(values.get("regiDay"), ","),
        mileage_km=joined_bounds(values.get("km"), ","),
    )
    found = numbered_page(catalogue, wanted, values.get("page"), _PAGE_LENGTH)
    cards = "".join(search_card(car, int(car.source_id)) for car in found.cars)
    next_page = int(values.get("page", 1)) + 1
    next_link = f'<a href="javascript:setPage({next_page});">{next_page}</a>' if found.has_more else ""
    return Response(f'<div class="cs-list02">{cards}</div><div class="paginate">{next_link}</div>'.encode())


def _detail(catalogue: Catalogue, request: Request) -> Response:
    car = advert_asked(catalogue, request, "carSeq")
    return Response(car.raw) if car else NOT_FOUND
