"""Encar's JSON API."""

import re
from functools import partial

from infra.demo.generator.payloads.encar import FUELS, search_row
from infra.demo.standins.catalogue import Bounds, Catalogue, Wanted
from infra.demo.standins.platforms.parameters import MAX_PAGE_LENGTH, joined_bounds, name_of
from infra.demo.standins.sites import (
    JSON,
    NOT_FOUND,
    Request,
    Response,
    Route,
    Site,
    html_page,
    json_response,
)
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.platforms.encar.protocol import MAKES
from tazzz_assets.platforms.korean import WON_PER_MAN

_REPORTS = {
    r"/v1/readside/inspection/vehicle/(?P<advert>\d+)": RecordKind.INSPECTION,
    r"/v1/readside/record/vehicle/(?P<advert>\d+)/open": RecordKind.ACCIDENT_RECORD,
    r"/v1/readside/diagnosis/vehicle/(?P<advert>\d+)": RecordKind.DIAGNOSIS,
}


def site(catalogue: Catalogue) -> Site:
    record = partial(_record, catalogue)
    routes = [
        Route("/search/car/list/(?:general|premium|mobile)", partial(_search, catalogue), "search"),
        Route(r"/v1/readside/vehicle/(?P<advert>\d+)", partial(record, RecordKind.DETAIL), "detail"),
        *(Route(pattern, partial(record, kind), "report") for pattern, kind in _REPORTS.items()),
    ]
    return Site(routes, html_page("Encar", "<p>비정상적인 접근이 감지되었습니다.</p>"))


def _search(catalogue: Catalogue, request: Request) -> Response:
    _, _, offset, limit = request.values.get("sr", "|ModifiedDate|0|20").split("|")
    wanted = _wanted(request.values.get("q", ""))
    found = catalogue.search(wanted, int(offset), min(int(limit), MAX_PAGE_LENGTH))
    rows = [search_row(car, int(car.source_id)) for car in found.cars]
    return json_response({"Count": found.total, "SearchResults": rows})


def _wanted(query: str) -> Wanted:
    def values(term: str) -> list[str]:
        return [value.replace("_)", ")") for value in re.findall(rf"\b{term}\.(.+?)\.(?:_\.|\))", query)]

    def between(term: str, unit: int = 1) -> Bounds:
        found = re.search(rf"\b{term}\.range\(([\d.]*)\)", query)
        return joined_bounds(found and found[1], "..", unit)

    named_fuels = values("FuelType")
    fuels = frozenset(fuel for fuel, name in FUELS.items() if name in named_fuels)
    return Wanted(
        make=name_of(next(iter(values("Manufacturer")), None), MAKES),
        model=next(iter(values("ModelGroup")), None),
        fuels=fuels if named_fuels else None,
        year=Bounds(*(year_month and year_month // 100 for year_month in between("Year"))),
        mileage_km=between("Mileage"),
        price_amount=between("Price", WON_PER_MAN),
    )


def _record(catalogue: Catalogue, kind: RecordKind, request: Request) -> Response:
    records = catalogue.records(int(request.path_values["advert"] or "")) or ()
    return next((Response(record.raw, JSON) for record in records if record.kind is kind), NOT_FOUND)
