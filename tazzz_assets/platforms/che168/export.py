"""A row of the table that a third party exported from Che168, with each trim's specifications."""

import re
from collections.abc import Sequence

from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.identity import row_ids
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.values import usual_characters
from tazzz_assets.platforms import chinese_specs as specs
from tazzz_assets.platforms import chinese_values as read
from tazzz_assets.platforms.adapter import Row, RowParser

# In lower case, as every heading is looked up.
_HEADINGS = frozenset(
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


def row_parser(headings: Sequence[str]) -> RowParser | None:
    usual = {heading: _usual_heading(heading) for heading in headings}
    if not _HEADINGS.issubset(usual.values()):
        return None
    return lambda row: _parse_row({usual.get(heading, heading): cell for heading, cell in row.items()})


def _usual_heading(heading: str) -> str:
    return "".join(usual_characters(heading).lower().split())


def _parse_row(row: Row) -> Listing:
    name = specs.car_name(row.get("名称"), "名称")
    displacement_cc = read.positive(row.get("排量(ml)"), "排量(ml)")
    power_heading = "电机总功率(ps)" if row.get("动力类型") in _MOTOR_DRIVEN else "最大功率(ps)"
    aspiration = read.plain(row.get("进气形式"))
    listing = Listing(
        platform="che168",
        source_id=_advert_id(row.get("cid")),
        kind=RecordKind.EXPORT,
        make_original=read.plain(row.get("厂商")),
        **name.fields(model_year=row.get("年份")),
        **read.registration(row.get("上牌时间"), "上牌时间"),
        mileage_km=read.mileage_km(row.get("表显里程"), "表显里程"),
        **read.price(row.get("报价(万)"), "报价(万)"),
        **specs.fuel(row.get("动力类型")),
        displacement_cc=displacement_cc,
        is_displacement_nominal=False if displacement_cc else None,
        is_turbo="涡轮" in aspiration if aspiration else None,
        power_hp=read.positive(row.get(power_heading), power_heading),
        battery_kwh=float(read.figure(row.get("电池容量(kwh)"), "电池容量(kwh)") or 0) or None,
        gearbox=specs.gearbox(row.get("变速箱类型"), name.trim),
        drive=specs.drive(row.get("驱动方式"), name.trim),
        body_type=read.plain(row.get("级别")),
        color=read.plain(row.get("颜色")),
        city=read.plain(row.get("所在地")),
        options=_options(row),
    )
    if not listing.source_id:
        listing.source_id, listing.priceless_id = _row_ids(listing)
    return listing


def _advert_id(cell: str | None) -> str:
    """A spreadsheet may have grouped its digits: `51 226 284`."""
    line = usual_characters(read.plain(cell) or "")
    grouped = _GROUPED_ID.match(line)
    return line and read.advert_id(re.sub(r"\D", "", grouped[0]) if grouped else line, "CID")


def _options(row: Row) -> list[str] | None:
    is_fitted = {
        "快充功能": row.get("快充功能") == "支持",
        "空气悬架": "空气" in row.get("前悬架类型", "") + row.get("后悬架类型", ""),
    }
    return [option for option, fitted in is_fitted.items() if fitted] or None


def _row_ids(car: Listing) -> tuple[str, str]:
    """The price counts only where no mileage tells cars apart."""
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
