"""DongCheDi's search API and advert page."""

from functools import partial

from infra.demo.generator.payloads.china import dongchedi_row
from infra.demo.standins.catalogue import Catalogue, Wanted
from infra.demo.standins.platforms.parameters import (
    advert_asked,
    is_sold,
    joined_bounds,
    name_of,
    numbered_page,
)
from infra.demo.standins.sites import NOT_FOUND, Request, Response, Route, Site, html_page, json_response
from tazzz_assets.listings.codes import Fuel
from tazzz_assets.platforms.chinese import WAN
from tazzz_assets.platforms.dongchedi.protocol import MAKES

_FUELS = {"1": Fuel.PETROL, "2": Fuel.DIESEL, "4": Fuel.ELECTRIC}


def site(catalogue: Catalogue) -> Site:
    routes = [
        Route("/motor/pc/sh/sh_sku_list", partial(_search, catalogue), "search", "POST"),
        Route(r"/usedcar/(?P<advert>\d+)", partial(_detail, catalogue), "detail"),
    ]
    return Site(routes, html_page("验证码中间页", '<div id="captcha_container"></div>'))


def _search(catalogue: Catalogue, request: Request) -> Response:
    values = request.values
    fuel = _FUELS.get(values.get("fuel_form", ""))
    wanted = Wanted(
        make=name_of(values.get("brand"), MAKES),
        fuels=frozenset([fuel]) if fuel else None,
        mileage_km=joined_bounds(values.get("mileage_range"), ",", WAN),
        price_amount=joined_bounds(values.get("price"), ",", WAN),
    )
    found = numbered_page(catalogue, wanted, values.get("page"), values.get("limit", 20))
    rows = [dongchedi_row(car, int(car.source_id)) for car in found.cars]
    data = {"has_more": found.has_more, "total": found.total, "search_sh_sku_info_list": rows}
    return json_response({"data": data, "message": "success", "status": 0})


def _detail(catalogue: Catalogue, request: Request) -> Response:
    car = advert_asked(catalogue, request)
    if car is None or is_sold(car):
        return NOT_FOUND
    data = '{"props":{"pageProps":{"skuDetail":' + car.raw.decode().replace("<", r"\u003c") + "}}}"
    return html_page("二手车_懂车帝", f'<script id="__NEXT_DATA__" type="application/json">{data}</script>')
