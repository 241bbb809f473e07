"""Che168's and DongCheDi's search rows and details."""

from itertools import groupby
from typing import Any

from msgspec.json import encode

from infra.demo.generator.dice import Dice
from infra.demo.generator.links import dealer_number, dongchedi_photo
from infra.demo.generator.payloads.furniture import switches, widgets
from tazzz_assets.listings.codes import Drive, Fuel, Gearbox, HybridKind, SellerKind
from tazzz_assets.listings.model import InspectionReport, Listing

_WAN = 10_000
_FEN_A_YUAN = 100
_ON_REQUEST = "面议"
_FUELS: dict[object, str] = {
    Fuel.PETROL: "汽油",
    Fuel.ELECTRIC: "纯电动",
    HybridKind.MILD: "汽油+48V轻混系统",
    HybridKind.FULL: "油电混合",
    HybridKind.PLUG_IN: "插电式混合动力",
    HybridKind.RANGE_EXTENDER: "增程式",
}
_GEARBOXES: dict[Gearbox | None, str] = {
    Gearbox.MANUAL: "手动",
    Gearbox.AUTOMATIC: "自动",
    Gearbox.ROBOT: "双离合",
    Gearbox.CVT: "无级变速",
    Gearbox.SINGLE_SPEED: "电动车单速变速箱",
}
_DRIVES: dict[Drive | None, str] = {Drive.FRONT: "前置前驱", Drive.REAR: "前置后驱", Drive.ALL: "前置四驱"}
# DongCheDi draws a search row's figures with a font of its own.
_IN_SITE_FONT = str.maketrans("0123456789万公里", "".join(map(chr, range(0xE430, 0xE43D))))


def che168_row(car: Listing, advert: int) -> dict[str, Any]:
    takes_plug = car.fuel is Fuel.ELECTRIC or car.hybrid_kind in (
        HybridKind.PLUG_IN,
        HybridKind.RANGE_EXTENDER,
    )
    return {
        "infoid": advert,
        "carname": _name(car),
        "cname": car.city,
        "dealerid": _dealer_id(car),
        "mileage": f"{(car.mileage_km or 0) / _WAN:g}",
        "price": f"{float(car.price_amount) / _WAN:g}" if car.price_amount else _ON_REQUEST,
        "firstregyear": f"{car.year}年",
        "displacement": _litres(car) or "0.0T",
        "isnewenergy": int(takes_plug),
        "imageurl": (car.photos or [""])[0],
        "cartags": {"p1": [{"title": "增程式"}] if car.hybrid_kind is HybridKind.RANGE_EXTENDER else []},
    }


def che168_detail(dice: Dice, car: Listing, advert: int) -> bytes:
    price_wan = float(car.price_amount or 0) / _WAN
    record = {
        "infoid": advert,
        "carname": _name(car),
        "brandname": car.make_original,
        "seriesname": car.model_original,
        "specid": car.config_car_id,
        "cname": car.city,
        "displacement": f"{(car.displacement_cc or 0) / 1000:g}",
        "engine": f"{_litres(car) or '纯电动'} {_power(car)}",
        "batterypower": car.battery_kwh,
        "gearbox": _GEARBOXES[car.gearbox],
        "fuelname": _FUELS[car.hybrid_kind or car.fuel],
        "drivingmode": _DRIVES[car.drive],
        "levelname": car.body_type,
        "colorname": car.color,
        "setcount": car.seats_count,
        "mileage": (car.mileage_km or 0) / _WAN,
        "price": price_wan or _ON_REQUEST,
        "downpayment": round(price_wan * 0.3, 2),
        "remark": car.description,
        "vincode": car.vin,
        "userid": dice.digits(7),
        "dealerid": _dealer_id(car),
        "transfercount": (car.owners_count or 1) - 1,
        "firstregdate": f"{car.year}-{car.month:02}" if car.month else f"{car.year}年",
        "publicdate": dice.recent_day(),
        "followcount": dice.between(0, 2000),
        "infoidext": dice.token(24),
        "cartags": {"p2": [{"title": option} for option in car.options or ()]},
        "piclist": car.photos,
        "carhissetting": widgets("che168", 19),
        **switches("che168", 150),
    }
    return encode(record)


