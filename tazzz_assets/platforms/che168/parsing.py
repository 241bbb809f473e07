"""Parsers of Che168's records: the API's search row and detail, an advert's page, and an exported row."""

import re
from collections.abc import Sequence
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from resources.parsing.html_tree import parse_html, select
from tazzz_assets.listings.codes import RecordKind, SellerKind, Status
from tazzz_assets.listings.identity import row_ids
from tazzz_assets.listings.model import AccidentRecord, Listing
from tazzz_assets.listings.values import dig, usual_characters
from tazzz_assets.platforms import chinese
from tazzz_assets.platforms.adapter import Row, RowParser

_SITE = "https://www.che168.com"
_TRANSFERS_TAG = re.compile(r"\d{1,2}次过户")
_NO_CLAIMS_TAG = "0出险"
# Makes that lead the names of their series (宝马5系). Others (Macan, 君越) are left to the catalogue.
_LEADING_MAKE = re.compile(
    "奥迪|宝马|奔驰|保时捷|沃尔沃|雷克萨斯|凯迪拉克|英菲尼迪|捷豹|路虎|林肯|法拉利|迈凯伦|讴歌|"
    "本田|丰田|马自达|斯巴鲁|大众|福特|标致|雪铁龙|起亚|"
    "蔚来|理想|小鹏|极氪|零跑|哪吒|岚图|阿维塔|高合|比亚迪|红旗|领克|哈弗|坦克|欧拉|荣威|捷途|星途|奔腾|宝骏"
)

_USED = "二手"
_FUEL_OF_GRADE = {"0号": "柴油", **dict.fromkeys(("89号", "92号", "93号", "95号", "97号", "98号"), "汽油")}
_HYBRID_NAME = re.compile("新能源|混动|混合动力|轻混|双擎|增程|电驱|HEV|Hybrid|DM-")

# Headings are compared in lower case.
_EXPORT_HEADINGS = frozenset(
    {
        "cid",
        "厂商",
        "名称",
        "报价(万)",
        "表显里程",
        "年份",
        "上牌时间",
        "动力类型",
        "最大功率(ps)",
        "排量(ml)",
    }
)
_GROUPED_ID = re.compile(r"\d{1,3}(?:[\s,.']\d{3}){1,5}(?=(?:[.,]0{1,2})?$)")
# Only motors turn these cars' wheels; an engine, if any, is a generator, and its power is not the car's.
_MOTOR_DRIVEN = frozenset({"纯电动", "增程式", "汽油电驱"})


def parse_search_row(row: Any) -> Listing:
    source_id = chinese.advert_id(dig(row, "infoid"), "infoid")
    name = chinese.car_name(row.get("carname"), "carname")
    make = _LEADING_MAKE.match(name.series)
    engine = chinese.engine(row.get("displacement"))
    tags = _tags(row)
    transfers = next(filter(_TRANSFERS_TAG.fullmatch, tags), None)
    return Listing(
        **_advert(source_id, row.get("dealerid")),
        kind=RecordKind.SEARCH,
        status=Status.ACTIVE,
        make_original=make[0] if make else None,
        **name.fields(),
        config_car_id=chinese.trim_id(row.get("specid")),
        **chinese.registration(row.get("firstregyear"), "firstregyear"),
        mileage_km=chinese.mileage_km(row.get("mileage"), "mileage"),
        **chinese.price(row.get("price"), "price"),
        **chinese.fuel(_new_energy_term(row, has_engine=bool(engine))),
        **engine,
        gearbox=chinese.gearbox(name.trim),
        drive=chinese.drive(name.trim),
        city=chinese.plain(row.get("cname")),
        owners_count=chinese.owners_count(transfers, "cartags"),
        photos=chinese.photos([row.get("imageurl")]),
        accident_record=_accident_record(tags),
    )


