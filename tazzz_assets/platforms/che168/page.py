"""An advert's page on Che168."""

import re

from selectolax.lexbor import LexborHTMLParser

from resources.parsing.html_tree import parse_html, select
from tazzz_assets.listings.codes import RecordKind, Status
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms import chinese_specs as specs
from tazzz_assets.platforms import chinese_values as read
from tazzz_assets.platforms.che168.api import advert

_USED = "二手"
_FUEL_OF_GRADE = {"0号": "柴油", **dict.fromkeys(("89号", "92号", "93号", "95号", "97号", "98号"), "汽油")}
_HYBRID_NAME = re.compile("新能源|混动|混合动力|轻混|双擎|增程|电驱|HEV|Hybrid|DM-")


def parse_page(html: str) -> Listing:
    page = parse_html(html)
    hidden = {node.id: node.attributes.get("value") for node in page.css("input[type=hidden]")}
    facts = _labelled_facts(page)
    source_id = read.advert_id(hidden.get("car_infoid"), "car_infoid")
    name = specs.car_name(hidden.get("car_carname"), "car_carname")
    message = page.css_first("#messageBox")
    return Listing(
        **advert(source_id, hidden.get("car_dealerid")),
        kind=RecordKind.DETAIL,
        status=Status.SOLD if hidden.get("car_isselled") == "1" else Status.ACTIVE,
        make_original=_make(page),
        **name.fields(),
        config_car_id=read.trim_id(hidden.get("car_specid")),
        **read.registration(hidden.get("car_firstregtime"), "car_firstregtime"),
        mileage_km=read.mileage_km(hidden.get("car_mileage"), "car_mileage"),
        **read.price(hidden.get("car_price"), "car_price"),
        **specs.fuel(facts.get("燃料类型") or _fuel_from_grade(facts.get("燃油标号", ""), name)),
        **specs.engine(facts.get("发动机"), facts.get("排量")),
        power_hp=specs.power_hp(facts.get("发动机")),
        gearbox=specs.gearbox(facts.get("变速箱"), name.trim),
        drive=specs.drive(facts.get("驱动方式"), name.trim),
        body_type=read.plain(facts.get("车辆级别")),
        color=read.plain(facts.get("车身颜色")),
        city=read.plain(facts.get("所在地")),
        vin=read.plain(hidden.get("hidvincodepara")),
        owners_count=read.owners_count(facts.get("过户次数", "").partition("（")[0], "过户次数"),
        photos=read.photos(node.attributes.get("data-original") for node in page.css("#pic_li img")),
        options=[option for node in select(page, "#caroptionulid li") if (option := read.plain(node.text()))]
        or None,
        description=read.free_text(message.text(separator="\n")) if message else None,
    )


def _labelled_facts(page: LexborHTMLParser) -> dict[str, str]:
    """The car's file. Labels are padded with spaces to one width: `排    量`."""
    return {
        "".join(label.text().split()): item.text(deep=False).strip()
        for item in select(page, "ul.basic-item-ul > li")
        if (label := item.css_first(".item-name"))
    }


def _make(page: LexborHTMLParser) -> str | None:
    """The breadcrumbs end in `二手别克`, `二手君越` and the car's name."""
    crumbs = [node.text(strip=True) for node in select(page, ".bread-crumbs a")]
    is_make = len(crumbs) > 3 and crumbs[-3].startswith(_USED)
    return read.plain(crumbs[-3].removeprefix(_USED)) if is_make else None


def _fuel_from_grade(grade: str, name: specs.CarName) -> str | None:
    """A hybrid has an octane grade too, and must not turn into a petrol car for it."""
    return None if _HYBRID_NAME.search(f"{name.series} {name.trim}") else _FUEL_OF_GRADE.get(grade)
