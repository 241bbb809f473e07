"""Che168's JSON API."""

from functools import partial
from math import ceil

from msgspec import Raw

from infra.demo.generator.payloads.china import che168_row
from infra.demo.standins.catalogue import Catalogue, Wanted
from infra.demo.standins.platforms.parameters import (
    MAX_PAGE_LENGTH,
    advert_asked,
    is_sold,
    joined_bounds,
    name_of,
    numbered_page,
)
from infra.demo.standins.sites import NOT_FOUND, Request, Response, Route, Site, html_page, json_response
from tazzz_assets.platforms.che168.protocol import MAKES
from tazzz_assets.platforms.chinese import WAN


def site(catalogue: Catalogue) -> Site:
    routes = [
        Route("/api/v11/search", partial(_search, catalogue), "search"),
        Route("/apic/v2/car/getcarinfo", partial(_detail, catalogue), "detail", advert_parameter="infoid"),
    ]
    return Site(routes, html_page("访问出错了", "<p>请稍后再试</p>", "gb2312"))


def _search(catalogue: Catalogue, request: Request) -> Response:
    values = request.values
    wanted = Wanted(
        make=name_of(values.get("brandid"), MAKES),
        mileage_km=joined_bounds(values.get("mileage"), "-", WAN),
        price_amount=joined_bounds(values.get("price"), "-", WAN),
    )
    length = min(int(values.get("pagesize", 20)), MAX_PAGE_LENGTH)
    found = numbered_page(catalogue, wanted, values.get("pageindex"), length)
    result = {
        "totalcount": found.total,
        "pagesize": length,
        "pageindex": int(values.get("pageindex", 1)),
        "pagecount": ceil(found.total / length),
        "carlist": [che168_row(car, int(car.source_id)) for car in found.cars],
        "otherlist": [],
    }
    return _envelope(result)


def _detail(catalogue: Catalogue, request: Request) -> Response:
    car = advert_asked(catalogue, request, "infoid")
    if car is None:
        return NOT_FOUND
    return _envelope(None, 1, "车辆已售出") if is_sold(car) else _envelope(Raw(car.raw))


def _envelope(result: object, code: int = 0, message: str = "成功") -> Response:
    return json_response({"returncode": code, "message": message, "result": result})