def parse_detail(car: Any) -> Listing:
    source_id = chinese.advert_id(dig(car, "infoid"), "infoid")
    name = chinese.car_name(car.get("carname"), "carname", car.get("seriesname"))
    return Listing(
        **_advert(source_id, car.get("dealerid")),
        kind=RecordKind.DETAIL,
        make_original=chinese.plain(car.get("brandname")),
        **name.fields(seats_count=car.get("setcount")),
        config_car_id=chinese.trim_id(car.get("specid")),
        **chinese.registration(car.get("firstregdate") or car.get("firstregyear"), "firstregdate"),
        mileage_km=chinese.mileage_km(car.get("mileage"), "mileage"),
        **chinese.price(car.get("price"), "price"),
        **chinese.fuel(car.get("fuelname")),
        **chinese.engine(car.get("engine"), car.get("displacement")),
        power_hp=chinese.power_hp(car.get("engine")),
        battery_kwh=float(chinese.figure(car.get("batterypower"), "batterypower") or 0) or None,
        gearbox=chinese.gearbox(car.get("gearbox"), name.trim),
        drive=chinese.drive(car.get("drivingmode"), name.trim),
        body_type=chinese.plain(car.get("levelname")),
        color=chinese.plain(car.get("colorname")),
        city=chinese.plain(car.get("cname")),
        vin=chinese.plain(car.get("vincode")),
        owners_count=chinese.owners_count(car.get("transfercount"), "transfercount"),
        photos=chinese.photos(chinese.listed(car.get("piclist")) or [car.get("imageurl")]),
        description=chinese.free_text(car.get("remark")),
        accident_record=_accident_record(_tags(car)),
    )


def _advert(source_id: str, dealer: object) -> chinese.Fields:
    """Returns an advert's identity and links. The address of its page needs the dealer's id."""
    fields: chinese.Fields = {"platform": "che168", "source_id": source_id}
    if dealer_id := chinese.optional_id(dealer):
        fields["seller_kind"] = SellerKind.DEALER
        fields["site_url"] = f"{_SITE}/dealer/{dealer_id}/{source_id}.html"
        fields["dealer_url"] = f"{_SITE}/dealer/{dealer_id}.html"
    return fields


def _tags(record: dict[str, Any]) -> list[str]:
    groups = record.get("cartags")
    if not isinstance(groups, dict):
        return []
    titles = (chinese.plain(dig(tag, "title")) for group in groups.values() for tag in chinese.listed(group))
    return [title for title in titles if title]


def _new_energy_term(row: dict[str, Any], *, has_engine: bool) -> str | None:
    """Infers the fuel of a search row, which names none but flags every car that takes a plug."""
    if row.get("isnewenergy") != 1 or chinese.plain(row.get("displacement")) is None:
        return None
    if not has_engine:
        return "纯电动"
    is_range_extender = any("增程" in words for words in (*_tags(row), str(row.get("carname"))))
    return "增程式" if is_range_extender else "插电式混合动力"


def _accident_record(tags: list[str]) -> AccidentRecord | None:
    return AccidentRecord(damage_count=0) if _NO_CLAIMS_TAG in tags else None


def parse_page(html: str) -> Listing:
    page = parse_html(html)
    hidden = {node.id: node.attributes.get("value") for node in page.css("input[type=hidden]")}
    facts = _labelled_facts(page)
    source_id = chinese.advert_id(hidden.get("car_infoid"), "car_infoid")
    name = chinese.car_name(hidden.get("car_carname"), "car_carname")
    message = page.css_first("#messageBox")
    return Listing(
        **_advert(source_id, hidden.get("car_dealerid")),
        kind=RecordKind.DETAIL,
        status=Status.SOLD if hidden.get("car_isselled") == "1" else Status.ACTIVE,
        make_original=_make(page),
        **name.fields(),
        config_car_id=chinese.trim_id(hidden.get("car_specid")),
        **chinese.registration(hidden.get("car_firstregtime"), "car_firstregtime"),
        mileage_km=chinese.mileage_km(hidden.get("car_mileage"), "car_mileage"),
        **chinese.price(hidden.get("car_price"), "car_price"),
        **chinese.fuel(facts.get("燃料类型") or _fuel_from_grade(facts.get("燃油标号", ""), name)),
        **chinese.engine(facts.get("发动机"), facts.get("排量")),
        power_hp=chinese.power_hp(facts.get("发动机")),
        gearbox=chinese.gearbox(facts.get("变速箱"), name.trim),
        drive=chinese.drive(facts.get("驱动方式"), name.trim),
        body_type=chinese.plain(facts.get("车辆级别")),
        color=chinese.plain(facts.get("车身颜色")),
        city=chinese.plain(facts.get("所在地")),
        vin=chinese.plain(hidden.get("hidvincodepara")),
        owners_count=chinese.owners_count(facts.get("过户次数", "").partition("（")[0], "过户次数"),
        photos=chinese.photos(node.attributes.get("data-original") for node in page.css("#pic_li img")),
        options=[
            option for node in select(page, "#caroptionulid li") if (option := chinese.plain(node.text()))
        ]
        or None,
        description=chinese.free_text(message.text(separator="\n")) if message else None,
    )


