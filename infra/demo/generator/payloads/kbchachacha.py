"""KB Chachacha's card in search results, and its detail page, of which the car is a twentieth."""

from functools import cache
from html import escape

from msgspec.json import encode

from infra.demo.generator.dice import Dice
from infra.demo.generator.links import host
from infra.demo.generator.payloads.encar import fuel_name, gearbox_name
from infra.demo.generator.payloads.furniture import ui_name
from infra.demo.generator.prose import remark
from tazzz_assets.listings.codes import Fuel, SellerKind, Status
from tazzz_assets.listings.model import Listing

_BLOCKS = 300
_MAN_WON = 10_000


def search_card(car: Listing, advert: int) -> str:
    return (
        f'<div class="area" data-car-seq="{advert}">'
        f'<div class="item__img"><img src="{(car.photos or [""])[0]}?width=360" alt=""></div>'
        f'<strong class="tit">{car.make_original} {car.model_original} {car.trim}</strong>'
        f'<div class="data-line"><span>{_years(car, "/", "식")}</span>'
        f"<span>{car.mileage_km:,}km</span><span>{car.city}</span></div>"
        f'<div class="pay"><span class="price">{_price(car)}</span></div></div>'
    )


def page(dice: Dice, car: Listing, advert: int) -> bytes:
    product = {
        "@type": "Product",
        "image": car.photos,
        "brand": {"name": car.make_original},
        "offers": {
            "url": f"https://www.{host(car.platform)}/public/car/detail.kbc?carSeq={advert}",
            "price": int(car.price_amount or 0),
            "availability": "SoldOut" if car.status is Status.SOLD else "InStock",
        },
    }
    facts = {
        "연식": _years(car, "년", "월"),
        "주행거리": f"{car.mileage_km:,}km",
        "연료": "하이브리드(가솔린)" if car.fuel is Fuel.HYBRID else fuel_name(car),
        "변속기": gearbox_name(car),
        "배기량": f"{car.displacement_cc or 0:,}cc",
        "차종": car.body_type,
        "색상": car.color,
    }
    history = {
        finding.item: finding.result for finding in (car.inspection.findings if car.inspection else ())
    }
    claims = history.pop("보험사고정보", "")
    history["소유자변경"] = f"{(car.owners_count or 1) - 1}회"
    name, note = f"{car.make_original} {car.model_original}", escape(car.description or "")
    seller = "딜러" if car.seller_kind is SellerKind.DEALER else "개인"
    lines = [
        '<!DOCTYPE html>\n<html lang="ko">\n<head>\n<meta charset="utf-8">',
        f'<meta name="csrf-token" content="{dice.token(36)}">',
        f"<title>{name} {car.trim} | 매물번호({advert})</title>",
        f'<script type="application/ld+json">{encode(product).decode()}</script>\n</head>\n<body>',
        f'<strong class="car-buy-name">{name}<br>{car.trim}</strong>',
        f'<div class="car-buy-price"><dl><dt>판매가격</dt><dd>{_price(car)}</dd></dl></div>',
        '<table class="detail-info-table">',
        *(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in facts.items()),
        f'</table>\n<a id="btnCarHistoryView2">사고{claims}</a>\n<dl class="detail-info02">',
        *(f"<dt>{label}</dt><dd>{value}</dd>" for label, value in history.items()),
        '</dl>\n<ul class="car-option-list">',
        *(f'<li class="option"><span class="text">{option}</span></li>' for option in car.options or ()),
        f'</ul>\n<div class="dealer-cnt"><span class="name">{seller}</span></div>',
        f'<div class="map-txt"><p>주소 : {car.city}</p></div>',
        '<div class="dealer-scroll">' + note.replace("\n", "<br>") + "</div>\n",
    ]
    return "\n".join(lines).encode() + _rest_of_page()


def _years(car: Listing, after_year: str, after_month: str) -> str:
    registered = f"{(car.year or 0) % 100:02}{after_year}{car.month:02}{after_month}"
    return f"{registered}({(car.model_year or 0) % 100:02}년형)"


def _price(car: Listing) -> str:
    if car.lease_monthly_amount:
        return f"리스 월{int(car.lease_monthly_amount) // _MAN_WON:,}만원"
    return f"{int(car.price_amount or 0) // _MAN_WON:,}만원"


@cache
def _rest_of_page() -> bytes:
    dice = Dice("kbchachacha")
    blocks = []
    for _ in range(_BLOCKS):
        element, words = f"{ui_name(dice, '-')}-{dice.hexadecimal(6)}", remark(dice, "KR").split()
        dice.shuffle(words)
        blocks.append(
            f'<div class="{ui_name(dice, "-")} {ui_name(dice, "__")}" id="{element}">\n'
            f'    <a href="/public/{ui_name(dice, "/")}.kbc?seq={dice.digits(7)}">{" ".join(words)}</a>\n'
            f'    <img src="/images/{ui_name(dice, "_")}.png?v={dice.hexadecimal(12)}" alt="">\n'
            f'</div>\n<script>\n    $("#{element}").on("click", function () {{\n'
            f'        tracker.send("{ui_name(dice, ".")}", {dice.digits(5)});\n    }});\n</script>\n'
        )
    return "".join([*blocks, "</body>\n</html>\n"]).encode()
