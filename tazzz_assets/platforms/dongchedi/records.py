"""DongCheDi's records: a search row, an exported row, and an advert's detail with its inspection.

The site draws some digits with a font of its own. Such a value is left out, never decoded.
"""

import re
from decimal import Decimal
from typing import Any

from tazzz_assets.listings.codes import RecordKind, SellerKind, Status
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Finding, InspectionReport, Listing
from tazzz_assets.listings.values import dig
from tazzz_assets.platforms import chinese_specs as specs
from tazzz_assets.platforms import chinese_values as read

_YUAN_PER_FEN = Decimal("0.01")
_ID_IN_URL = re.compile(r"/usedcar/(\d+)/?(?:[?#]|$)")


def parse_search_row(row: Any) -> Listing:
    source_id = read.advert_id(dig(row, "sku_id"), "sku_id")
    name = specs.car_name(row.get("title"), "title", row.get("series_name"))
    mileage = read.plain(row.get("car_mileage")) or _part_ending(row.get("sub_title"), "公里")
    return Listing(
        **_advert(source_id, name, row.get("car_year"), row.get("shop_id")),
        kind=RecordKind.SEARCH,
        status=Status.ACTIVE,
        make_original=read.plain(row.get("brand_name")),
        config_car_id=read.trim_id(row.get("car_id")),
        mileage_km=read.mileage_km(mileage, "car_mileage"),
        **read.price(row.get("sh_price"), "sh_price"),
        gearbox=specs.gearbox(name.trim),
        drive=specs.drive(name.trim),
        city=read.plain(row.get("car_source_city_name")),
        owners_count=read.owners_count(row.get("transfer_cnt"), "transfer_cnt"),
        photos=read.photos([row.get("image")]),
    )


def parse_export_row(row: Any) -> Listing:
    url = dig(row, "detail_url")
    found = _ID_IN_URL.search(read.plain(url) or "")
    if found is None:
        raise BadListing(f"detail_url does not end in an advert id: {url!r:.80}")
    name = specs.car_name(row.get("name"), "name", row.get("series"))
    return Listing(
        **_advert(read.advert_id(found[1], "detail_url"), name, row.get("year")),
        kind=RecordKind.EXPORT,
        make_original=read.plain(row.get("brand")),
        mileage_km=read.mileage_km(row.get("mileage"), "mileage"),
        # Not `price_val`: the exporter computed it from whichever digits were readable.
        **read.price(row.get("price"), "price"),
        gearbox=specs.gearbox(name.trim),
        drive=specs.drive(name.trim),
        city=read.plain(row.get("location")),
        owners_count=read.owners_count(row.get("transfer"), "transfer"),
        photos=read.photos([row.get("image")]),
    )


def parse_detail(sku: Any) -> Listing:
    source_id = read.advert_id(dig(sku, "sku_id"), "sku_id")
    car, overview, summary = sku.get("car_info"), sku.get("car_config_overview"), sku.get("important_text")
    name = specs.car_name(sku.get("title"), "title", dig(car, "series_name"))
    params = {
        read.plain(dig(param, "name")): read.plain(dig(param, "value"))
        for param in read.listed(sku.get("other_params"))
    }
    options = (read.plain(dig(option, "name")) for option in read.listed(sku.get("high_light_config")))
    city = params.get("车源地") or (_part_ending(summary, "车源") or "").removesuffix("车源")
    return Listing(
        **_advert(source_id, name, dig(car, "year"), dig(sku, "shop_info", "shop_id")),
        kind=RecordKind.DETAIL,
        make_original=read.plain(dig(car, "brand_name")),
        config_car_id=read.trim_id(dig(car, "car_id")),
        **read.registration(params.get("上牌时间") or _part_ending(summary, "上牌"), "上牌时间"),
        mileage_km=read.mileage_km(_part_ending(summary, "公里"), "important_text"),
        **read.price(sku.get("source_sh_price"), "source_sh_price", _YUAN_PER_FEN),
        **specs.fuel(_powertrain(overview, "fuel_form")),
        **specs.engine(_powertrain(overview, "capacity"), params.get("排量")),
        power_hp=specs.power_hp(_powertrain(overview, "horsepower")),
        gearbox=specs.gearbox(_powertrain(overview, "gearbox_description"), params.get("变速箱"), name.trim),
        drive=specs.drive(dig(overview, "manipulation", "driver_form"), name.trim),
        color=params.get("车身颜色") or read.plain(dig(car, "body_color")),
        city=city or None,
        owners_count=read.owners_count(params.get("过户次数"), "过户次数"),
        photos=read.photos(read.listed(sku.get("head_images"))),
        options=list(filter(None, options)) or None,
        description=read.free_text(sku.get("sh_car_desc")),
        diagnosis=_diagnosis(sku.get("report")),
    )


def _advert(source_id: str, name: specs.CarName, model_year: object, shop_id: object = None) -> read.Fields:
    return name.fields(model_year=model_year) | {
        "platform": "dongchedi",
        "source_id": source_id,
        "seller_kind": SellerKind.DEALER if read.optional_id(shop_id) else None,
        "site_url": f"https://www.dongchedi.com/usedcar/{source_id}",
    }


def _part_ending(summary: object, ending: str) -> str | None:
    """A part of `2020年上牌 | 7万公里 | 北京车源`."""
    parts = summary.split("|") if isinstance(summary, str) else []
    return next((read.plain(part) for part in parts if part.strip().endswith(ending)), None)


def _powertrain(overview: object, key: str) -> str | None:
    """An electric car has no `power`; any other has dashes in `new_energy_power`."""
    return read.plain(dig(overview, "power", key)) or read.plain(dig(overview, "new_energy_power", key))


def _diagnosis(report: object) -> InspectionReport | None:
    findings = [
        finding
        for category in read.listed(dig(report, "report_list"))
        for group in read.listed(dig(category, "group"))
        for item in read.listed(dig(group, "item_list"))
        if (finding := _finding(read.plain(dig(group, "group_name")), item))
    ]
    remarks = [
        f"{name}: {remark}"
        for entry in read.listed(dig(report, "overview"))
        if (name := read.plain(dig(entry, "name"))) and (remark := read.plain(dig(entry, "overview")))
    ]
    if not findings and not remarks:
        return None
    return InspectionReport(
        has_accident=_verdict(findings, "事故"),
        has_flood_damage=_verdict(findings, "泡水"),
        findings=findings,
        comment="\n".join(remarks) or None,
    )


def _finding(section: str | None, item: object) -> Finding | None:
    name, status = read.plain(dig(item, "name")), dig(item, "status")
    if name is None or not isinstance(status, int):
        return None
    result = read.plain(dig(item, "desc")) or ("异常" if status else "未见异常")
    return Finding(section, name, result, is_defect=status != 0)


def _verdict(findings: list[Finding], subject: str) -> bool | None:
    """False if that part of the check found nothing. A defect alone does not prove the opposite."""
    defects = [finding.is_defect for finding in findings if subject in (finding.section or "")]
    return False if defects and not any(defects) else None
