"""Che168's JSON detail and DongCheDi's `skuDetail`."""

from msgspec.json import encode

from tazzz_assets.listings.model import Listing
from tazzz_assets.synthetic.dice import Dice
from tazzz_assets.synthetic.links import dongchedi_photo
from tazzz_assets.synthetic.payloads.furniture import switches, widgets

_WAN = 10_000
_FEN_A_YUAN = 100


def che168_detail(dice: Dice, car: Listing, advert: int) -> bytes:
    price_wan = float(car.price_amount or 0) / _WAN
    record = {
        "infoid": advert,
        "carname": f"{car.model_original} {car.model_year}款 {car.trim}",
        "brandname": car.make_original,
        "seriesname": car.model_original,
        "specid": dice.digits(5),
        "cname": car.city,
        "displacement": str((car.displacement_cc or 0) / 1000),
        "engine": f"{car.power_hp or '-'}马力",
        "gearbox": car.gearbox,
        "fuelname": car.fuel,
        "drivingmode": car.drive,
        "levelname": car.body_type,
        "colorname": car.color,
        "mileage": (car.mileage_km or 0) / _WAN,
        "price": price_wan,
        "downpayment": round(price_wan * 0.3, 2),
        "remark": car.description,
        "vincode": car.vin,
        "userid": dice.digits(7),
        "dealerid": dice.digits(6),
        "transfercount": (car.owners_count or 1) - 1,
        "firstregdate": f"{car.year}-{car.month or 1:02}",
        "publicdate": dice.recent_day(),
        "followcount": dice.between(0, 2000),
        "infoidext": dice.token(24),
        "cartags": car.options,
        "piclist": car.photos,
        "carhissetting": widgets("che168", 20),
        **switches("che168", 150),
    }
    return encode(record)


def dongchedi_detail(dice: Dice, car: Listing, advert: int) -> bytes:
    price_fen = int(car.price_amount or 0) * _FEN_A_YUAN
    findings = car.inspection.findings if car.inspection else []
    parameters = {"上牌地": car.city, "上牌时间": f"{car.year}年{car.month}月", "车身颜色": car.color}
    record: dict[str, object] = {
        "sku_id": advert,
        "source_sh_price": price_fen,
        "important_text": f"{car.year}年上牌 | {(car.mileage_km or 0) / _WAN}万公里 | {car.city}车源",
        "car_info": {
            "brand_name": car.make_original,
            "series_name": car.model_original,
            "car_name": car.trim,
            "year": car.model_year,
            "body_color": car.color,
        },
        "car_config_overview": {
            "manipulation": {"driver_form": car.drive},
            "power": {"capacity": car.displacement_cc, "fuel_form": car.fuel, "horsepower": car.power_hp},
            "gearbox_description": car.gearbox,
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
        "report": {
            "has_report": bool(findings),
            "image_list": car.inspection.photos if car.inspection else None,
            "report_list": [
                {"cate_name": finding.section, "name": finding.item, "desc": finding.result, "image_list": []}
                for finding in findings
            ],
        },
        "shop_info": {"shop_id": dice.digits(9), "logo": dongchedi_photo(dice, advert, 0)},
        "sh_car_desc": car.description,
        "modules": widgets("dongchedi", 9),
        **switches("dongchedi", 70),
    }
    return encode(record)