def _labelled_facts(page: LexborHTMLParser) -> dict[str, str]:
    """Returns the page's facts by label, without the spaces that pad labels to one width: `排    量`."""
    return {
        "".join(label.text().split()): item.text(deep=False).strip()
        for item in select(page, "ul.basic-item-ul > li")
        if (label := item.css_first(".item-name"))
    }


def _make(page: LexborHTMLParser) -> str | None:
    """Returns the make in the breadcrumbs, which end in `二手别克`, `二手君越` and the car's name."""
    crumbs = [node.text(strip=True) for node in select(page, ".bread-crumbs a")]
    is_make = len(crumbs) > 3 and crumbs[-3].startswith(_USED)
    return chinese.plain(crumbs[-3].removeprefix(_USED)) if is_make else None


def _fuel_from_grade(grade: str, name: chinese.CarName) -> str | None:
    """Returns the fuel of an octane grade, or None for a hybrid, which has a grade too."""
    return None if _HYBRID_NAME.search(f"{name.series} {name.trim}") else _FUEL_OF_GRADE.get(grade)


def export_parser(headings: Sequence[str]) -> RowParser | None:
    """Returns a parser for a third party's table of cars with their trims' specifications, or None."""
    usual = {heading: _usual_heading(heading) for heading in headings}
    if not _EXPORT_HEADINGS.issubset(usual.values()):
        return None
    return lambda row: _parse_export_row({usual.get(heading, heading): cell for heading, cell in row.items()})


def _usual_heading(heading: str) -> str:
    return "".join(usual_characters(heading).lower().split())


def _parse_export_row(row: Row) -> Listing:
    name = chinese.car_name(row.get("名称"), "名称")
    displacement_cc = chinese.positive(row.get("排量(ml)"), "排量(ml)")
    power_heading = "电机总功率(ps)" if row.get("动力类型") in _MOTOR_DRIVEN else "最大功率(ps)"
    aspiration = chinese.plain(row.get("进气形式"))
    listing = Listing(
        platform="che168",
        source_id=_export_id(row.get("cid")),
        kind=RecordKind.EXPORT,
        make_original=chinese.plain(row.get("厂商")),
        **name.fields(model_year=row.get("年份")),
        **chinese.registration(row.get("上牌时间"), "上牌时间"),
        mileage_km=chinese.mileage_km(row.get("表显里程"), "表显里程"),
        **chinese.price(row.get("报价(万)"), "报价(万)"),
        **chinese.fuel(row.get("动力类型")),
        displacement_cc=displacement_cc,
        is_displacement_nominal=False if displacement_cc else None,
        is_turbo="涡轮" in aspiration if aspiration else None,
        power_hp=chinese.positive(row.get(power_heading), power_heading),
        battery_kwh=float(chinese.figure(row.get("电池容量(kwh)"), "电池容量(kwh)") or 0) or None,
        gearbox=chinese.gearbox(row.get("变速箱类型"), name.trim),
        drive=chinese.drive(row.get("驱动方式"), name.trim),
        body_type=chinese.plain(row.get("级别")),
        color=chinese.plain(row.get("颜色")),
        city=chinese.plain(row.get("所在地")),
        options=_export_options(row),
    )
    if not listing.source_id:
        listing.source_id, listing.priceless_id = _row_ids(listing)
    return listing


def _export_id(cell: str | None) -> str:
    """Returns the id in a cell, whose digits a spreadsheet may have grouped: `51 226 284`."""
    line = usual_characters(chinese.plain(cell) or "")
    grouped = _GROUPED_ID.match(line)
    return line and chinese.advert_id(re.sub(r"\D", "", grouped[0]) if grouped else line, "CID")


def _export_options(row: Row) -> list[str] | None:
    is_fitted = {
        "快充功能": row.get("快充功能") == "支持",
        "空气悬架": "空气" in row.get("前悬架类型", "") + row.get("后悬架类型", ""),
    }
    return [option for option, fitted in is_fitted.items() if fitted] or None


def _row_ids(car: Listing) -> tuple[str, str]:
    """Returns the ids of a row without one. The price counts only where no mileage tells cars apart."""
    return row_ids(
        (
            car.model_original,
            car.model_year,
            car.trim,
            car.year,
            car.month,
            car.mileage_km,
            car.city,
            car.color,
        ),
        None if car.mileage_km else car.price_amount,
    )
