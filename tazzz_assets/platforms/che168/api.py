"""Che168's API: a row of a search page, and an advert's detail."""

import re
from typing import Any

from tazzz_assets.listings.codes import RecordKind, SellerKind, Status
from tazzz_assets.listings.model import AccidentRecord, Listing
from tazzz_assets.listings.values import dig
from tazzz_assets.platforms import chinese_specs as specs
from tazzz_assets.platforms import chinese_values as read

_SITE = "https://www.che168.com"
_TRANSFERS_TAG = re.compile(r"\d{1,2}次过户")
_NO_CLAIMS_TAG = "0出险"
# Makes that lead the names of their series (宝马5系). Others (Macan, 君越) are left to the catalogue.
_LEADING_MAKE = re.compile(
    "奥迪|宝马|奔驰|保时捷|沃尔沃|雷克萨斯|凯迪拉克|英菲尼迪|捷豹|路虎|林肯|法拉利|迈凯伦|讴歌|"
    "本田|丰田|马自达|斯巴鲁|大众|福特|标致|雪铁龙|起亚|"
    "蔚来|理想|小鹏|极氪|零跑|哪吒|岚图|阿维塔|高合|比亚迪|红旗|领克|哈弗|坦克|欧拉|荣威|捷途|星途|奔腾|宝骏"
)


def parse_search_row(row: Any) -> Listing:
    source_id = read.advert_id(dig(row, "infoid"), "infoid")
    name = specs.car_name(row.get("carname"), "carname")
    make = _LEADING_MAKE.match(name.series)
    engine = specs.engine(row.get("displacement"))
    tags = _tags(row)
    transfers = next(filter(_TRANSFERS_TAG.fullmatch, tags), None)
    return Listing(
        **advert(source_id, row.get("dealerid")),
        kind=RecordKind.SEARCH,
        status=Status.ACTIVE,
        make_original=make[0] if make else None,
        **name.fields(),
        config_car_id=read.trim_id(row.get("specid")),
        **read.registration(row.get("firstregyear"), "firstregyear"),
        mileage_km=read.mileage_km(row.get("mileage"), "mileage"),
        **read.price(row.get("price"), "price"),
        **specs.fuel(_new_energy_term(row, has_engine=bool(engine))),
        **engine,
        gearbox=specs.gearbox(name.trim),
        drive=specs.drive(name.trim),
        city=read.plain(row.get("cname")),
        owners_count=read.owners_count(transfers, "cartags"),
        photos=read.photos([row.get("imageurl")]),
        accident_record=_accident_record(tags),
    )


def parse_detail(car: Any) -> Listing:
    source_id = read.advert_id(dig(car, "infoid"), "infoid")
    name = specs.car_name(car.get("carname"), "carname", car.get("seriesname"))
    return Listing(
        **advert(source_id, car.get("dealerid")),
        kind=RecordKind.DETAIL,
        make_original=read.plain(car.get("brandname")),
        **name.fields(seats_count=car.get("setcount")),
        config_car_id=read.trim_id(car.get("specid")),
        **read.registration(car.get("firstregdate") or car.get("firstregyear"), "firstregdate"),
        mileage_km=read.mileage_km(car.get("mileage"), "mileage"),
        **read.price(car.get("price"), "price"),
        **specs.fuel(car.get("fuelname")),
        **specs.engine(car.get("engine"), car.get("displacement")),
        power_hp=specs.power_hp(car.get("engine")),
        battery_kwh=float(read.figure(car.get("batterypower"), "batterypower") or 0) or None,
        gearbox=specs.gearbox(car.get("gearbox"), name.trim),
        drive=specs.drive(car.get("drivingmode"), name.trim),
        body_type=read.plain(car.get("levelname")),
        color=read.plain(car.get("colorname")),
        city=read.plain(car.get("cname")),
        vin=read.plain(car.get("vincode")),
        owners_count=read.owners_count(car.get("transfercount"), "transfercount"),
        photos=read.photos(read.listed(car.get("piclist")) or [car.get("imageurl")]),
        description=read.free_text(car.get("remark")),
        accident_record=_accident_record(_tags(car)),
    )


def advert(source_id: str, dealer: object) -> read.Fields:
    """An advert's identity and links. The address of its page needs the dealer's id."""
    fields: read.Fields = {"platform": "che168", "source_id": source_id}
    if dealer_id := read.optional_id(dealer):
        fields["seller_kind"] = SellerKind.DEALER
        fields["site_url"] = f"{_SITE}/dealer/{dealer_id}/{source_id}.html"
        fields["dealer_url"] = f"{_SITE}/dealer/{dealer_id}.html"
    return fields


def _tags(record: dict[str, Any]) -> list[str]:
    groups = record.get("cartags")
    if not isinstance(groups, dict):
        return []
    titles = (read.plain(dig(tag, "title")) for group in groups.values() for tag in read.listed(group))
    return [title for title in titles if title]


def _new_energy_term(row: dict[str, Any], *, has_engine: bool) -> str | None:
    """A row names no fuel, but flags every car that takes a plug."""
    if row.get("isnewenergy") != 1 or read.plain(row.get("displacement")) is None:
        return None
    if not has_engine:
        return "纯电动"
    is_range_extender = any("增程" in words for words in (*_tags(row), str(row.get("carname"))))
    return "增程式" if is_range_extender else "插电式混合动力"


def _accident_record(tags: list[str]) -> AccidentRecord | None:
    return AccidentRecord(damage_count=0) if _NO_CLAIMS_TAG in tags else None