def dongchedi_row(car: Listing, advert: int) -> dict[str, Any]:
    price = f"{float(car.price_amount) / _WAN:.2f}万" if car.price_amount else _ON_REQUEST
    return {
        "sku_id": advert,
        "title": _name(car),
        "sub_title": f"{car.year}年 | {(car.mileage_km or 0) / _WAN:g}万公里".translate(_IN_SITE_FONT),
        "sh_price": price.translate(_IN_SITE_FONT),
        "image": (car.photos or [""])[0],
        "brand_name": car.make_original,
        "series_name": car.model_original,
        "car_name": car.trim,
        "car_id": car.config_car_id,
        "car_year": car.model_year,
        "car_mileage": "",
        "car_source_city_name": car.city,
        "shop_id": str(_dealer_id(car)),
        "transfer_cnt": (car.owners_count or 1) - 1,
    }


def dongchedi_detail(dice: Dice, car: Listing, advert: int) -> bytes:
    price_fen = int(car.price_amount or 0) * _FEN_A_YUAN
    parameters = {
        "车源地": car.city,
        "上牌时间": f"{car.year}年{car.month:02}月" if car.month else f"{car.year}年",
        "过户次数": f"{(car.owners_count or 1) - 1}次",
        "车身颜色": car.color,
    }
    powertrain = {
        "capacity": _litres(car) or "-",
        "fuel_form": _FUELS[car.hybrid_kind or car.fuel],
        "horsepower": _power(car),
        "gearbox_description": _GEARBOXES[car.gearbox],
    }
    is_electric = car.fuel is Fuel.ELECTRIC
    record: dict[str, object] = {
        "sku_id": advert,
        "title": _name(car),
        "source_sh_price": price_fen or _ON_REQUEST,
        "important_text": f"{car.year}年上牌 | {(car.mileage_km or 0) / _WAN:g}万公里 | {car.city}车源",
        "car_info": {
            "brand_name": car.make_original,
            "series_name": car.model_original,
            "car_name": car.trim,
            "car_id": car.config_car_id,
            "year": car.model_year,
            "body_color": car.color,
        },
        "car_config_overview": {
            "manipulation": {"driver_form": _DRIVES[car.drive]},
            "power": None if is_electric else powertrain,
            "new_energy_power": powertrain if is_electric else dict.fromkeys(powertrain, "-"),
        },
        "other_params": [{"name": name, "tips": "", "value": value} for name, value in parameters.items()],
        "head_images": car.photos,
        "high_light_config": [
            {"name": option, "icon": f"tos-cn-i-icons/{dice.hexadecimal(32)}.png"}
            for option in car.options or ()
        ],
        "price_compare": {
            f"similar_{basis}_sku_{figure}_price": round(price_fen * dice.uniform(0.7, 1.3))
            for basis in ("mileage", "year", "city")
            for figure in ("avg", "min", "max")
        },
        "report": _dongchedi_report(car.inspection or InspectionReport()),
        "shop_info": {"shop_id": _dealer_id(car), "logo": dongchedi_photo(dice, advert, 0)},
        "sh_car_desc": car.description,
        "modules": widgets("dongchedi", 9),
        **switches("dongchedi", 70),
    }
    return encode(record)


def _dongchedi_report(report: InspectionReport) -> dict[str, object]:
    groups = [
        {
            "group_name": section,
            "item_list": [
                {"name": each.item, "status": int(each.is_defect), "desc": each.result, "image_list": []}
                for each in findings
            ],
        }
        for section, findings in groupby(report.findings, key=lambda finding: finding.section)
    ]
    return {"has_report": bool(groups), "image_list": report.photos, "report_list": [{"group": groups}]}


def _name(car: Listing) -> str:
    return f"{car.model_original} {car.model_year}款 {car.trim}"


def _litres(car: Listing) -> str | None:
    return f"{car.displacement_cc / 1000:.1f}{'T' if car.is_turbo else 'L'}" if car.displacement_cc else None


def _power(car: Listing) -> str:
    return f"{car.power_hp}马力" if car.power_hp else "-"


def _dealer_id(car: Listing) -> int:
    return dealer_number(car.dealer_url) if car.seller_kind is SellerKind.DEALER else 0
